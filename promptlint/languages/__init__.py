"""One package for each language that is read."""
