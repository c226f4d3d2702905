"""Tables, places and names as HTML. `tables.js` sorts, filters and folds the tables."""

import re

from promptlint.output.escape import for_html
from promptlint.output.page import PageSection, html_message
from promptlint.output.short_paths import short_paths
from promptlint.output.table import NO_NUMBER, Link, Number, Place, Row, Table, cell_text

# The columns that hold sentences.
PROSE_COLUMNS = ("Heaviest parts", "Why", "Notes", "Finding", "What to do")
ROWS_WITHOUT_FILTER = 12
PATH_WIDTH = 36


def table_section(table: Table) -> PageSection:
    search = ""
    if len(table.rows) > ROWS_WITHOUT_FILTER:
        search = (
            f'<input type="search" placeholder="Filter by name" aria-label="Filter {for_html(table.title)} by name" '
            'title="A word with a slash or a dot also matches paths">'
        )
    return PageSection(table.title, html_table(table), note=table.note, controls=search, count=len(table.rows))


def html_table(table: Table) -> str:
    # A condition stands under its rate.
    columns = [name for name in table.columns if name != "Condition"]
    places = (cell for row in table.rows for cell in row.values() if isinstance(cell, Place))
    paths = short_paths((place.path for place in places), PATH_WIDTH)
    head = "".join(
        f"<th scope=col{' class=number' if table.is_numeric(name) else ''}><button>{for_html(name)}</button></th>"
        for name in columns
    )
    body = "\n".join(_row(row, columns, paths) for row in table.rows)
    foot = f"<tfoot>{_row(table.total, columns, paths)}</tfoot>" if table.total else ""
    return (
        f'<div class="listing"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody>{foot}</table>'
        '<p class="more"><span role="status"></span> <button class="link" hidden></button></p></div>'
    )


def html_place(place: Place, text: str | None = None) -> str:
    """An editor that shows the page finds the source by these attributes."""
    path, title = for_html(place.path), f' title="{for_html(place.text)}"' if text and text != place.text else ""
    shown = for_html(text or place.text).replace("/", "/<wbr>")
    cell = f' data-cell="{place.notebook_cell}"' if place.notebook_cell else ""
    return f'<span class="place" data-path="{path}" data-line="{place.line or 1}"{cell}{title}>{shown}</span>'


def html_link(link: Link) -> str:
    return f'<button class="link" data-opens="{link.target}" aria-haspopup="dialog">{html_name(link.text)}</button>'


def html_name(name: str) -> str:
    """It may wrap after an underscore."""
    return re.sub(r"(?<=\w_)(?=[^_])", "<wbr>", for_html(name))


def _row(row: Row, columns: list[str], paths: dict[str, str]) -> str:
    return f"<tr>{''.join(_cell(row, name, paths) for name in columns)}</tr>"


def _cell(row: Row, column: str, paths: dict[str, str]) -> str:
    """A narrow page stacks a row's cells, each under its `data-label`."""
    cell, label = row[column], f'data-label="{for_html(column)}"'
    if isinstance(cell, Number):
        kind = "number none" if cell == NO_NUMBER else "number"
        return f'<td {label} class="{kind}" data-value="{cell.value}">{for_html(cell.text)}</td>'
    if isinstance(cell, Place):
        short = Place(paths[cell.path], cell.line, cell.notebook_cell)
        return f"<td {label} class=where>{html_place(cell, short.text)}</td>"
    if isinstance(cell, Link):
        return f"<td {label}>{html_link(cell)}</td>"
    if column == "Rate" and (condition := cell_text(row.get("Condition", ""))):
        return f"<td {label} class=conditional>{for_html(cell)} <small>{html_message(condition)}</small></td>"
    if column in PROSE_COLUMNS:
        return f"<td {label} class=prose>{html_message(cell)}</td>"
    return f"<td {label}>{for_html(cell)}</td>"
