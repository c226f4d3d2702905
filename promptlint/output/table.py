"""The one table type, and how it is printed for a terminal, as Markdown and as HTML."""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from unicodedata import combining, east_asian_width

from msgspec import Struct

from promptlint.model import Count
from promptlint.output.escape import for_html, for_markdown, for_terminal
from promptlint.output.style import Style
from promptlint.text.wording import dollars, shorten

SHOWN_ROWS = 15
NAME_WIDTH = 44
PLACE_WIDTH = 32
# When a table is too wide for the terminal, these columns go, in this order. Then paths lose their start.
SPARE_COLUMNS = ("Heaviest parts", "A day", "Could save", "Folder", "Growth", "Part")
# The columns that may wrap on a web page.
DETAIL_COLUMNS = ("Heaviest parts", "Why", "Notes")
ROWS_WITHOUT_FILTER = 12
# What stands under a Markdown header: for a column of text, and for one of numbers.
SPACED = (" --- ", " --: ")
COMPACT = ("---", "--:")


class Number(Struct, frozen=True):
    """A cell that is aligned to the right. A web page sorts its column by `value`."""

    text: str
    value: float = 0


Cell = str | Number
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

    @property
    def columns(self) -> list[str]:
        """Those that say something in some row."""
        return [name for name in self.rows[0] if any(_text(row[name]) and row[name] != NO_NUMBER for row in self.rows)]

    def is_numeric(self, column: str) -> bool:
        return isinstance(self.rows[0][column], Number)


def tokens_cell(count: Count) -> Number:
    return Number(str(count), count.tokens)


def number_cell(number: int | None) -> Number:
    return NO_NUMBER if number is None else Number(f"{number:,}", number)


def money_cell(amount: float | None) -> Number:
    return NO_NUMBER if amount is None else Number(dollars(amount), amount)


def aligned(table: Table, *, header: bool = True) -> list[str]:
    """For a terminal: the header, and then one line for each row."""
    if not table.rows:
        return []
    columns = table.columns
    texts = [[_text(row[name]) for name in columns] for row in table.rows]
    return _align(table, columns, [columns, *texts] if header else texts)


def terminal_section(table: Table, style: Style, everything: bool = False) -> Iterator[str]:
    """The title, the note and the first rows, cut to fit the terminal."""
    rows = table.rows if everything else table.rows[:SHOWN_ROWS]
    header, *lines = _fitted(Table(rows), style.width)
    title, note = style(table.title, "bold", "cyan"), for_terminal(table.note)
    if len(table.title) + 2 + len(note) <= style.width:
        yield from ("", f"{title}  {style(note, 'dim')}".rstrip())
    else:
        yield from ("", title, *(style(line, "dim") for line in wrap(note, style.width)))
    yield from (style(header, "bold"), *lines)
    if more := len(table.rows) - len(rows) + table.left_out:
        yield style(f"… and {more:,} more; --all shows them", "dim")


def markdown_rows(table: Table, dividers: tuple[str, str] = SPACED, *, escape: bool = True) -> Iterator[str]:
    """Pass `escape=False` if the cells are Markdown already."""
    columns = table.columns
    under_text, under_numbers = dividers
    yield f"| {' | '.join(columns)} |"
    yield f"|{'|'.join(under_numbers if table.is_numeric(name) else under_text for name in columns)}|"
    for row in table.rows:
        texts = [_text(row[name]) for name in columns]
        yield f"| {' | '.join(map(for_markdown, texts) if escape else texts)} |"


def markdown_section(table: Table) -> Iterator[str]:
    yield from ("", f"## {table.title}", "")
    if table.note:
        yield from (for_markdown(table.note), "")
    yield from markdown_rows(table)


def html_section(table: Table) -> str:
    columns = table.columns
    head = "".join(
        f"<th{' class=number' if table.is_numeric(name) else ''}><button>{for_html(name)}</button></th>"
        for name in columns
    )
    rows = "\n".join(f"<tr>{''.join(_html_cell(row[name], name) for name in columns)}</tr>" for row in table.rows)
    is_long = len(table.rows) > ROWS_WITHOUT_FILTER
    search = '<input type="search" placeholder="Filter" aria-label="Filter the rows">' if is_long else ""
    return (
        f'<section><div class="bar"><div><h2>{for_html(table.title)} <small>{len(table.rows):,}</small></h2>'
        f'<p class="note">{for_html(table.note)}</p></div>{search}</div>'
        f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div></section>'
    )


def display_width(text: str) -> int:
    """How many columns of a terminal it fills."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def _html_cell(cell: Cell, column: str) -> str:
    if isinstance(cell, Number):
        return f'<td class=number data-value="{cell.value}">{for_html(cell.text)}</td>'
    return f"<td{' class=detail' if column in DETAIL_COLUMNS else ''}>{for_html(cell)}</td>"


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
    text = _text(row[column])
    if column == "Where" and place_width and len(text) > place_width:
        return "…" + text[1 - place_width :]
    return text
