"""Aligned columns for the terminal."""

from collections.abc import Sequence
from unicodedata import east_asian_width

from promptlint.output.escape import for_terminal


def align(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """One line for each row. `sides` has `<` or `>` for each column."""
    cells = [[for_terminal(cell).replace("\t", " ") for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(_pad, row, widths, sides)).rstrip() for row in cells]


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(char) in "WF") for char in text)


def _pad(text: str, width: int, side: str) -> str:
    gap = " " * (width - _width(text))
    return text + gap if side == "<" else gap + text
