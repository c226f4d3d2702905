"""Builds what `report`, `count` and `diff` show. The printers are in `promptlint.output`."""
