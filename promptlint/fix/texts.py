"""Edits the literals that a text was made of, so that it comes out as another text."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise

from promptlint.fix.literals import Literal, literal_at
from promptlint.fix.splice import NotEditableError, Splice, as_edits, margin_at, narrowed, spliced, syntax_of
from promptlint.model import Edit, Piece, Span, Text
from promptlint.model.fix import HOLE, marked
from promptlint.project.source import Source

# Comparing two stretches word by word takes about this many steps at most; past it, one replaces the other.
MAX_COMPARISONS = 4_000_000

Origin = tuple[Span, int] | None
"""The literal that a character of the text comes from, and its index in that literal's value."""


def reword(text: Text, new: str, source_of: Callable[[str], Source], *, label: str | None = None) -> list[Edit]:
    """`label` is given for a docstring: the name of the parameter that the text is about, or "" for the summary.

    Raises `NotEditableError`.
    """
    old = marked(text)
    if old.count(HOLE) != new.count(HOLE):
        raise NotEditableError
    literals = _Literals(source_of)
    origins = literals.trace(text, label)
    dropped: set[int] = set()
    added: dict[Span, dict[int, str]] = {}
    inserted_at: set[int] = set()
    for start, end, words in differences(old, new):
        dropped.update(range(start, end))
        if words:
            is_last = old[start : start + 1] in ("", HOLE)
            follows = start == end and start > 0 and (is_last or old[start - 1] not in (HOLE, "\n"))
            span, index = _known(origins, start - follows)
            inserted_at.add(start)
            added.setdefault(span, {})[index + follows] = literals.prepared(words, text, span, index + follows, origins)
    gone: dict[Span, set[int]] = {}
    for position in dropped:
        span, index = _known(origins, position)
        gone.setdefault(span, set()).add(index)
    for span, indices in _margins(old, origins, dropped, inserted_at, literals):
        gone.setdefault(span, set()).update(indices)

    edits: list[Edit] = []
    emptied = []
    for span in sorted({*gone, *added}):
        literal = literals[span]
        if label == "" and span in gone:
            _spare_hidden(literal.value, {origin[1] for origin in origins if origin and origin[0] == span}, gone[span])
        splices = _as_splices(gone.get(span, set()), added.get(span, {}))
        left = spliced(literal.value, splices)
        if label is not None and left[:1].strip() and "\n" in left and "\n" not in left.rstrip():
            splices = [narrowed(0, literal.value, left.rstrip())]
        if not left and syntax_of(span.path) == "python":
            emptied.append(span)
        else:
            edits += as_edits(source_of(span.path), literal.write(splices))
    return edits + list(_without_literals(emptied, source_of))


def differences(old: str, new: str) -> Iterator[Splice]:
    """Small splices that turn one into the other and leave each hole where it is."""
    offset = 0
    for before, after in zip(old.split(HOLE), new.split(HOLE), strict=True):
        if before != after:
            yield from (Splice(offset + start, offset + end, text) for start, end, text in _by_line(before, after))
        offset += len(before) + 1


def _by_line(old: str, new: str) -> Iterator[Splice]:
    before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
    starts = [0, *accumulate(map(len, before))]
    is_long = len(before) * len(after) > MAX_COMPARISONS
    matcher = SequenceMatcher(None, [*map(str.strip, before)], [*map(str.strip, after)], autojunk=is_long)
    for kind, first, last, new_first, new_last in matcher.get_opcodes():
        if kind != "equal":
            yield from _by_word(starts[first], "".join(before[first:last]), "".join(after[new_first:new_last]))
            continue
        for index, line in enumerate(after[new_first:new_last], first):
            if line != before[index]:
                yield from _by_word(starts[index], before[index], line)


def _by_word(offset: int, old: str, new: str) -> Iterator[Splice]:
    before, after = (re.findall(r"(?s)\w+ ?|[ \t]+|.", text) for text in (old, new))
    if len(before) * len(after) > MAX_COMPARISONS:
        yield narrowed(offset, old, new)
        return
    starts = [0, *accumulate(map(len, before))]
    for kind, first, last, new_first, new_last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if kind != "equal":
            yield narrowed(offset + starts[first], "".join(before[first:last]), "".join(after[new_first:new_last]))


class _Literals(dict[Span, Literal]):
    def __init__(self, source_of: Callable[[str], Source]) -> None:
        self._source_of = source_of

    def __missing__(self, span: Span) -> Literal:
        return self.setdefault(span, literal_at(self._source_of(span.path), span))

    def trace(self, text: Text, label: str | None) -> list[Origin]:
        """Where each character of the marked text is written. `dedent`, `strip` and templates only leave some out."""
        origins: list[Origin] = []
        reached: dict[Span, int] = {}
        reused = set()
        for part in text.parts:
            if not isinstance(part, Piece):
                origins.append(None)
                continue
            try:
                value = self[part.span].value
            except NotEditableError:
                origins += [None] * len(part.text)
                continue
            entry = label and re.search(rf"(?m)^[ \t*-]*(?::param [^:\n]*)?\b{re.escape(label)}\b[^:\n]*:", value)
            position = reached.get(part.span, entry.end() if entry else 0)
            # A placeholder or a template's tag lies between two pieces of one literal.
            if part.span in reached and (found := value.find(part.text, position)) >= 0:
                position = found
            elif part.span in reached and part.text.startswith("\n"):
                position = max(position, value.find("\n", position))
            indices, end = _aligned(part.text, value, position)
            # A separator is written once and sent many times.
            if part.span in reached and end == reached[part.span]:
                reused.add(part.span)
            reached[part.span] = end
            origins += [None if index is None else (part.span, index) for index in indices]
        return [None if origin and origin[0] in reused else origin for origin in origins]

    def prepared(self, words: str, text: Text, span: Span, index: int, origins: list[Origin]) -> str:
        """New words with the margin that will be taken off again, and with their braces safe from formatting."""
        value, written = self[span].value, self._source_of(span.path).slice(span)
        if syntax_of(span.path) == "python":
            holes = [hole.source for hole in text.holes if hole.span == span]
            if re.match(r"(?i)r?f", written) or any(re.match(r"\{(?!\{)", hole) for hole in holes):
                words = words.replace("{", "{{").replace("}", "}}")
            elif any(hole.startswith("%") for hole in holes):
                words = words.replace("%", "%%")
        starts_line = value[:index].endswith("\n") and not words.startswith("\n")
        if "\n" not in words and not starts_line:
            return words
        sent = {origin[1] for origin in origins if origin and origin[0] == span}
        starts = (match.start() for match in re.finditer(r"(?<=\n)[ \t]*\S", value) if match.end() - 1 in sent)
        start = next(starts, len(value))
        hidden = next((at for at in range(start, len(value)) if at in sent), start)
        margin = margin_at(value, hidden) if hidden > start else ""
        return margin * starts_line + re.sub(r"\n(?!\n)", "\n" + margin, words)


