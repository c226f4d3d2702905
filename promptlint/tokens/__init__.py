"""Counts tokens as each provider bills them."""
