"""Keeps a rule's slow results between runs."""

from collections.abc import Callable
from typing import TypeVar

from promptlint.project.cache import Cache, digest, text_key

T = TypeVar("T")


def remember(cache: Cache, table: str, kind: type[T], key: object, compute: Callable[[], T]) -> T:
    """`key` is all that the result depends on. The result is of type `kind`, and never None."""
    parts = key if type(key) is tuple else [key]
    digested = digest(*[text_key(part) if type(part) is str else repr(part) for part in parts])
    stored = cache.table(table, kind)
    known = stored.get(digested)
    return stored.put(digested, compute()) if known is None else known
