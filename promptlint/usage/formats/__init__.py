"""One reader for each kind of log. None of them keeps any conversation text."""
