"""The one table type, and how it is printed for a terminal and as Markdown."""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from unicodedata import combining, east_asian_width

from msgspec import Struct

from promptlint.model import Count, Span
from promptlint.output.escape import display_path, for_markdown, for_terminal
from promptlint.output.money import price_of_count
from promptlint.output.style import Style
from promptlint.text.wording import shorten

SHOWN_ROWS = 15
NAME_WIDTH = 44
PLACE_WIDTH = 32
# When a table is too wide for the terminal, these columns go, in this order. Then paths lose their start.
SPARE_COLUMNS = ("Heaviest parts", "A day", "Unresolved", "Could cut", "From cache", "Folder", "Growth", "Part")
# What stands under a Markdown header: for a column of text, and for one of numbers.
SPACED = (" --- ", " --: ")
COMPACT = ("---", "--:")


class Number(Struct, frozen=True):
    """A cell that is aligned to the right. A web page sorts its column by `value`."""

    text: str
    value: float = 0


class Place(Struct, frozen=True):
    """A cell that names a line of a file, or with no line the whole file."""

    path: str
    line: int | None = None
    notebook_cell: int = 0

    @property
    def text(self) -> str:
        if self.notebook_cell:
            return f"{self.path}:cell {self.notebook_cell}:{self.line}"
        return f"{self.path}:{self.line}" if self.line else self.path


class Link(Struct, frozen=True):
    """A name that a web page opens to the details with this id."""

    text: str
    target: str


Cell = str | Number | Place | Link
Row = dict[str, Cell]
"""By column name."""
NO_NUMBER = Number("–", -1)


class Table(Struct, frozen=True):
    """Every row has the same columns. The printers escape the cells."""

    rows: list[Row]
    title: str = ""
    note: str = ""
    left_out: int = 0
    """How many more rows there are, which were not worth making."""
    total: Row | None = None
    """A last row, which is never sorted, filtered or left out."""

    @property
    def rows_with_total(self) -> list[Row]:
        return [*self.rows, self.total] if self.total else self.rows

    @property
    def columns(self) -> list[str]:
        """Those that say something in some row."""
        return [
            name for name in self.rows[0] if any(cell_text(row[name]) and row[name] != NO_NUMBER for row in self.rows)
        ]

    def is_numeric(self, column: str) -> bool:
        return isinstance(self.rows[0][column], Number)


def tokens_cell(count: Count) -> Number:
    return Number(str(count), count.tokens)


def number_cell(number: int | None) -> Number:
    return NO_NUMBER if number is None else Number(f"{number:,}", number)


def money_cell(amount: float | None, count: Count | None = None) -> Number:
    """`count` is what it is the price of."""
    return NO_NUMBER if amount is None else Number(price_of_count(amount, count, "≥"), amount)


def place_cell(span: Span) -> Place:
    return Place(display_path(span.path), span.line - span.lines_above, span.cell)


def aligned(table: Table, *, header: bool = True) -> list[str]:
    """For a terminal: the header, and then one line for each row."""
    if not table.rows:
        return []
    columns = table.columns
    texts = [[cell_text(row[name]) for name in columns] for row in table.rows_with_total]
    return _align(table, columns, [columns, *texts] if header else texts)


def terminal_section(table: Table, style: Style, everything: bool = False) -> Iterator[str]:
    """The title, the note and the first rows, cut to fit the terminal."""
    rows = table.rows if everything else table.rows[:SHOWN_ROWS]
    printed = [*rows, table.total] if table.total else rows
    # A condition is too long for a column, and follows its row.
    header, *lines = _fitted(Table([row | {"Condition": ""} for row in printed]), style.width)
    title, note = style(table.title, "bold", "cyan"), for_terminal(table.note)
    if len(table.title) + 2 + len(note) <= style.width:
        yield from ("", f"{title}  {style(note, 'dim')}".rstrip())
    else:
        yield from ("", title, *(style(line, "dim") for line in wrap(note, style.width)))
    yield style(header, "bold")
    for row, line in zip(printed, lines, strict=True):
        yield line
        if condition := cell_text(row.get("Condition", "")):
            yield style(for_terminal(f"  {cell_text(row['Rate'])} {condition}"), "dim")
    if more := len(table.rows) - len(rows) + table.left_out:
        yield style(f"… and {more:,} more; --all shows them", "dim")


def markdown_rows(table: Table, dividers: tuple[str, str] = SPACED, *, escape: bool = True) -> Iterator[str]:
    """Pass `escape=False` if the cells are Markdown already."""
    columns = table.columns
    under_text, under_numbers = dividers
    yield f"| {' | '.join(columns)} |"
    yield f"|{'|'.join(under_numbers if table.is_numeric(name) else under_text for name in columns)}|"
    for row in table.rows_with_total:
        texts = [cell_text(row[name]) for name in columns]
        yield f"| {' | '.join(map(for_markdown, texts) if escape else texts)} |"


def markdown_section(table: Table) -> Iterator[str]:
    yield from ("", f"## {table.title}", "")
    if table.note:
        yield from (for_markdown(table.note), "")
    yield from markdown_rows(table)


def display_width(text: str) -> int:
    """How many columns of a terminal it fills."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def _align(table: Table, columns: Sequence[str], lines: Sequence[Sequence[str]]) -> list[str]:
    texts = [[for_terminal(text).replace("\t", " ") for text in line] for line in lines]
    widths = [max(map(display_width, column)) for column in zip(*texts, strict=True)]
    to_right = [table.is_numeric(name) for name in columns]
    return ["  ".join(map(_pad, line, widths, to_right)).rstrip() for line in texts]


def _pad(text: str, width: int, to_right: bool) -> str:
    gap = " " * (width - display_width(text))
    return gap + text if to_right else text + gap


def _fitted(table: Table, width: int) -> list[str]:
    columns = table.columns
    spare = [name for name in SPARE_COLUMNS if name in columns[1:]]
    place_width = None
    while True:
        texts = [[_shortened(row, name, place_width) for name in columns] for row in table.rows]
        if columns[0] != "Where":
            texts = [[shorten(first, NAME_WIDTH), *rest] for first, *rest in texts]
        lines = _align(table, columns, [columns, *texts])
        if max(map(len, lines)) <= width or not (spare or place_width is None):
            return lines
        if spare:
            columns.remove(spare.pop(0))
        else:
            place_width = PLACE_WIDTH


def _shortened(row: Row, column: str, place_width: int | None) -> str:
    text = cell_text(row[column])
    if column == "Where" and place_width and len(text) > place_width:
        return "…" + text[1 - place_width :]
    return text
