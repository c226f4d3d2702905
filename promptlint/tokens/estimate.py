"""Estimates counts in vocabularies that we do not have, from o200k_base and the look of the text."""

from promptlint.tokens.vocabulary import tiktoken_count


def estimate(text: str, tokenizer: str) -> int:
    factor = {"claude-3": 1.13, "claude-4.7": 1.56, "claude-4.8": 1.56}.get(tokenizer, 1)
    return round(factor * tiktoken_count(text, "o200k_base"))
