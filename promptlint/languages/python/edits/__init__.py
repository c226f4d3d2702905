"""Edits that change what Python code does, worked out on its syntax tree and written in the style of the file."""
