"""Narrows a project down to what its open files have a part in."""

from collections.abc import Collection, Hashable, Iterator

from promptlint.model import Finding, Inventory, Prompt, Request, Span, Text, Tool
from promptlint.recognize.facts import FileFacts


def focus_on(inventory: Inventory, paths: Collection[str]) -> Inventory:
    """All that is written in the files, the requests that send any of that, all that those send, and so on."""
    items = items_in(inventory)
    owners = {dump.owner for dump in inventory.json_dumps if dump.span.path in paths}
    reached: set[Hashable] = {
        item.span for item in items if item.span in owners or any(span.path in paths for span in sources_of(item))
    }
    groups = [
        {request.span, *request.prompts, *(tool.span for tool in (*request.tools, *request.optional_tools))}
        for request in inventory.requests
    ]
    while joined := [group for group in groups if not group.isdisjoint(reached) and not group <= reached]:
        reached.update(*joined)
    has_context = any(file.span.path in paths for file in inventory.context)
    return Inventory(
        prompts=tuple(prompt for prompt in inventory.prompts if prompt.span in reached),
        tools=tuple(tool for tool in inventory.tools if tool.span in reached),
        requests=tuple(request for request in inventory.requests if request.span in reached),
        json_dumps=tuple(dump for dump in inventory.json_dumps if dump.span.path in paths or dump.owner in reached),
        context=inventory.context if has_context else (),
        servers=inventory.servers,
        unreadable=tuple(file for file in inventory.unreadable if file.span.path in paths),
        commented=inventory.commented,
    )


def findings_in(focus: Inventory, paths: Collection[str], findings: Collection[Finding]) -> list[Finding]:
    spans = {item.span for items in (focus.prompts, focus.tools, focus.requests, focus.json_dumps) for item in items}
    return [
        finding
        for finding in findings
        if any(place in spans or place.path in paths for place in (*finding.places, *finding.removable))
    ]


def items_in(found: Inventory | FileFacts) -> list[Prompt | Tool | Request]:
    return [*found.prompts, *found.tools, *found.requests]


def texts_of(item: Prompt | Tool | Request) -> list[Text]:
    """Those that it sends, but for the texts of a request's tools."""
    if isinstance(item, Request):
        return [*item.system, *(block for message in item.messages for block in message.blocks)]
    if isinstance(item, Tool):
        return [item.description, *item.texts.values()]
    return [item.text, item.whole] if item.whole else [item.text]


def sources_of(item: Prompt | Tool | Request) -> Iterator[Span]:
    """Where the parts of an item are written."""
    yield from own_sources_of(item)
    if isinstance(item, Request):
        yield from (span for tool in item.tools for span in own_sources_of(tool))


def own_sources_of(item: Prompt | Tool | Request) -> Iterator[Span]:
    """Less those of a request's tools."""
    yield item.span
    if isinstance(item, Request):
        yield from item.listed_at.values()
    elif isinstance(item, Tool):
        yield from item.places.values()
    yield from (piece.span for text in texts_of(item) for piece in text.pieces)
