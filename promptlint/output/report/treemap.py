"""The treemap's section and its data. `treemap.js` draws it."""

from collections import defaultdict

from promptlint.inventory_report.entries import Report, ReportPart
from promptlint.inventory_report.parts import group
from promptlint.model import Json, Span
from promptlint.output.escape import display_path, to_json
from promptlint.output.page import PageSection, color_key
from promptlint.output.report.tables import details_id
from promptlint.output.short_paths import short_paths

KEY = {"system": "system prompts", "user": "user prompts", "tools": "tools", "preamble": "provider and framework"}
NOTE = "Area is tokens. Choose a box to look inside it; Escape goes back."
SEARCH = '<input type="search" id="map-search" placeholder="Search by name" aria-label="Search the treemap by name">'


def treemap_section(report: Report) -> PageSection | None:
    root = group("project", "project", [*report.overhead.parts, report.other_user_prompts])
    if not root.parts:
        return None
    # With `<` escaped, nothing in a name can end the script element.
    weights = to_json(_node(root, ""), None).replace("<", "\\u003c")
    content = (
        f'<div class="bar"><nav id="trail" aria-label="Place in the treemap"></nav>{color_key(KEY.items())}</div>'
        '<div id="map" role="group" aria-label="Treemap"></div><p id="pointed" class="note" aria-live="polite"></p>'
        f'<script type="application/json" id="weights">{weights}</script>'
    )
    return PageSection("Where the tokens go", content, NOTE, SEARCH)


def _node(part: ReportPart, where: str) -> dict[str, Json]:
    node: dict[str, Json] = {
        "name": part.name,
        "kind": part.kind,
        "tokens": part.count.tokens,
        "label": str(part.count),
        "parts": [_node(inner, place) for inner, place in zip(part.parts, _telling_places(part.parts), strict=True)],
    }
    return node | ({"where": where} if where else {}) | ({"opens": details_id(part.item)} if part.item else {})


def _telling_places(parts: list[ReportPart]) -> list[str]:
    """For each request, and each part that has a namesake, as much of its place as tells it from the others."""
    namesakes: dict[str, set[Span]] = defaultdict(set)
    for part in parts:
        if part.span:
            namesakes[part.name].add(part.span)
    paths = short_paths({display_path(span.path) for spans in namesakes.values() for span in spans}, 0)
    return [
        f"{paths[display_path(part.span.path)].removeprefix('…/')}:{part.span.where}"
        if part.span
        and ((part.kind == "request" and not part.span.path.endswith(part.name)) or len(namesakes[part.name]) > 1)
        else ""
        for part in parts
    ]
