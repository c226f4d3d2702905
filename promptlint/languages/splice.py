"""Replacements by offset, which is how edits are worked out before they get a line and a column."""

from collections.abc import Iterable
from typing import NamedTuple

from promptlint.model import Edit
from promptlint.project.source import Source
from promptlint.text.strings import shared_length


class NotEditableError(Exception):
    """The source is not written in a way that we can change with confidence. The user is shown the reason."""

    def __init__(self, reason: str = "it is not written in a way that can be edited") -> None:
        super().__init__(reason)


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def spliced(text: str, splices: Iterable[Splice]) -> str:
    parts, done = [], 0
    for start, end, new in sorted(splices):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


def narrowed(start: int, old: str, new: str) -> Splice:
    """Replaces `old`, which stands at `start`, touching only the stretch that differs."""
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    return Splice(start + head, start + len(old) - tail, new[head : len(new) - tail])


def as_edits(source: Source, splices: Iterable[Splice]) -> list[Edit]:
    return [Edit(source.span(start, end), text) for start, end, text in splices]


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def margin_at(text: str, offset: int) -> str:
    """The indentation of the line that holds the offset."""
    before = text[line_start(text, offset) : offset]
    return before[: len(before) - len(before.lstrip(" \t"))]
