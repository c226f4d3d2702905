"""Counts tokens as each provider bills them. `scale.Scale` is the way in."""
