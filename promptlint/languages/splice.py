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
    for start, end, new in _in_order(splices):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


def _in_order(splices: Iterable[Splice]) -> list[Splice]:
    """Insertions in one place keep their order."""
    return sorted(splices, key=lambda splice: (splice.start, splice.end))


class Rewriting:
    """A text that is changed in several rounds, each of which works on the result of the one before."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._first_length = len(text)
        self._origins = list(range(len(text)))
        """For each character, its offset in the first text, or -1 if it is new."""

    def apply(self, splices: Iterable[Splice]) -> None:
        splices = _in_order(splices)
        origins, done = [], 0
        for start, end, text in splices:
            if start < done:
                raise NotEditableError("two of its edits would change the same text")
            origins += self._origins[done:start] + [-1] * len(text)
            done = end
        self.text, self._origins = spliced(self.text, splices), origins + self._origins[done:]

    def new_offsets(self) -> set[int]:
        return {offset for offset, origin in enumerate(self._origins) if origin < 0}

    def net_splices(self) -> list[Splice]:
        """Those that turn the first text into the present one in one step."""
        splices, old, new = [], 0, 0
        for index, origin in enumerate([*self._origins, self._first_length]):
            if origin >= 0:
                if origin > old or index > new:
                    splices.append(Splice(old, origin, self.text[new:index]))
                old, new = origin + 1, index + 1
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
