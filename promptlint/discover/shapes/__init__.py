"""Recognises messages, tools and requests by their shape, in whichever syntax they were written."""
