"""Pairs what was found before some edits with what is found after them."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from promptlint.model import Prompt, Request, Span, Tool

Item = TypeVar("Item", Tool, Prompt, Request)
Identity = tuple[str, str, int]
"""File, name and rank among namesakes, none of which an edit moves."""


def successors(before: Sequence[Item], after: Sequence[Item]) -> list[Item | None]:
    """What each item has become."""
    new = dict(zip(_identities(after), after, strict=True))
    return [new.get(identity) for identity in _identities(before)]


def successors_by_key(before: Sequence[Item], after: Sequence[Item]) -> dict[tuple[Span, str], Item]:
    """The same, by the old span and name."""
    return {(old.span, old.name): new for old, new in zip(before, successors(before, after), strict=True) if new}


def _identities(items: Sequence[Item]) -> list[Identity]:
    seen: Counter[tuple[str, str]] = Counter()
    identities = []
    for item in items:
        seen[item.span.path, item.name] += 1
        identities.append((item.span.path, item.name, seen[item.span.path, item.name]))
    return identities
