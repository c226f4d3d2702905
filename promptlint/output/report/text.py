"""The report for the terminal, and as Markdown."""

from collections.abc import Iterator
from textwrap import wrap

from msgspec.structs import replace

from promptlint.inventory_report.entries import Entry, Part, Report
from promptlint.model import Count, Request
from promptlint.output.escape import for_markdown, for_terminal
from promptlint.output.money import describe_cost
from promptlint.output.report.tables import LEGEND, Cell, Table, place, summary, tables, text_of
from promptlint.output.style import Style
from promptlint.output.table import align
from promptlint.text.wording import shorten

SHOWN_ROWS = 15
SHOWN_REQUESTS = 3
SHOWN_PARTS = 8
BAR_WIDTH = 24
NAME_WIDTH = 44
PLACE_WIDTH = 32
# When a table is too wide for the terminal, these columns go, in this order. Then paths lose their start.
SPARE_COLUMNS = ("Heaviest parts", "A day", "Could save", "Folder", "Growth", "Part")


def terminal_lines(report: Report, style: Style, everything: bool = False) -> Iterator[str]:
    yield style(summary(report), "bold")
    for table in tables(report):
        # Notes are too long for a column, and follow their table.
        yield from terminal_table(replace(table, rows=[row | {"Notes": ""} for row in table.rows]), style, everything)
        if table.title == "Requests":
            for entry in _split_requests(report, everything):
                yield from ("", style(for_terminal(_heading(entry)), "bold"))
                yield from align(list(_tree(entry.part, entry.part.count.tokens, everything)), "<>><")
        if table.title == "Agent context":
            notes = (f"{each.file.name}: {note}" for each in report.context for note in each.file.notes)
            yield from (style(for_terminal(note), "dim") for note in notes)
    if report.overhead.count.tokens or report.context:
        yield from ("", style(LEGEND, "dim"))


def markdown_lines(report: Report, everything: bool = False) -> Iterator[str]:
    yield from ("# Token report", "", for_markdown(summary(report)))
    for table in tables(report):
        yield from markdown_table(table)
        if table.title == "Requests":
            for entry in _split_requests(report, everything):
                yield from (
                    "",
                    f"### {for_markdown(_heading(entry))}",
                    "",
                    "| Part | Tokens | Share |",
                    "|---|--:|--:|",
                )
                for name, tokens, share, _ in _tree(entry.part, entry.part.count.tokens, everything):
                    indent = "&emsp;" * ((len(name) - len(name.lstrip(" "))) // 2 - 1)
                    yield _markdown_row([indent + for_markdown(name.strip()), for_markdown(tokens), share])
    yield from ("", LEGEND)


def terminal_table(table: Table, style: Style, everything: bool = False) -> Iterator[str]:
    rows = table.rows if everything else table.rows[:SHOWN_ROWS]
    header, *lines = _fitted(Table(table.title, rows), style.width)
    title, note = style(table.title, "bold", "cyan"), for_terminal(table.note)
    if len(table.title) + 2 + len(note) <= style.width:
        yield from ("", f"{title}  {style(note, 'dim')}".rstrip())
    else:
        yield from ("", title, *(style(line, "dim") for line in wrap(note, style.width)))
    yield from (style(header, "bold"), *lines)
    if len(rows) < len(table.rows):
        yield style(f"… and {len(table.rows) - len(rows):,} more; --all shows them", "dim")


def markdown_table(table: Table) -> Iterator[str]:
    columns = table.columns
    yield from ("", f"## {table.title}", "")
    yield from (for_markdown(table.note), "") if table.note else ()
    yield _markdown_row(columns)
    yield _markdown_row(["--:" if table.is_numeric(name) else "---" for name in columns])
    yield from (_markdown_row([for_markdown(text_of(row[name])) for name in columns]) for row in table.rows)


def _markdown_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _split_requests(report: Report, everything: bool) -> list[Entry[Request]]:
    weighty = [entry for entry in report.requests if any(part.parts for part in entry.part.parts)]
    return weighty if everything else weighty[:SHOWN_REQUESTS]


def _heading(entry: Entry[Request]) -> str:
    cost = f", {describe_cost(entry.cost)}" if entry.cost else ""
    return f"{entry.item.name} ({place(entry.item.span)}): {entry.part.count} tokens{cost}"


def _fitted(table: Table, width: int) -> list[str]:
    columns = table.columns
    spare = [name for name in SPARE_COLUMNS if name in columns[1:]]
    place_width = None
    while True:
        cells = [[_cell(row, name, place_width) for name in columns] for row in table.rows]
        if columns[0] != "Where":
            cells = [[shorten(first, NAME_WIDTH), *rest] for first, *rest in cells]
        lines = align([columns, *cells], "".join(">" if table.is_numeric(name) else "<" for name in columns))
        if max(map(len, lines)) <= width or not (spare or place_width is None):
            return lines
        if spare:
            columns.remove(spare.pop(0))
        else:
            place_width = PLACE_WIDTH


def _cell(row: dict[str, Cell], column: str, place_width: int | None) -> str:
    text = text_of(row[column])
    if column == "Where" and place_width and len(text) > place_width:
        return "…" + text[1 - place_width :]
    return text


def _tree(whole: Part, total: int, everything: bool, depth: int = 1) -> Iterator[tuple[str, str, str, str]]:
    """Each part's indented name, tokens, share and bar. Unless `everything`, only the heaviest tools are opened."""
    limit = len(whole.parts) if everything else SHOWN_PARTS if depth < 3 else 3
    parts = whole.parts
    if len(parts) > limit + 1:
        rest = sum((part.count for part in parts[limit:]), Count())
        parts = [*parts[:limit], Part(f"… {len(parts) - limit:,} more", whole.kind, rest)]
    for rank, part in enumerate(parts):
        share = part.count.tokens / total
        bar = "█" * round(share * BAR_WIDTH)
        yield "  " * depth + shorten(part.name, NAME_WIDTH), str(part.count), f"{share:.0%}", bar
        opened = everything or depth == 1 or rank < 3
        if opened and (len(part.parts) > 1 or part.kind == "tools"):
            yield from _tree(part, total, everything, depth + 1)
