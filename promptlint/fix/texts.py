"""Edits the literals that a text was made of, so that it comes out as another text."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise

from promptlint.fix.editors import Editors
from promptlint.languages.editor import StringLiteral
from promptlint.languages.splice import NotEditableError, Splice, as_edits, margin_at, narrowed, spliced
from promptlint.model import Edit, Piece, Span, Text
from promptlint.model.fix import HOLE, marked

# Comparing two stretches word by word takes about this many steps at most; past it, one replaces the other.
MAX_COMPARISONS = 4_000_000

Origin = tuple[Span, int] | None
"""The literal that a character of the text comes from, and its index in that literal's value."""


def reword(text: Text, new: str, editors: Editors, *, label: str | None = None) -> list[Edit]:
    """`label` is given for a docstring: the name of the parameter that the text is about, or "" for the summary.

    Raises `NotEditableError`.
    """
    old = marked(text)
    if old.count(HOLE) != new.count(HOLE):
        raise NotEditableError
    origins = _trace(text, label, editors)
    dropped: set[int] = set()
    added: dict[Span, dict[int, str]] = {}
    inserted_at: set[int] = set()
    for start, end, words in differences(old, new):
        dropped.update(range(start, end))
        if words:
            is_last = old[start : start + 1] in ("", HOLE)
            follows = start == end and start > 0 and (is_last or old[start - 1] not in (HOLE, "\n"))
            span, index = _origin_at(origins, start - 1 if follows else start)
            index += 1 if follows else 0
            inserted_at.add(start)
            added.setdefault(span, {})[index] = _prepared(words, text, span, index, origins, editors)
    gone: dict[Span, set[int]] = {}
    for position in dropped:
        span, index = _origin_at(origins, position)
        gone.setdefault(span, set()).add(index)
    for span, indices in _dropped_margins(old, origins, dropped, inserted_at, editors):
        gone.setdefault(span, set()).update(indices)

    changes: dict[str, dict[Span, list[Splice]]] = {}
    for span in sorted({*gone, *added}):
        value = _literal(span, editors).value
        removed = gone.get(span, set())
        if label == "" and removed:
            removed = _keeping_gap_before_unsent(value, _sent_indices(origins, span), removed)
        splices = _as_splices(removed, added.get(span, {}))
        if label is not None:
            splices = _closing_cleanly(value, splices)
            is_test_lost = spliced(value, splices).count(">>>") < value.count(">>>")
            if is_test_lost and "doctest" in editors[span.path].source.text:
                raise NotEditableError("its examples are run as doctests")
        changes.setdefault(span.path, {})[span] = splices
    return [
        edit
        for path, by_literal in changes.items()
        for edit in as_edits(editors[path].source, editors[path].rewrite_literals(by_literal))
    ]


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


def _literal(span: Span, editors: Editors) -> StringLiteral:
    return editors[span.path].literal_at(span)


def _sent_indices(origins: list[Origin], literal: Span) -> set[int]:
    return {origin[1] for origin in origins if origin and origin[0] == literal}


def _trace(text: Text, label: str | None, editors: Editors) -> list[Origin]:
    """Where each character of the marked text is written. `dedent`, `strip` and templates only leave some out."""
    origins: list[Origin] = []
    reached: dict[Span, int] = {}
    reused = set()
    traced: set[tuple[Span, str]] = set()
    for part in text.parts:
        if not isinstance(part, Piece):
            origins.append(None)
            continue
        try:
            value = _literal(part.span, editors).value
        except NotEditableError:
            origins += [None] * len(part.text)
            continue
        first = editors[part.span.path].find_parameter_description(value, label) if label else 0
        position = reached.get(part.span, first)
        # A placeholder or a template's tag lies between two pieces of one literal.
        if part.span in reached and (found := value.find(part.text, position)) >= 0:
            position = found
        elif part.span in reached and (part.span, part.text) not in traced and value.count(part.text) == 1:
            # A template's blocks and macros are not sent in the order in which they are written.
            position = value.index(part.text)
        elif part.span in reached and part.text.startswith("\n"):
            position = max(position, value.find("\n", position))
        indices, end = _aligned(part.text, value, position)
        # A separator is written once and sent many times.
        if part.span in reached and end == reached[part.span]:
            reused.add(part.span)
        reached[part.span] = end
        traced.add((part.span, part.text))
        origins += [None if index is None else (part.span, index) for index in indices]
    return [None if origin and origin[0] in reused else origin for origin in origins]


