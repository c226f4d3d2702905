"""The report as an HTML page."""

import os
from collections.abc import Iterable

from promptlint.inventory_report.entries import Report, ReportPart
from promptlint.model import Json
from promptlint.output.escape import to_json
from promptlint.output.page import page, tile_row
from promptlint.output.report.tables import LEGEND, summary, tables
from promptlint.output.table import html_section
from promptlint.text.wording import dollars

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
    sections += map(html_section, tables(report))
    return page(
        f"Token report: {os.path.basename(report.result.project.root)}",
        summary(report),
        [*sections, *more_sections],
        LEGEND,
    )


def _tiles(report: Report) -> str:
    tiles = [("Fixed overhead", str(report.overhead.count), "tokens, each request once")]
    if report.agents:
        loaded = max((entry.loaded for entry in report.agents), key=lambda agent: agent.total.tokens)
        tiles = tiles if report.overhead.count.tokens else []
        tiles.append(("Always loaded", str(loaded.total), f"tokens in {loaded.agent}"))
    if report.requests:
        top = report.requests[0]
        tiles.append(("Heaviest request", str(top.part.count), f"tokens in {top.item.name}"))
        if cost := top.cost:
            caption = f"on {top.target.label} {cost.condition}".rstrip()
            tiles.append((f"Per 1,000, {cost.rate}", dollars(cost.per_1000_requests), caption))
        if top.saving:
            tiles.append(("Possible saving", f"{top.saving:,}", f"tokens in {top.item.name}"))
    return tile_row(tiles)


def _node(part: ReportPart) -> dict[str, Json]:
    return {
        "name": part.name,
        "kind": part.kind,
        "tokens": part.count.tokens,
        "label": str(part.count),
        "parts": [_node(inner) for inner in part.parts],
    }
