"""Keeps a rule's slow results between runs."""

from collections.abc import Callable
from typing import TypeVar

from promptlint.project.cache import Cache, digest

T = TypeVar("T")


def remember(cache: Cache, table: str, kind: type[T], key: object, compute: Callable[[], T]) -> T:
    """`key` is all that the result depends on. The result is of type `kind`, and never None."""
    stored, digested = cache.table(table, kind), digest(repr(key))
    known = stored.get(digested)
    return stored.put(digested, compute()) if known is None else known
