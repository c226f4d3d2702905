"""From logs to billed requests, and from those to the source that sent them."""
