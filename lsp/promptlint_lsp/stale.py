"""Tells which figures rest on lines that do not parse at the moment."""

from collections.abc import Mapping

from promptlint.model import Finding, Inventory, Prompt, Request, Span, Tool
from promptlint_lsp.focus import items_in, sources_of


class Staleness:
    def __init__(self, lines: Mapping[str, list[range]], inventory: Inventory) -> None:
        """`lines` are those of `Mended.stale`, by path."""
        self._lines = lines
        self._items = {item.span for item in items_in(inventory) if lines and any(map(self._touches, sources_of(item)))}

    def of_item(self, item: Prompt | Tool | Request) -> bool:
        return item.span in self._items

    def of_finding(self, finding: Finding) -> bool:
        return any(span in self._items or self._touches(span) for span in (*finding.places, *finding.scope.parts))

    def _touches(self, span: Span) -> bool:
        return any(lines.start < span.end_line and span.line <= lines.stop for lines in self._lines.get(span.path, ()))
