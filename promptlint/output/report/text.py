"""The report for the terminal, and as Markdown."""

from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.inventory_report.entries import Report, ReportEntry, ReportPart
from promptlint.model import Count, Request
from promptlint.output.escape import for_markdown, for_terminal
from promptlint.output.money import describe_cost
from promptlint.output.report.plan import markdown_plan, terminal_plan
from promptlint.output.report.tables import LEGEND, describe_cache, own_forecast, summary, tables
from promptlint.output.style import Style
from promptlint.output.table import (
    COMPACT,
    NAME_WIDTH,
    Number,
    Row,
    Table,
    aligned,
    markdown_rows,
    markdown_section,
    place_cell,
    terminal_section,
    tokens_cell,
)
from promptlint.output.unresolved import list_unresolved
from promptlint.text.wording import shorten

SHOWN_REQUESTS = 3
SHOWN_PARTS = 8
BAR_WIDTH = 24


def terminal_lines(report: Report, style: Style, everything: bool = False) -> Iterator[str]:
    yield style(summary(report), "bold")
    yield from terminal_plan(report.plan, style, everything)
    for table in tables(report):
        # Notes are too long for a column, and follow their table.
        yield from terminal_section(replace(table, rows=[row | {"Notes": ""} for row in table.rows]), style, everything)
        if table.title == "Requests":
            for entry in _split_requests(report, everything):
                yield from ("", style(for_terminal(_heading(entry)), "bold"))
                yield from aligned(_terminal_tree(entry.part, everything), header=False)
                yield from (style(f"  {for_terminal(line)}", "dim") for line in _remarks(entry, everything))
        if table.title == "Agent context":
            notes = (f"{entry.file.name}: {note}" for entry in report.context for note in entry.file.notes)
            yield from (style(for_terminal(note), "dim") for note in notes)
    if report.overhead.count.tokens or report.context:
        yield from ("", style(LEGEND, "dim"))


def markdown_lines(report: Report, everything: bool = False) -> Iterator[str]:
    yield from ("# Token report", "", for_markdown(summary(report)))
    yield from markdown_plan(report.plan)
    for table in tables(report):
        yield from markdown_section(table)
        if table.title == "Requests":
            for entry in _split_requests(report, everything):
                yield from ("", f"### {for_markdown(_heading(entry))}", "")
                yield from markdown_rows(_markdown_tree(entry.part, everything), COMPACT, escape=False)
                for line in _remarks(entry, everything):
                    yield from ("", for_markdown(line))
    yield from ("", LEGEND)


def _split_requests(report: Report, everything: bool) -> list[ReportEntry[Request]]:
    weighty = [
        entry for entry in report.requests if any(part.parts for part in entry.part.parts) or entry.item.unresolved
    ]
    return weighty if everything else weighty[:SHOWN_REQUESTS]


def _heading(entry: ReportEntry[Request]) -> str:
    cost = f", {describe_cost(entry.cost, entry.part.count)}" if entry.cost else ""
    return f"{entry.item.name} ({place_cell(entry.item.span).text}): {entry.part.count} tokens{cost}"


def _remarks(entry: ReportEntry[Request], everything: bool) -> list[str]:
    remarks = []
    forecast = own_forecast(entry)
    if forecast and forecast.fixed.total != forecast.fixed.uncached:
        remarks.append(f"Tokens in steady use: {describe_cache(forecast.fixed, entry.part.count)}.")
    if parts := list_unresolved(entry.item.unresolved, None if everything else SHOWN_PARTS):
        remarks.append(f"Not counted: {', '.join(parts)}.")
    return remarks


def _terminal_tree(whole: ReportPart, everything: bool) -> Table:
    rows: list[Row] = []
    for part, depth in _tree(whole, everything):
        share = part.count.tokens / whole.count.tokens
        rows.append(
            {
                "Part": "  " * depth + shorten(part.name, NAME_WIDTH),
                "Tokens": tokens_cell(part.count),
                "Share": Number(f"{share:.0%}"),
                "Bar": "█" * round(share * BAR_WIDTH),
            }
        )
    return Table(rows)


def _markdown_tree(whole: ReportPart, everything: bool) -> Table:
    rows: list[Row] = [
        {
            "Part": "&emsp;" * (depth - 1) + for_markdown(shorten(part.name, NAME_WIDTH).strip()),
            "Tokens": Number(for_markdown(str(part.count))),
            "Share": Number(f"{part.count.tokens / whole.count.tokens:.0%}"),
        }
        for part, depth in _tree(whole, everything)
    ]
    return Table(rows)


def _tree(whole: ReportPart, everything: bool, depth: int = 1) -> Iterator[tuple[ReportPart, int]]:
    """Each part with its depth. Unless `everything`, only the heaviest tools are opened."""
    limit = len(whole.parts) if everything else SHOWN_PARTS if depth < 3 else 3
    parts = whole.parts
    if len(parts) > limit + 1:
        rest = sum((part.count for part in parts[limit:]), Count())
        parts = [*parts[:limit], ReportPart(f"… {len(parts) - limit:,} more", whole.kind, rest)]
    for rank, part in enumerate(parts):
        yield part, depth
        opened = everything or depth == 1 or rank < 3
        if opened and (len(part.parts) > 1 or part.kind == "tools"):
            yield from _tree(part, everything, depth + 1)
