"""The report as one HTML page that needs no other file and no network."""

import os
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files

from promptlint.inventory_report.entries import Part, Report
from promptlint.model import Json
from promptlint.output.escape import for_html, to_json
from promptlint.output.report.tables import LEGEND, Cell, Number, Table, summary, tables
from promptlint.text.wording import dollars
from promptlint.version import __version__

TREEMAP = """<section id="treemap">
<h2>Where the tokens go</h2>
<p class="note">Area is tokens. Choose a box to look inside it.</p>
<div class="bar"><nav id="trail" aria-label="Place in the treemap"></nav>
<span class="key"><i class="system"></i>system prompt
<i class="tools"></i>tools <i class="preamble"></i>preamble and frame</span></div>
<div id="map"></div>
<p id="pointed" class="note" aria-live="polite">Point at a box for its full name and share.</p>
<script type="application/json" id="weights">{weights}</script>
</section>"""


def report_page(report: Report, more_sections: Iterable[str] = ()) -> str:
    sections = [_tiles(report)]
    if report.overhead.parts:
        # With `<` escaped, nothing in a name can end the script element.
        sections.append(TREEMAP.format(weights=to_json(_node(report.overhead), None).replace("<", "\\u003c")))
    sections += map(table_section, tables(report))
    return page(f"Token report: {os.path.basename(report.root)}", summary(report), [*sections, *more_sections])


def page(title: str, lead: str, sections: Iterable[str], legend: str = LEGEND) -> str:
    """`sections` are HTML; the other arguments are text."""
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"
    body = "\n".join(sections)
    html = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{for_html(title)}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{for_html(title)}</h1><p>{for_html(lead)}</p></header>
<main>{body}</main>
<footer>{for_html(legend)} Made by promptlint {__version__}.</footer>
<script>{script}</script>
</body>
</html>"""
    # As plain ASCII, the page survives being redirected to a file in any console's encoding.
    return html.encode("ascii", "xmlcharrefreplace").decode()


def table_section(table: Table) -> str:
    columns = table.columns
    head = "".join(
        f"<th{' class=number' * table.is_numeric(name)}><button>{for_html(name)}</button></th>" for name in columns
    )
    rows = "\n".join(f"<tr>{''.join(_cell(row[name], name) for name in columns)}</tr>" for row in table.rows)
    search = '<input type="search" placeholder="Filter" aria-label="Filter the rows">' * (len(table.rows) > 12)
    return (
        f'<section><div class="bar"><div><h2>{for_html(table.title)} <small>{len(table.rows):,}</small></h2>'
        f'<p class="note">{for_html(table.note)}</p></div>{search}</div>'
        f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div></section>'
    )


def _cell(cell: Cell, column: str) -> str:
    if isinstance(cell, Number):
        return f'<td class=number data-value="{cell.value}">{for_html(cell.text)}</td>'
    return f"<td{' class=detail' * (column in ('Heaviest parts', 'Why', 'Notes'))}>{for_html(cell)}</td>"


def _tiles(report: Report) -> str:
    tiles = [("Fixed overhead", str(report.overhead.count), "tokens, each request once")]
    if report.agents:
        loaded = max((each.loaded for each in report.agents), key=lambda each: each.total.tokens)
        tiles = tiles if report.overhead.count.tokens else []
        tiles.append(("Always loaded", str(loaded.total), f"tokens in {loaded.agent}"))
    if report.requests:
        top = report.requests[0]
        tiles.append(("Heaviest request", str(top.part.count), f"tokens in {top.item.name}"))
        if cost := top.cost:
            tiles.append((f"Per 1,000, {cost.rate}", dollars(cost.per_1000_requests), f"on {top.target.label}"))
        if top.saving:
            tiles.append(("Possible saving", f"{top.saving:,}", f"tokens in {top.item.name}"))
    return tile_row(tiles)


def tile_row(tiles: Iterable[tuple[str, str, str]]) -> str:
    """Each tile is a label, a figure and its unit."""
    cards = (
        f"<div><span>{for_html(label)}</span><b>{for_html(figure)}</b><span>{for_html(unit)}</span></div>"
        for label, figure, unit in tiles
    )
    return f'<div class="tiles">{"".join(cards)}</div>'


def _node(part: Part) -> dict[str, Json]:
    return {
        "name": part.name,
        "kind": part.kind,
        "tokens": part.count.tokens,
        "label": str(part.count),
        "parts": [_node(each) for each in part.parts],
    }
