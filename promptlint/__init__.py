"""promptlint: a linter for the token cost of LLM prompts and tools."""
