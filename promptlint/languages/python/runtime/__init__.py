"""What happens from one call to the next: how a request repeats, and what changes in between."""