def _prepared(words: str, text: Text, span: Span, index: int, origins: list[Origin], editors: Editors) -> str:
    """New words with the margin that will be taken off again, and with their braces safe from formatting."""
    literal = _literal(span, editors)
    value = literal.value
    words = literal.escape_placeholders(words, [hole.source for hole in text.holes if hole.span == span])
    starts_line = value[:index].endswith("\n") and not words.startswith("\n")
    if "\n" not in words and not starts_line:
        return words
    sent = _sent_indices(origins, span)
    starts = (match.start() for match in re.finditer(r"(?<=\n)[ \t]*\S", value) if match.end() - 1 in sent)
    start = next(starts, len(value))
    hidden = next((offset for offset in range(start, len(value)) if offset in sent), start)
    margin = margin_at(value, hidden) if hidden > start else ""
    return (margin if starts_line else "") + re.sub(r"\n(?!\n)", "\n" + margin, words)


def _aligned(text: str, value: str, position: int) -> tuple[list[int | None], int]:
    """The index in `value` of each character of `text`, looking from `position`, and where the search ended."""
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
        widths = [2 if character in "{}%" and character * 2 in value else 1 for character in words]
        written = "".join([character * width for character, width in zip(words, widths, strict=True)])
        found = value.find(written, position)
        indices += [found - 1 if found > 0 and value[found - 1] == "\t" else None] * (len(line) - len(words))
        starts = accumulate(widths, initial=found)
        indices += [
            offset if found >= 0 and width == 1 else None for offset, width in zip(starts, widths, strict=False)
        ]
        position = found + len(written) if found >= 0 else position
    return indices, position


def _origin_at(origins: list[Origin], position: int) -> tuple[Span, int]:
    if position >= len(origins) or (origin := origins[position]) is None:
        raise NotEditableError("what would go is not written in the source as it is sent")
    return origin


def _dropped_margins(
    old: str, origins: list[Origin], dropped: set[int], inserted_at: set[int], editors: Editors
) -> Iterator[tuple[Span, range]]:
    """Indentation that `dedent` takes off. It must go too when its line is dropped or joins the one before."""
    needs_margin = True
    for line in re.finditer(r".*\n|.+", old):
        start, end = line.span()
        kept = [offset for offset in range(start, end) if offset not in dropped or offset in inserted_at]
        if (origin := origins[start]) and start and not (kept and needs_margin):
            span, index = origin
            value = _literal(span, editors).value
            first = value.rfind("\n", 0, index) + 1
            if first and not value[first:index].strip():
                yield span, range(first, index)
        # New words bring the margins of their own lines.
        needs_margin = old[kept[-1]] == "\n" and kept[-1] not in dropped if kept else needs_margin


def _keeping_gap_before_unsent(docstring: str, sent: set[int], gone: set[int]) -> set[int]:
    """Adjusts `gone` so that a section which is not sent, such as `Args`, keeps the blank line above it.

    In `Summary.⏎⏎Args: …⏎⏎Returns: …` the model sees no `Args`. Cutting `Returns` with the gap that the model sees
    before it would join `Args` to the summary, so the gap after `Args` goes instead.
    """
    gone = set(gone)
    visible = [offset for offset, character in enumerate(docstring) if not character.isspace()]
    runs = [list(run) for _, run in groupby(visible, sent.__contains__)]
    for hidden, following in pairwise(runs):
        if hidden[0] in sent or following[0] not in gone:
            continue
        gap = range(len(docstring[: hidden[0]].rstrip()), hidden[0])
        kept = next((offset for offset in visible if offset > following[0] and offset not in gone), None)
        if kept is None:
            gone.update(range(hidden[-1] + 1, max(gone)))
        elif gone.isdisjoint(gap):
            continue
        else:
            gone.difference_update(range(hidden[-1] + 1, following[0]))
            gone.update(range(following[0], kept))
        gone.difference_update(gap)
    return gone


def _closing_cleanly(docstring: str, splices: list[Splice]) -> list[Splice]:
    """Where the end of a docstring is cut, its quotes close as they did, or on the first line if only that is left."""
    end = len(docstring.rstrip())
    if not any(splice.end >= end for splice in splices):
        return splices
    left = spliced(docstring, splices).rstrip()
    is_one_line = left[:1].strip() and "\n" not in left
    closing = "" if is_one_line or "\n" not in docstring[end:] else docstring[docstring.rindex("\n") :]
    return list(differences(docstring, left + closing))


def _as_splices(gone: set[int], added: dict[int, str]) -> list[Splice]:
    splices: list[Splice] = []
    for index in sorted({*gone, *added}):
        end, words = index + 1 if index in gone else index, added.get(index, "")
        if splices and splices[-1].end == index:
            splices[-1] = Splice(splices[-1].start, end, splices[-1].text + words)
        else:
            splices.append(Splice(index, end, words))
    return splices
