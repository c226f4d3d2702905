"""A project's config, files and cache."""
