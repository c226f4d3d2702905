"""Trims of `$defs`: dropping, inlining and sharing."""

import json
from collections import Counter

from msgspec.structs import replace

from promptlint.schema.references import definitions, is_movable, reachable, references
from promptlint.schema.walk import (
    DEFINITIONS,
    Schema,
    Site,
    subschemas,
    transform,
    without,
)
from promptlint.trim.definition import ToolDefinition, TrimOptions
from promptlint.trim.unions import merged_into

# In characters of JSON. Below these, a reference costs the reader more than it saves.
SHORTEST_SHARED = 150
LEAST_SAVED_BY_SHARING = 150


def unused_definitions(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    defined = definitions(tool.schema)
    if not defined or not is_movable(tool.schema):
        return tool
    used = reachable(without(tool.schema, *DEFINITIONS), defined)
    return replace(tool, schema=_without_definitions(tool.schema, defined.keys() - used))


def single_use_definitions(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    defined = definitions(tool.schema)
    if not defined or not is_movable(tool.schema):
        return tool
    uses = Counter(references(tool.schema))
    # Innermost first, so that what is inlined is never itself being changed. The outer ones follow in later passes.
    single = {reference for reference, number in uses.items() if number == 1 and isinstance(defined[reference], dict)}
    ready = {reference for reference in single if single.isdisjoint(references(defined[reference]))}
    inlined = set()

    def change(node: Schema, site: Site) -> Schema:
        reference = node.get("$ref")
        if (
            isinstance(reference, str)
            and reference in ready
            and (merged := merged_into(node, "$ref", defined[reference]))
        ):
            inlined.add(reference)
            return merged
        return node

    schema = transform(tool.schema, change)
    return replace(tool, schema=_without_definitions(schema, inlined))


def repeated_subschemas(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Shares repeated subschemas through `$defs`, which saves nothing where each reference is expanded."""
    if not options.schemas.billed_as_written or options.strict or options.served:
        return tool
    text, names = heaviest_repeat(tool.schema)
    name = names[0] if names else ""
    group = "definitions" if "definitions" in tool.schema else "$defs"
    reference, existing = {"$ref": f"#/{group}/{name}"}, tool.schema.get(group, {})
    saved = (len(names) - 1) * len(text) - (len(names) + 1) * len(json.dumps(reference))
    if saved < LEAST_SAVED_BY_SHARING or not isinstance(existing, dict) or name in existing:
        return tool
    if not is_movable(tool.schema):
        return tool
    shared: Schema = {}

    def change(node: Schema, site: Site) -> Schema:
        if site.keyword != "properties" or json.dumps(node, sort_keys=True) != text:
            return node
        shared.setdefault(name, node)
        return dict(reference)

    schema = transform(tool.schema, change)
    return replace(tool, schema=schema | {group: schema.get(group, {}) | shared})


def heaviest_repeat(schema: Schema) -> tuple[str, list[str]]:
    """The JSON of the property whose copies take the most room, and the name of each copy."""
    names: dict[str, list[str]] = {}
    for node in subschemas(schema):
        for name, child in node["properties"].items() if isinstance(node.get("properties"), dict) else ():
            if isinstance(child, dict) and name.isidentifier() and name.isascii():
                names.setdefault(json.dumps(child, sort_keys=True), []).append(name)
    repeats = [(text, copies) for text, copies in names.items() if copies[1:] and len(text) >= SHORTEST_SHARED]
    return max(repeats, key=lambda repeat: (len(repeat[1]) - 1) * len(repeat[0]), default=("", []))


def _without_definitions(schema: Schema, dropped: set[str]) -> Schema:
    for group in DEFINITIONS:
        if dropped and isinstance(schema.get(group), dict):
            kept = {name: child for name, child in schema[group].items() if f"#/{group}/{name}" not in dropped}
            schema = schema | {group: kept} if kept else without(schema, group)
    return schema
