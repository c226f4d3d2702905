"""Jupyter notebooks, read as the one script that their cells make."""
