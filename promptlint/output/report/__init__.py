"""Prints the report of `promptlint report`."""
