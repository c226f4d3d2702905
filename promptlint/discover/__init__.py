"""Turns a project's files into an `Inventory`, without running any of them."""
