"""Weighs and prices what discovery found, with the counters and prices below it. `scale.Scale` is the way in."""
