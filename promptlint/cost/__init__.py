"""Prices, prompt caching and the growth of conversations."""
