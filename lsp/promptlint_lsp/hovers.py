"""The Markdown of a hover: what an item is made of, what it costs, and what would save most."""

import os
import re
from collections.abc import Callable, Iterator

from promptlint.cost.agent_context import agent_target, main_agent
from promptlint.inventory_report.context import ContextEntry
from promptlint.inventory_report.entries import Report, ReportEntry, ReportPart
from promptlint.inventory_report.places import section_places
from promptlint.inventory_report.savings import plan
from promptlint.lint.engine import Result
from promptlint.model import Cost, Count, Prompt, Request, Span, Tool
from promptlint.output.escape import for_markdown
from promptlint.output.money import describe_cost
from promptlint.output.plan import describe_step
from promptlint.output.table import Row, Table, markdown_rows, money_cell, tokens_cell
from promptlint.output.unresolved import list_unresolved
from promptlint.text.wording import shorten

Entry = ReportEntry[Prompt] | ReportEntry[Tool] | ReportEntry[Request]

MAX_ROWS = 10
MAX_NESTED_ROWS = 5
MAX_LINES_NAMED = 3
MAX_UNRESOLVED = 8
MAX_SAVINGS = 3
# Without the colon, a hover centres the header of the first column.
DIVIDERS = (" :-- ", " --: ")
STALE = "Stale: some of its lines do not parse, and count as they last did."
_NUMBERED = re.compile(r"(.*?\S)[\s_#-]*\d+(?:\b.*)?")


class Hovers:
    """For the items of one file."""

    def __init__(self, result: Result, report: Report, path: str, as_typed: Callable[[Span], Span]) -> None:
        self._result = result
        self._scale = result.scale
        self._report = report
        self._path = path
        self._as_typed = as_typed

    def of_entry(self, entry: Entry, kind: str, *, is_stale: bool) -> str:
        item, tokens = entry.item, entry.part.count.tokens
        prices = self._scale.cost(tokens, item, "uncached"), self._scale.cost(tokens, item, "cache read")
        notes = [*([STALE] if is_stale else []), *self._notes(entry), *self._savings(entry)]
        return "\n\n".join([_heading(entry.part, kind), self._table(entry.part, *prices), *map(for_markdown, notes)])

    def of_context(self, entry: ContextEntry) -> str:
        file, agent, scale = entry.file, main_agent(entry.file), self._scale
        target, text, tokens = agent_target(agent, scale), file.text_for(agent), entry.count.tokens
        sections = scale.sections(text, target)
        places = section_places(self._result.project, text, [section.start for section in sections])
        parts = [
            ReportPart(section.title, "section", section.count, span=place)
            for section, place in zip(sections, places, strict=True)
        ]
        whole = ReportPart(file.name, file.kind, entry.count, parts)
        table = self._table(whole, scale.cost_on(target, tokens), scale.cost_on(target, tokens, "cache read"))
        loads = [f"{load.agent} loads it {load.when or 'in every session'}." for load in file.loads]
        return "\n\n".join([_heading(whole, file.kind), table, *map(for_markdown, [*loads, *file.notes])])

    def _notes(self, entry: Entry) -> Iterator[str]:
        item, scale, cost = entry.item, self._scale, entry.cost
        if isinstance(item, Request) and item.unresolved:
            yield f"Not counted: {', '.join(list_unresolved(item.unresolved, MAX_UNRESOLVED))}."
        if cost is None:
            yield f"There is no price for {entry.target.model}."
        elif cost.rate != "uncached" or cost.condition or cost.per_day is not None:
            yield f"As sent: {describe_cost(cost, entry.part.count)}."
        if cost and cost.rate == "partly cached" and entry.forecast:
            yield f"{entry.forecast.fixed.read:,} of its fixed tokens are read from the cache."
        minimum = entry.target.facts.cache_minimum
        sizes = (scale.request(request).total.tokens for request in scale.requests_of(item))
        if minimum and max(sizes, default=entry.part.count.tokens) < minimum:
            yield f"This model caches a request only from {minimum:,} tokens, messages included."

    def _savings(self, entry: Entry) -> Iterator[str]:
        """As in the terminal's "What would save most"."""
        own = set(map(id, entry.findings))
        savings = [saving for saving in self._report.savings if id(saving.finding) in own]
        for step in plan(savings)[:MAX_SAVINGS]:
            yield f"Mending {step.savings[0].finding.rule} saves {describe_step(step)}."

    def _table(self, whole: ReportPart, uncached: Cost | None, cached: Cost | None) -> str:
        prices = {name: cost for name, cost in (("Uncached", uncached), ("Cached", cached)) if cost}

        def row(title: str, parts: list[ReportPart], lines: str) -> Row:
            count = _sum(parts)
            share = count.tokens / max(whole.count.tokens, 1)
            money = {name: money_cell(share * cost.per_1000_requests, count) for name, cost in prices.items()}
            return {"Part": title, "Line": lines, "Tokens": tokens_cell(count), **money}

        rows = [row(title, parts, self._lines(parts) if has_lines else "") for title, parts, has_lines in _rows(whole)]
        rows.append(row("**Total**", [whole], ""))
        lines = list(markdown_rows(Table(rows), DIVIDERS, escape=False))
        if uncached:
            assumed = " (assumed)" if uncached.assumed_model else ""
            lines += ["", f"Prices are per 1,000 requests on {for_markdown(uncached.model)}{assumed}."]
        return "\n".join(lines)

    def _lines(self, parts: list[ReportPart]) -> str:
        """A line of another file comes with that file's name."""
        named, path = [], self._path
        for span in sorted(self._as_typed(part.span) for part in parts if part.span):
            named.append(span.where if span.path == path else f"{os.path.basename(span.path)}:{span.where}")
            path = span.path
        return for_markdown(", ".join([*named[:MAX_LINES_NAMED], *(["…"] if named[MAX_LINES_NAMED:] else [])]))


def tokens_in_words(count: Count) -> str:
    return f"{count} token{'s' if count.tokens != 1 else ''}"


def _heading(part: ReportPart, kind: str) -> str:
    return f"**{for_markdown(part.name)}** ({kind}): {tokens_in_words(part.count)}"


def _rows(whole: ReportPart, depth: int = 0) -> Iterator[tuple[str, list[ReportPart], bool]]:
    """The title and parts of each, and whether to say where they are."""
    mark, limit = ("↳ ", MAX_NESTED_ROWS) if depth else ("", MAX_ROWS)
    groups = _grouped(whole.parts)
    shown = groups if len(groups) <= limit else groups[: limit - 1]
    for title, group in shown:
        yield mark + for_markdown(title), group, True
        if depth == 0:
            yield from _rows(group[0], 1)
    if rest := [part for _, group in groups[len(shown) :] for part in group]:
        yield f"{mark}{len(rest)} more", rest, False


def _grouped(parts: list[ReportPart]) -> list[tuple[str, list[ReportPart]]]:
    """With their titles, heaviest first. Sections with one title, such as `Example 1` and `Example 2`, go together."""
    groups: dict[str | int, list[ReportPart]] = {}
    for index, part in enumerate(parts):
        numbered = _NUMBERED.fullmatch(part.name)
        stem = numbered[1] if numbered else part.name
        groups.setdefault(stem if part.kind == "section" else index, []).append(part)
    titled = [
        (shorten(group[0].name, 40) if len(group) == 1 else f"{stem} ×{len(group)}", group)
        for stem, group in groups.items()
    ]
    return sorted(titled, key=lambda entry: -_sum(entry[1]).tokens)


def _sum(parts: list[ReportPart]) -> Count:
    return sum((part.count for part in parts), Count())
