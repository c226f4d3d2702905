"""Tells messages, tools and requests by the shape of values, in any language."""
