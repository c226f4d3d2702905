"""Finds the line on which a section or a parameter is written, with no parser."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from promptlint.errors import UnreadableError
from promptlint.model import Span, Text, Tool, pointer
from promptlint.project.project import Project

_VISIBLE = re.compile(r"\S")
# What any kind of literal writes as it is: no quote, brace, escape, or space at which a line may be folded.
_VERBATIM = re.compile(r"[^\s\"'\\{}%$]{1,40}")


def section_places(project: Project, text: Text, starts: Iterable[int]) -> Iterator[Span]:
    """Where each of these ascending offsets into `text.literal` is written, or else the literal that holds it.

    The third `Example` of a literal's value is the third `Example` of its source.
    """
    literal, pieces = text.literal, text.pieces
    piece_starts = [0, *accumulate(len(piece.text) for piece in pieces)]
    literal_starts: dict[Span, int] = {}
    for piece, start in zip(pieces, piece_starts, strict=False):
        literal_starts.setdefault(piece.span, start)
    # For each literal, the last offset that was matched with one of its file.
    matched: dict[Span, tuple[int, int]] = {}
    for start in starts:
        visible = _VISIBLE.search(literal, start)
        offset = visible.start() if visible else start
        span = pieces[bisect_right(piece_starts, offset) - 1].span
        word = _VERBATIM.search(literal, offset)
        try:
            source = project.source(span.path)
            first, end = source.offsets(span)
        except (UnreadableError, IndexError):
            word = None
        if word is None:
            yield span
            continue
        since, position = matched.get(span, (literal_starts[span], first))
        found = _find_nth(source.text, word[0], literal.count(word[0], since, word.start()), position, end)
        if found is None:
            yield span
        else:
            matched[span] = word.start(), found
            yield source.span(found, found)


def parameter_place(project: Project, tool: Tool, name: str) -> Span:
    """Its schema, its description if that is in another class, its name in the signature, or else the tool."""
    path = pointer("properties", name)
    if path in tool.places:
        return tool.places[path]
    description = tool.texts.get(f"{path}/description")
    if description and description.pieces and not tool.span.contains(description.pieces[0].span):
        return description.pieces[0].span
    try:
        source = project.source(tool.span.path)
        start, end = source.offsets(tool.span)
    except (UnreadableError, IndexError):
        return tool.span
    declared = re.compile(rf"(?<![\w.]){re.escape(name)}[\"']?\s*[:=,)]").search(source.text, start, end)
    return source.span(declared.start(), declared.start()) if declared else tool.span


def _find_nth(text: str, word: str, skipped: int, start: int, end: int) -> int | None:
    found = text.find(word, start, end)
    for _ in range(skipped):
        if found < 0:
            break
        found = text.find(word, found + len(word), end)
    return None if found < 0 else found
