"""Compares lines as `difflib` does, but in time that grows with their number and not with its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import pairwise


class _AnchoredMatcher(SequenceMatcher[str]):
    """Matches the lines that each side has once, and leaves only what lies between those to `difflib`."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for block in self._matches():
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (block.a, block.b):
                blocks[-1] = Match(last.a, last.b, last.size + block.size)
            elif block.size:
                blocks.append(block)
        return [*blocks, Match(len(self._old), len(self._new), 0)]

    def _matches(self) -> Iterator[Match]:
        old, new = self._old, self._new
        for (a, b), (next_a, next_b) in pairwise([(-1, -1), *_anchors(old, new), (len(old), len(new))]):
            before, after = old[a + 1 : next_a], new[b + 1 : next_b]
            is_same = before == after
            inner = (
                [Match(0, 0, len(before))] if is_same else SequenceMatcher(None, before, after).get_matching_blocks()
            )
            yield from (Match(a + 1 + block.a, b + 1 + block.b, block.size) for block in inner)
            yield Match(next_a, next_b, int(next_a < len(old)))


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places of as many unique lines as stand in the same order on both sides."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: index for index, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    # For each length, the end of the run of that length which ends earliest.
    ends: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((index, places[line]) for index, line in enumerate(old) if line in places):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and (earlier := previous[run[-1]]):
        run.append(earlier)
    return run[::-1]


def hunks(old: list[str], new: list[str], context: int = 3) -> Iterator[str]:
    """The lines of a unified diff, without those that name the files."""
    for group in _AnchoredMatcher(old, new).get_grouped_opcodes(context):
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@\n"
        for kind, start, end, new_start, new_end in group:
            yield from ((" " if kind == "equal" else "-") + line for line in old[start:end])
            yield from ("+" + line for line in new[new_start:new_end] if kind != "equal")


def _range(start: int, end: int) -> str:
    """An empty one is given by the line before it."""
    return f"{end}" if end - start == 1 else f"{start + (end > start)},{end - start}"
