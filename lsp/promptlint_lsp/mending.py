"""Makes a half-typed file parse by taking back as little as possible, so that all the rest of it stays current."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from promptlint_lsp.positions import changed_blocks

# Each try parses the file. When they run out, more is taken back than need be.
MAX_TRIES = 24
# A parser often notices a fault a line or two after it.
SUSPECTS = 3

FindError = Callable[[str], int | None]
"""Gives the index of the line at which a text stops parsing, or None if it parses."""


class Mended(NamedTuple):
    text: str
    stale: list[range]
    """The indexes of its lines that are not as typed. An empty range stands where lines were left out."""


class Undo(NamedTuple):
    """Puts `lines` in place of the typed lines from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]

    def distance(self, line: int) -> int:
        return max(self.start - line, line - self.end + 1, 0)


def mend(typed: str, readable: str | None, find_error: FindError) -> Mended | None:
    """`readable` is an earlier version that parsed, if there was one. None if there is no way, or no need."""
    error = find_error(typed)
    if error is None:
        return None
    mender = _Mender(typed.split("\n"), find_error)
    undos = mender.without_faults(error) if readable is None else mender.towards(readable.split("\n"), error)
    return mender.applied(undos) if undos else None


class _Mender:
    def __init__(self, lines: list[str], find_error: FindError) -> None:
        self._lines = lines
        self._find_error = find_error
        self._tries = 0

    def towards(self, readable: list[str], error: int) -> list[Undo]:
        """Undoing every change would do. Of those, it keeps the ones that are needed."""
        blocks = changed_blocks(readable, self._lines)
        undos = [Undo(start, end, readable[first:last]) for first, last, start, end in blocks]
        undos.sort(key=lambda undo: undo.distance(error))
        if len(undos) > 1 and self._parses(undos[:1]):
            undos = undos[:1]
        for undo in reversed(undos):
            others = [other for other in undos if other is not undo]
            choices = [others] if others else []
            choices += [[*others, smaller] for smaller in self._single_lines(undo, error)]
            undos = next(filter(self._parses, choices), undos)
        return undos

    def without_faults(self, error: int) -> list[Undo]:
        """Blanks one line for each error, for as long as that moves the error further down."""
        undos: list[Undo] = []
        while self._tries < MAX_TRIES:
            outcomes = []
            for line in self._suspects(range(len(self._lines)), error):
                margin = self._lines[line].removesuffix(self._lines[line].lstrip())
                # A bare name keeps a block from becoming empty.
                for undo in (Undo(line, line + 1, [""]), Undo(line, line + 1, [f"{margin}_"])):
                    if all(other.start != line for other in undos):
                        if (later := self._error_with([*undos, undo])) is None:
                            return [*undos, undo]
                        outcomes.append((later, undo))
            later, undo = max(outcomes, key=lambda outcome: outcome[0], default=(error, Undo(0, 0, [])))
            if later <= error:
                break
            undos, error = [*undos, undo], later
        return []

    def applied(self, undos: list[Undo]) -> Mended:
        lines: list[str] = []
        stale, done = [], 0
        for undo in sorted(undos):
            lines += self._lines[done : undo.start]
            stale.append(range(len(lines), len(lines) + len(undo.lines)))
            lines += undo.lines
            done = undo.end
        return Mended("\n".join(lines + self._lines[done:]), stale)

    def _single_lines(self, undo: Undo, error: int) -> Iterator[Undo]:
        """Ways to take back one line of a change to several."""
        changed = range(undo.start, undo.end)
        if sum(bool(self._lines[line].strip()) for line in changed) > 1:
            for line in self._suspects(changed, error):
                yield Undo(line, line + 1, get_close_matches(self._lines[line], undo.lines[:MAX_TRIES], 1))

    def _suspects(self, lines: range, error: int) -> list[int]:
        written = [line for line in lines if line <= error and self._lines[line].strip()]
        return written[::-1][:SUSPECTS]

    def _parses(self, undos: list[Undo]) -> bool:
        return self._tries < MAX_TRIES and self._error_with(undos) is None

    def _error_with(self, undos: list[Undo]) -> int | None:
        self._tries += 1
        return self._find_error(self.applied(undos).text)
