"""Replacements by offset, which is how edits are worked out before they get a line and a column."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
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
    for start, end, new in _in_order(splices):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


def _in_order(splices: Iterable[Splice]) -> list[Splice]:
    """Insertions in one place keep their order."""
    return sorted(splices, key=lambda splice: (splice.start, splice.end))


class _Kept(NamedTuple):
    """A stretch of the first text that is still there."""

    origin: int
    offset: int
    length: int


class Rewriting:
    """A text that is changed in several rounds, each of which works on the result of the one before."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._first_length = len(text)
        self._kept = [_Kept(0, 0, len(text))] if text else []

    def apply(self, splices: Iterable[Splice]) -> None:
        splices = _in_order(splices)
        kept: list[_Kept] = []
        done, shift = 0, 0
        for start, end, text in [*splices, Splice(len(self.text), len(self.text))]:
            if start < done:
                raise NotEditableError("two of its edits would change the same text")
            kept += self._kept_between(done, start, shift)
            done, shift = end, shift + len(text) - (end - start)
        self.text, self._kept = spliced(self.text, splices), kept

    def _kept_between(self, start: int, end: int, shift: int) -> Iterator[_Kept]:
        first = bisect_right(self._kept, start, key=lambda run: run.offset + run.length)
        for origin, offset, length in self._kept[first : bisect_left(self._kept, end, key=lambda run: run.offset)]:
            left, right = max(offset, start), min(offset + length, end)
            if left < right:
                yield _Kept(origin + left - offset, left + shift, right - left)

    def new_offsets(self) -> set[int]:
        ends = [0, *(run.offset + run.length for run in self._kept)]
        starts = [*(run.offset for run in self._kept), len(self.text)]
        return {offset for gap in map(range, ends, starts) for offset in gap}

    def net_splices(self) -> list[Splice]:
        """Those that turn the first text into the present one in one step."""
        splices, old, new = [], 0, 0
        for origin, offset, length in [*self._kept, _Kept(self._first_length, len(self.text), 0)]:
            if origin > old or offset > new:
                splices.append(Splice(old, origin, self.text[new:offset]))
            old, new = origin + length, offset + length
        return splices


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
