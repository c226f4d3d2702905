"""How much of the source a finding underlines, and what it fades."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from promptlint.model import Edit, Finding, Fix, Span
from promptlint.project.project import Project
from promptlint.project.source import Source

MAX_UNDERLINED = 100
WORD = re.compile(r"\w+")


def underlined_in(finding: Finding, project: Project) -> Span:
    span = finding.span
    is_empty = (span.line, span.column) == (span.end_line, span.end_column)
    return span if is_empty or span.path not in project.buffers else underlined(span, project.source(span.path))


def underlined(span: Span, source: Source) -> Span:
    """The first line that has any text, and of a very long one only the first words."""
    if span.end_line == span.line and span.end_column - span.column <= MAX_UNDERLINED:
        return span
    start, end = source.offsets(span)
    line = re.compile(r"\S.*").search(source.text, start, end)
    if line is None:
        return source.span(start, start)
    text = line[0].rstrip()
    if len(text) > MAX_UNDERLINED:
        text = text[:MAX_UNDERLINED].rsplit(maxsplit=1)[0]
    return source.span(line.start(), line.start() + len(text))


def word_start(text: str, offset: int) -> int:
    """The offset itself, unless it lies inside a word."""
    while 0 < offset < len(text) and WORD.fullmatch(text, offset - 1, offset + 1):
        offset -= 1
    return offset


def faded(finding: Finding, project: Project, path: str) -> list[Span]:
    """What its rule says could go from a file, or else what its first fix deletes there."""
    if finding.withheld and not finding.fixes:
        return []
    if finding.removable or not finding.fixes:
        return [span for span in finding.removable if span.path == path]
    fix = finding.fixes[0]
    deletions = [edit for edit in fix.edits if edit.span.path == path and len(edit.replacement) <= 1]
    moved = _written_words(fix, project) if deletions else set()
    return [part for edit in deletions for part in _gone(edit, moved, project.source(path))]


def _written_words(fix: Fix, project: Project) -> set[str]:
    """What a fix deletes in one place it may write in another, as when it inlines a definition."""

    def new_words(edit: Edit) -> Counter[str]:
        old = project.source(edit.span.path).slice(edit.span)
        return Counter(WORD.findall(edit.replacement)) - Counter(WORD.findall(old))

    return {word for edit in fix.edits if len(edit.replacement) > 1 for word in new_words(edit)}


def _gone(deletion: Edit, moved: set[str], source: Source) -> Iterator[Span]:
    """In whole words."""
    start, end = source.offsets(deletion.span)
    # A deletion at the start of a sentence takes the next letter too, to write it as a capital.
    end = word_start(source.text, end - 1 if deletion.replacement.isalpha() else end)
    words = list(WORD.finditer(source.text, start, end))

    def stays(word: re.Match[str]) -> bool:
        return word[0] in moved or word_start(source.text, word.start()) < start

    for run in (list(run) for is_kept, run in groupby(words, stays) if not is_kept):
        yield source.span(
            start if run[0] is words[0] else run[0].start(), end if run[-1] is words[-1] else run[-1].end()
        )
