"""A bill as tables, charts and JSON."""
