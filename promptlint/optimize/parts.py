"""Cuts a draft into the sections, and then the paragraphs, that can be taken out."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from promptlint.text.sections import section_body, split_sections

MAX_LEVELS = 3

Verdict = Literal["removed", "needed", "inconclusive", "kept", "untested"]


class PromptPart(Struct):
    title: str
    start: int
    end: int
    inner: list["PromptPart"]
    verdict: Verdict = "untested"
    task: str = ""
    """The one that broke without it."""
    reason: str = ""


def split_parts(text: str, start: int = 0, end: int | None = None, levels: int = MAX_LEVELS) -> list[PromptPart]:
    """Empty if it does not divide."""
    sections = split_sections(text[start:end]) if levels else []
    if len(sections) < 2:
        return []
    return [
        PromptPart(
            title,
            start + first,
            start + last,
            split_parts(text, *section_body(text, start + first, start + last), levels - 1),
        )
        for title, first, last in sections
    ]


def without(text: str, parts: Iterable[PromptPart]) -> str:
    """The blank line between the neighbours of a cut stays, and so does the way in which the text starts and ends."""
    cuts: list[list[int]] = []
    for part in sorted(parts, key=lambda part: part.start):
        if cuts and part.start <= cuts[-1][1]:
            cuts[-1][1] = max(cuts[-1][1], part.end)
        else:
            cuts.append([part.start, part.end])
    for start, end in reversed(cuts):
        before, cut, after = text[:start], text[start:end], text[end:]
        if not before:
            before = cut[: cut.rfind("\n", 0, len(cut) - len(cut.lstrip())) + 1]
        elif not after.strip() or after.lstrip().startswith("</"):
            before = before.rstrip() + cut[len(cut.rstrip()) :]
        text = before + after
    return text


def listed(parts: Iterable[PromptPart], depth: int = 0) -> Iterator[tuple[PromptPart, int]]:
    """In the order written, each with its depth. What went with its section is not listed again."""
    for part in parts:
        yield part, depth
        if part.verdict not in ("removed", "untested"):
            yield from listed(part.inner, depth + 1)
