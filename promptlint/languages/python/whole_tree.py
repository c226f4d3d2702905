"""Parses a whole file with the standard library's `ast`."""

import ast
import warnings
from weakref import WeakValueDictionary

from promptlint.project.source import Source

_IN_USE = WeakValueDictionary[tuple[str, str], ast.Module]()


def whole_tree(source: Source) -> ast.Module:
    """Planning a fix and following its value share a tree, so neither may change it.

    Raises `SyntaxError`, `ValueError`, `RecursionError` or `MemoryError`.
    """
    if (tree := _IN_USE.get((source.path, source.text))) is None:
        with warnings.catch_warnings(action="ignore"):
            tree = _IN_USE[source.path, source.text] = ast.parse(source.text)
    return tree
