"""Prose: its sections and code fences, and the phrases that messages share."""
