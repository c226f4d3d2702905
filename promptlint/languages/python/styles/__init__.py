"""The ways in which frameworks read a docstring."""
