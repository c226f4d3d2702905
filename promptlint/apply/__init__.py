"""Proves the edits that a run has planned, by linting the edited source, and makes them."""
