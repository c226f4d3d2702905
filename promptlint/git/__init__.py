"""What prompts and tools weighed at other git revisions."""
