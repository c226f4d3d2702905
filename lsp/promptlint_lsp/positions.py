"""Converts between spans and the positions of the protocol, and carries spans over edits."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher

from lsprotocol import types
from msgspec.structs import replace
from pygls.workspace import PositionCodec

from promptlint.model import Span
from promptlint.project.source import Source
from promptlint_lsp.marks import word_start

BYTE_ORDER_MARK = "\ufeff"
# Matching lines can take quadratic time, so a larger change counts as one replaced block.
MAX_MATCHED_LINES = 5000

Point = tuple[int, int]
"""A line and a column, as in a `Span`."""


def as_read(text: str) -> str:
    """A buffer as the engine reads it: with no byte order mark, and with `\\n` to end each line."""
    return Source("", text.removeprefix(BYTE_ORDER_MARK)).text


def share_lines(first: Span, second: Span) -> bool:
    return first.path == second.path and first.line <= second.end_line and second.line <= first.end_line


class Positions:
    """Positions in one text, in the encoding that the client chose."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self.text = text
        self._codec = codec
        # Not pygls's lines, which also end at form feeds and Unicode separators.
        self._lines = Source("", text).lines
        self._skipped = int(text.startswith(BYTE_ORDER_MARK))

    def position(self, line: int, column: int) -> types.Position:
        if line > len(self._lines):
            line, column = len(self._lines), len(self._lines[-1]) + 1
        before = self._lines[line - 1][: column - 1 + self._skipped * (line == 1)]
        return types.Position(line - 1, len(before) if before.isascii() else self._codec.client_num_units(before))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.line, span.column), self.position(span.end_line, span.end_column))

    def outside_words(self, span: Span) -> types.Position:
        """Where the span starts or, if that is inside a word, where the word does."""
        line = self._lines[min(span.line, len(self._lines)) - 1].removeprefix(BYTE_ORDER_MARK)
        return self.position(span.line, word_start(line, span.column - 1) + 1)

    def span(self, path: str, area: types.Range) -> Span:
        return Span(path, *self._point(area.start), *self._point(area.end))

    def _point(self, position: types.Position) -> Point:
        # pygls changes the position that it is given.
        found = self._codec.position_from_client_units(self._lines, types.Position(position.line, position.character))
        return found.line + 1, max(1, found.character + 1 - self._skipped * (found.line == 0))


class Shift:
    """Where the spans of an old text lie in a new one."""

    def __init__(self, old: str, new: str, path: str = "") -> None:
        """With the path, a span that moves in a notebook knows its new cell."""
        self._old = Source("", as_read(old))
        self._new = Source(path, as_read(new))
        self._changes = [] if old == new else changed_stretches(self._old, self._new)

    def __call__(self, span: Span) -> Span:
        if not self._changes:
            return span
        return replace(self._new.span(*map(self._moved, self._old.offsets(span))), path=span.path)

    def _moved(self, offset: int) -> int:
        index = bisect_right(self._changes, offset, key=lambda change: change[0]) - 1
        if index >= 0:
            start, end, new_start, new_end = self._changes[index]
            offset = new_end + offset - end if offset >= end else min(new_start + offset - start, new_end)
        return min(offset, len(self._new.text))


def changed_blocks(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    """The indexes at which each run of changed lines starts and ends, among the old lines and among the new."""
    head, tail = shared_ends(old, new)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    blocks = [(0, len(before), 0, len(after))]
    if len(before) + len(after) <= MAX_MATCHED_LINES:
        matcher = SequenceMatcher(lambda line: not line.strip(), before, after)
        blocks = [opcode[1:] for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    return [(head + first, head + last, head + start, head + end) for first, last, start, end in blocks]


def changed_stretches(old: Source, new: Source) -> list[tuple[int, int, int, int]]:
    """The start and end of each changed stretch, in the old text and in the new."""
    changes = []
    for first, last, new_first, new_last in changed_blocks(old.lines, new.lines):
        start, end = old.offset(first + 1, 1), old.offset(last + 1, 1)
        new_start, new_end = new.offset(new_first + 1, 1), new.offset(new_last + 1, 1)
        left, right = shared_ends(old.text[start:end], new.text[new_start:new_end])
        changes.append((start + left, end - right, new_start + left, new_end - right))
    return changes


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two have in common at the start, and then at the end."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    """Slices are compared many times quicker than their items."""
    return bisect_left(range(min(len(old), len(new))), True, key=lambda end: old[: end + 1] != new[: end + 1])
