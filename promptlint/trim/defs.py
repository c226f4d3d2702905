"""Trims of `$defs`: dropping, inlining and sharing."""

import json
from collections import Counter

from msgspec.structs import replace

from promptlint.model import Json
from promptlint.trim.definition import (
    DEFINITIONS,
    Schema,
    Site,
    ToolDefinition,
    TrimOptions,
    is_movable,
    rebuilt,
    references,
    subschemas,
    without,
)
from promptlint.trim.unions import merged_into

# In characters of JSON. Below these, a reference costs the reader more than it saves.
SHORTEST_SHARED = 150
LEAST_SAVED_BY_SHARING = 150


def unused_definitions(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    defined = _defined(draft.schema)
    if not defined or not is_movable(draft.schema):
        return draft
    used: set[str] = set()
    pending = list(references(without(draft.schema, *DEFINITIONS)))
    while pending:
        if (reference := pending.pop()) not in used:
            used.add(reference)
            pending += references(defined[reference])
    return replace(draft, schema=_without_definitions(draft.schema, defined.keys() - used))


def single_use_definitions(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    defined = _defined(draft.schema)
    if not defined or not is_movable(draft.schema):
        return draft
    uses = Counter(references(draft.schema))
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

    schema = rebuilt(draft.schema, change)
    return replace(draft, schema=_without_definitions(schema, inlined))


def repeated_subschemas(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    """Only Claude is billed for a schema as it is written: the others expand each reference."""
    if audience.provider != "anthropic" or audience.strict:
        return draft
    named = [
        (name, json.dumps(child, sort_keys=True))
        for node in subschemas(draft.schema)
        if isinstance(node.get("properties"), dict)
        for name, child in node["properties"].items()
        if isinstance(child, dict) and name.isidentifier() and name.isascii()
    ]
    uses = Counter(text for _, text in named if len(text) >= SHORTEST_SHARED)
    text = max(uses, key=lambda text: (uses[text] - 1) * len(text), default="")
    name = next((name for name, each in named if each == text), "")
    group = "definitions" if "definitions" in draft.schema else "$defs"
    reference, existing = {"$ref": f"#/{group}/{name}"}, draft.schema.get(group, {})
    saved = (uses[text] - 1) * len(text) - (uses[text] + 1) * len(json.dumps(reference))
    if saved < LEAST_SAVED_BY_SHARING or not isinstance(existing, dict) or name in existing:
        return draft
    if not is_movable(draft.schema):
        return draft
    shared: Schema = {}

    def change(node: Schema, site: Site) -> Schema:
        if site.keyword != "properties" or json.dumps(node, sort_keys=True) != text:
            return node
        shared.setdefault(name, node)
        return dict(reference)

    schema = rebuilt(draft.schema, change)
    return replace(draft, schema=schema | {group: schema.get(group, {}) | shared})


def _defined(schema: Schema) -> dict[str, Json]:
    groups = [group for group in DEFINITIONS if isinstance(schema.get(group), dict)]
    return {f"#/{group}/{name}": child for group in groups for name, child in schema[group].items()}


def _without_definitions(schema: Schema, dropped: set[str]) -> Schema:
    for group in DEFINITIONS:
        if dropped and isinstance(schema.get(group), dict):
            kept = {name: child for name, child in schema[group].items() if f"#/{group}/{name}" not in dropped}
            schema = schema | {group: kept} if kept else without(schema, group)
    return schema
