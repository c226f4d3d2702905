"""Tells which figures rest on lines that do not parse at the moment."""

from collections.abc import Iterator, Mapping

from promptlint.model import Finding, Inventory, Prompt, Request, Span, Tool


class Staleness:
    def __init__(self, lines: Mapping[str, list[range]], inventory: Inventory) -> None:
        """`lines` are those of `Mended.stale`, by path."""
        self._lines = lines
        items: list[Prompt | Tool | Request] = [*inventory.prompts, *inventory.tools, *inventory.requests]
        self._items = {item.span for item in items if lines and any(map(self._touches, _sources(item)))}

    def of_item(self, item: Prompt | Tool | Request) -> bool:
        return item.span in self._items

    def of_finding(self, finding: Finding) -> bool:
        return any(span in self._items or self._touches(span) for span in (*finding.places, *finding.scope.parts))

    def _touches(self, span: Span) -> bool:
        return any(lines.start < span.end_line and span.line <= lines.stop for lines in self._lines.get(span.path, ()))


def _sources(item: Prompt | Tool | Request) -> Iterator[Span]:
    """Where the parts of an item are written."""
    yield item.span
    if isinstance(item, Request):
        texts = [*item.system, *(block for message in item.messages for block in message.blocks)]
        yield from item.listed_at.values()
        yield from (span for tool in item.tools for span in _sources(tool))
    elif isinstance(item, Tool):
        texts = [item.description, *item.texts.values()]
        yield from item.places.values()
    else:
        texts = [item.text]
    yield from (piece.span for text in texts for piece in text.pieces)
