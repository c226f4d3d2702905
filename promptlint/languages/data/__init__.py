"""Finds prompts, tools and requests in YAML, JSON, TOML and text files."""
