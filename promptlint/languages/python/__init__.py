"""Finds prompts, tools and requests in Python source."""
