"""Reads Jinja templates with jinja2's parser. Nothing is compiled or run."""
