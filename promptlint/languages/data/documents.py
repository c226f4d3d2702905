"""Parses a data file into values that know their places."""

import os
from functools import lru_cache
from importlib import import_module

from promptlint.errors import UnreadableError
from promptlint.languages.data.suffixes import SUFFIXES
from promptlint.project.source import TOO_DEEP, Source
from promptlint.values.types import Value

_FORMATS = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}


def read_document(source: Source) -> list[Value]:
    """One value for each document in the file. Raises `UnreadableError`."""
    return _parse(source.path, source.text)


@lru_cache(maxsize=16)
def _parse(path: str, text: str) -> list[Value]:
    parser = import_module(f"promptlint.languages.data.{_FORMATS[os.path.splitext(path)[1].lower()]}_values")
    try:
        documents: list[Value] = parser.parse(Source(path, text))
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    return documents
