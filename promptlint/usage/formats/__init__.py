"""One reader for each kind of log. Of a conversation they keep sizes and digests, not the text."""
