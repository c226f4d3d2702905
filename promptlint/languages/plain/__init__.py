"""Markdown, text and template files."""
