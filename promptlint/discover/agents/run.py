"""Adds what coding agents load to an inventory. It is cached apart, as it depends on files that no walk meets."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.discover.agents.listing import list_agent_files
from promptlint.model import Inventory, Tool
from promptlint.project.cache import digest
from promptlint.project.files import Files
from promptlint.project.stamps import FileStamps


class _CachedContext(Struct):
    listing: str
    """A digest of the files that were listed."""
    consulted: dict[str, str]
    inventory: Inventory
    unloaded_tools: dict[str, list[str]]


def add_context(inventory: Inventory, stamps: FileStamps) -> Inventory:
    project = stamps.project
    listing = list_agent_files(Files(project, stamps))
    if not (listing.paths or listing.memory):
        return inventory
    table, state = project.cache.table("context", _CachedContext), digest(repr(listing))
    cached = table.get(listing.base)
    if not (cached and cached.listing == state and stamps.agree(cached.consulted)):
        from promptlint.discover.agents.loading_rules import find_context

        files = Files(project, stamps)
        context, unloaded = find_context(files, listing)
        cached = table.put(listing.base, _CachedContext(state, files.consulted, context, unloaded))
    found = cached.inventory
    reported = {file.span.path for file in inventory.unreadable}
    unreadable = [
        replace(file, named=file.span.path in project.named_files)
        for file in found.unreadable
        if file.span.path not in reported
    ]
    return replace(
        _without_tools(inventory, cached.unloaded_tools) if cached.unloaded_tools else inventory,
        context=found.context,
        servers=found.servers,
        unreadable=tuple(sorted([*inventory.unreadable, *unreadable], key=lambda file: file.span)),
        commented=tuple(dict.fromkeys([*inventory.commented, *found.commented])),
    )


def _without_tools(inventory: Inventory, unloaded: dict[str, list[str]]) -> Inventory:
    """A recorded tool that no agent loads costs nothing, so there is nothing to say of it."""

    def loaded(tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        return tuple(tool for tool in tools if tool.name not in unloaded.get(tool.span.path, ()))

    requests = (
        replace(request, tools=loaded(request.tools))
        for request in inventory.requests
        if request.span.path not in unloaded or loaded(request.tools)
    )
    return replace(inventory, tools=loaded(inventory.tools), requests=tuple(requests))
