"""Follows a value forwards through a project's Python code, to learn what sees it besides a model."""
