"""The cells of a notebook, whether they come from its file or from an editor."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from promptlint.languages.splice import Splice
from promptlint.model import Edit


class Cell(NamedTuple):
    number: int
    """From 1, counting every kind of cell."""
    text: str
    language: str


def splices_in_cell(text: str, above: int, edits: Iterable[Edit]) -> list[Splice]:
    """Edits of the script, as splices of a cell's own text. That may lack the last line ending, and have `\\r\\n`."""
    endings = list(re.finditer(r"\r\n|\r|\n", text))
    starts = [0, *(ending.end() for ending in endings), len(text) + 1]
    splices = []
    for edit in sorted(edits, key=lambda edit: edit.span):
        span, new = edit.span, edit.replacement
        start = starts[span.line - above - 1] + span.column - 1
        end = starts[span.end_line - above - 1] + span.end_column - 1
        if end > len(text):
            new = ("\n" if start > len(text) else "") + new.removesuffix("\n")
        splices.append(
            Splice(min(start, len(text)), min(end, len(text)), new.replace("\n", endings[0][0] if endings else "\n"))
        )
    return splices
