"""Follows a value forwards, to all the code that can see it."""
