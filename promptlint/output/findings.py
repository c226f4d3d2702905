"""Findings for people: one line each, or in full with the source that they point at."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from promptlint.errors import UnreadableError
from promptlint.model import Edit, Finding, Fix, Span
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.money import describe_cost
from promptlint.output.style import Style
from promptlint.output.table import (
    display_width,
)
from promptlint.project.project import Project
from promptlint.project.source import Source
from promptlint.text.wording import plural

COLORS = {"error": "red", "warning": "yellow", "hint": "cyan"}
MAX_WIDTH = 120
# How much of a long line to keep before the place that matters.
LEAD_IN = 24


def location(span: Span) -> str:
    return f"{for_terminal(display_path(span.path))}:{span.where}:{span.column}"


def span_in_file(span: Span, project: Project) -> Span:
    """A code host shows a notebook's JSON, and knows no cells."""
    if not span.cell:
        return span
    file_type, nothing = project.file_types.read_as(span.path), Edit(span, "")
    if file_type.why_not_edited(project.source(span.path), nothing):
        return Span(span.path)
    edits = file_type.edits_in_file(Source(span.path, project.text_of(span.path)), [nothing])
    return edits[0].span if edits else Span(span.path)


def headline(finding: Finding) -> str:
    """The message with its price, for formats that have a single line."""
    return f"{finding.message}: {describe_cost(finding.cost, finding.count)}" if finding.cost else finding.message


def details(finding: Finding) -> list[str]:
    return [
        *finding.notes,
        *([f"help: {finding.help}"] if finding.help else []),
        *map(_describe_fix, _first_of_each_kind(finding.fixes)),
        *([f"no fix: {finding.withheld[0].reason}"] if finding.withheld and not finding.fixes else []),
    ]


def _first_of_each_kind(fixes: Iterable[Fix]) -> Iterator[Fix]:
    """Later ones of a kind are only tried if the first fails."""
    return (next(alike) for _, alike in groupby(fixes, key=lambda fix: fix.safe))


def _describe_fix(fix: Fix) -> str:
    saving = f" (saves {plural(fix.saving, 'token')})" if fix.saving else ""
    kind = "fix" if fix.safe else "unsafe fix, same words" if fix.keeps_words else "unsafe fix"
    return f"{kind}: {fix.title[0].lower()}{fix.title[1:]}{saving}"


def concise(findings: Iterable[Finding], style: Style) -> Iterator[str]:
    for finding in findings:
        label = _label(finding, style) + (" [*]" if any(fix.safe for fix in finding.fixes) else "")
        yield f"{style(location(finding.span), 'bold')}: {label} {for_terminal(headline(finding))}"


def statistics(findings: Iterable[Finding], style: Style) -> Iterator[str]:
    for (rule, severity), number in Counter((finding.rule, finding.severity) for finding in findings).most_common():
        yield f"{number:>5}  {style(severity.ljust(7), COLORS[severity])}  {rule}"


def full(finding: Finding, project: Project, style: Style) -> Iterator[str]:
    width = min(style.width, MAX_WIDTH)
    number = str(finding.span.line - finding.span.lines_above)
    margin = " " * (len(number) + 1)
    color = COLORS[finding.severity]
    yield f"{_label(finding, style)} {style(for_terminal(finding.message), 'bold')}"
    yield f"{margin}{style('┌─', 'blue')} {location(finding.span)}"

    price = for_terminal(describe_cost(finding.cost, finding.count)) if finding.cost else ""
    room = width - len(margin) - 2
    if excerpt := _excerpt(project, finding.span, room):
        code, start, length = excerpt
        carets = " " * start + "^" * length
        if price and len(carets) + 1 + len(price) <= room:
            carets, price = f"{carets} {price}", ""
        yield f"{style(f'{number} │', 'blue')} {code}"
        yield f"{margin}{style('│', 'blue')} {style(carets, 'bold', color)}"
    for note in filter(None, (price, *details(finding))):
        lines = textwrap.wrap(for_terminal(note), room, break_on_hyphens=False)
        for index, line in enumerate(lines):
            if index == 0 and line.startswith("help:"):
                line = style("help:", "bold") + line.removeprefix("help:")
            yield f"{margin}{style('=', 'blue') if index == 0 else ' '} {line}"


def _label(finding: Finding, style: Style) -> str:
    return style(f"{finding.severity}[{finding.rule}]", "bold", COLORS[finding.severity])


def _excerpt(project: Project, span: Span, room: int) -> tuple[str, int, int] | None:
    """The first line of the span cut to fit, and the screen column and width of its carets."""
    try:
        line = project.source(span.path).lines[span.line - 1]
    except (UnreadableError, IndexError):
        return None
    start = span.column - 1
    runs_on = span.end_line > span.line
    # What runs over several lines is marked where it opens, which leaves room for the price.
    end = start + 3 if runs_on else span.end_column - 1
    before, marked, after = (
        for_terminal(part).replace("\t", "    ")
        for part in (line[max(start - room, 0) : start].lstrip(), line[start:end][:room], line[end : end + room])
    )
    if display_width(before) > room // 2:
        before = "…" + before[-LEAD_IN:]
    code = (before + marked + after).rstrip()
    if display_width(code) > room:
        while display_width(code) >= room:
            code = code[:-1]
        code += "…"
    if not code:
        return None
    length = display_width(marked)
    return (
        code,
        display_width(before),
        max(1, length if display_width(before) + length <= room // 2 else min(length, 3)),
    )