def _aligned(text: str, value: str, position: int) -> tuple[list[int | None], int]:
    indices: list[int | None] = []
    for number, line in enumerate(text.split("\n")):
        if number:
            ending = value.find("\n", position)
            is_found = ending >= 0 and not value[position:ending].strip()
            indices.append(ending if is_found else None)
            position = ending + 1 if is_found else position
        if (found := value.find(line, position)) >= 0:
            indices += range(found, found + len(line))
            position = found + len(line)
            continue
        # In a template, braces and percent signs are doubled. In a docstring, tabs have become spaces.
        words = line.lstrip()
        widths = [1 + (character in "{}%" and character * 2 in value) for character in words]
        written = "".join([character * width for character, width in zip(words, widths, strict=True)])
        found = value.find(written, position)
        indices += [found - 1 if found > 0 and value[found - 1] == "\t" else None] * (len(line) - len(words))
        starts = accumulate(widths, initial=found)
        indices += [at if found >= 0 and width == 1 else None for at, width in zip(starts, widths, strict=False)]
        position = found + len(written) if found >= 0 else position
    return indices, position


def _known(origins: list[Origin], position: int) -> tuple[Span, int]:
    if position >= len(origins) or (origin := origins[position]) is None:
        raise NotEditableError
    return origin


def _margins(
    old: str, origins: list[Origin], dropped: set[int], inserted_at: set[int], literals: _Literals
) -> Iterator[tuple[Span, range]]:
    """The indentation that is written but not sent, wherever its line goes or joins the one before."""
    needs_margin = True
    for line in re.finditer(r".*\n|.+", old):
        start, end = line.span()
        kept = [at for at in range(start, end) if at not in dropped or at in inserted_at]
        if (origin := origins[start]) and start and not (kept and needs_margin):
            span, index = origin
            value = literals[span].value
            first = value.rfind("\n", 0, index) + 1
            if first and not value[first:index].strip():
                yield span, range(first, index)
        # New words bring the margins of their own lines.
        needs_margin = old[kept[-1]] == "\n" and kept[-1] not in dropped if kept else needs_margin


def _spare_hidden(docstring: str, sent: set[int], gone: set[int]) -> None:
    """When what follows an `Args` section that is not sent goes, it takes its own gap, not the one before `Args`."""
    visible = [at for at, character in enumerate(docstring) if not character.isspace()]
    runs = [list(run) for _, run in groupby(visible, sent.__contains__)]
    for hidden, following in pairwise(runs):
        if hidden[0] in sent or following[0] not in gone:
            continue
        gap = range(len(docstring[: hidden[0]].rstrip()), hidden[0])
        kept = next((at for at in visible if at > following[0] and at not in gone), None)
        if kept is None:
            gone.update(range(hidden[-1] + 1, max(gone)))
        elif gone.isdisjoint(gap):
            continue
        else:
            gone.difference_update(range(hidden[-1] + 1, following[0]))
            gone.update(range(following[0], kept))
        gone.difference_update(gap)


def _as_splices(gone: set[int], added: dict[int, str]) -> list[Splice]:
    splices: list[Splice] = []
    for index in sorted({*gone, *added}):
        end, words = index + (index in gone), added.get(index, "")
        if splices and splices[-1].end == index:
            splices[-1] = Splice(splices[-1].start, end, splices[-1].text + words)
        else:
            splices.append(Splice(index, end, words))
    return splices


def _without_literals(spans: list[Span], source_of: Callable[[str], Source]) -> Iterator[Edit]:
    """Of Python's adjacent literals, one that has become empty goes altogether."""
    for path, group in groupby(spans, lambda span: span.path):
        source = source_of(path)
        runs: list[Splice] = []
        for start, end in map(source.offsets, group):
            is_adjacent = runs and not source.text[runs[-1].end : start].strip()
            runs.append(Splice(runs.pop().start if is_adjacent else start, end))
        for start, end, _ in runs:
            before = source.text[max(start - 200, 0) : start]
            if following := re.compile(r"\s+(?=[rRfF]{0,2}[\"'])").match(source.text, end):
                splice = Splice(start, following.end())
            elif before.rstrip().endswith(("'", '"')):
                splice = Splice(start - len(before) + len(before.rstrip()), end)
            else:
                splice = Splice(start, end, source.text[end - 1] * 2)
            yield from as_edits(source, [splice])
