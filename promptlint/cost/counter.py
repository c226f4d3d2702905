"""Counts plain text for one model, remembering the results."""

from functools import cache
from importlib.util import find_spec

from promptlint.model import Count
from promptlint.project.aside import Aside
from promptlint.project.cache import Cache, digest, text_key
from promptlint.providers.provider import ModelFacts

CTOK_VERSIONS = {"claude-3": "3.0", "claude-4.7": "4.7", "claude-4.8": "4.8"}

# The share by which an estimate is taken to be off; see docs/counting.md.
ESTIMATE_ERRORS = {"claude-3": 0.07, "claude-4.7": 0.07, "claude-4.8": 0.07, "gemini": 0.1, "unknown": 0.2}
UNCONFIRMED_ERROR = 0.03
# The estimates were fitted to mostly English text, and are much further off in other scripts.
NON_ASCII_ERROR = 0.35

ASIDE = Aside()
CLAUDE_ASIDE = Aside()


@cache
def has_ctok() -> bool:
    return find_spec("ctok") is not None


class TokenCounter:
    def __init__(self, facts: ModelFacts, cache: Cache) -> None:
        self._tokenizer = facts.tokenizer
        self._table = cache.table("texts", int)
        self._ctok_version = CTOK_VERSIONS.get(facts.tokenizer) if has_ctok() else None
        self._estimates = facts.tokenizer in ESTIMATE_ERRORS and not self._ctok_version
        self._fixed_error = 0.0 if facts.confirmed else UNCONFIRMED_ERROR
        self._error = ESTIMATE_ERRORS[facts.tokenizer] if self._estimates else self._fixed_error

    @property
    def name(self) -> str:
        if self._ctok_version:
            return f"ctok {self._ctok_version}"
        return "estimate from o200k_base" if self._estimates else self._tokenizer

    def __call__(self, *texts: str) -> Count:
        """The sum for texts that are tokenized apart."""
        tokens = sum(self._tokens(text) for text in texts if text)
        foreign = sum(map(self._foreign_tokens, texts)) if self._estimates else 0
        return Count(tokens, tokens * self._error + foreign * NON_ASCII_ERROR)

    def fixed(self, tokens: int) -> Count:
        """Hidden tokens, which are as sure as the model's facts whichever vocabulary is at hand."""
        return Count(tokens, abs(tokens) * self._fixed_error)

    def _tokens(self, text: str) -> int:
        key = digest(self.name, self._tokenizer, text_key(text))
        known = self._table.get(key)
        return self._table.put(key, self._tokenize(text)) if known is None else known

    def _foreign_tokens(self, text: str) -> float:
        if text.isascii():
            return 0
        return self._tokens(text) * (1 - len(text.encode("ascii", "ignore")) / len(text))

    def _tokenize(self, text: str) -> int:
        if self._ctok_version:
            return CLAUDE_ASIDE.call(_count_with_ctok, text, self._ctok_version)
        return ASIDE.call(_count_with_tiktoken, text, self._tokenizer, self._estimates)


def load_usual_vocabulary() -> None:
    from promptlint.cost.vocabulary import load

    load("o200k_base")


def load_claude_vocabularies() -> None:
    for version in CTOK_VERSIONS.values():
        _count_with_ctok("", version)


def _count_with_ctok(text: str, version: str) -> int:
    from promptlint.cost.claude_vocabulary import ctok_count

    return ctok_count(text, version)


def _count_with_tiktoken(text: str, tokenizer: str, estimates: bool) -> int:
    from promptlint.cost.estimate import estimate
    from promptlint.cost.vocabulary import encode

    return estimate(text, tokenizer) if estimates else len(encode(text, tokenizer))
