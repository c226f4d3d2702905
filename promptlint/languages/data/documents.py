"""Parses a data file into values that know their places."""

import os
from functools import lru_cache
from importlib import import_module

from promptlint.errors import UnreadableError
from promptlint.languages.data.suffixes import SUFFIXES
from promptlint.project.cache import Cache
from promptlint.project.source import TOO_DEEP, Source
from promptlint.values.types import Value

_FORMATS = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}

# Code often loads the same file in many places.
MAX_KEPT = 16


class _RecentDocuments:
    def __init__(self) -> None:
        self.parse = lru_cache(MAX_KEPT)(lambda path, text: parse_document(Source(path, text)))


def read_document(source: Source, cache: Cache) -> list[Value]:
    """Like `parse_document`, but a file that was read lately is not parsed again."""
    return cache.in_memory(_RecentDocuments).parse(source.path, source.text)


def parse_document(source: Source) -> list[Value]:
    """One value for each document in the file. Raises `UnreadableError`."""
    data_format = _FORMATS[os.path.splitext(source.path)[1].lower()]
    parser = import_module(f"promptlint.languages.data.{data_format}_values")
    try:
        documents: list[Value] = parser.parse(source)
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    return documents
