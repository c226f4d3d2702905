"""Adds what coding agents load to an inventory. It has a cache of its own, as it rests on files that no walk meets."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.discover.agents.places import find_places
from promptlint.model import Inventory
from promptlint.project.cache import digest
from promptlint.project.files import Files


class Found(Struct):
    places: str
    consulted: dict[str, str]
    inventory: Inventory


def add_context(inventory: Inventory, files: Files) -> Inventory:
    places = find_places(files)
    if not (places.paths or places.memory):
        return inventory
    table, state = files.project.cache.table("context", Found), digest(repr(places))
    known = table.get(places.base)
    if not (known and known.places == state and files.agree(known.consulted)):
        from promptlint.discover.agents.loading_rules import find_context

        files.consulted = {}
        context = find_context(files, places)
        known = table.put(places.base, Found(state, dict(files.consulted), context))
    found = known.inventory
    reported = {each.span.path for each in inventory.unreadable}
    unreadable = [
        replace(each, named=each.span.path in files.project.named_files)
        for each in found.unreadable
        if each.span.path not in reported
    ]
    return replace(
        inventory,
        context=found.context,
        servers=found.servers,
        unreadable=tuple(sorted([*inventory.unreadable, *unreadable], key=lambda each: each.span)),
        commented=tuple(dict.fromkeys([*inventory.commented, *found.commented])),
    )
