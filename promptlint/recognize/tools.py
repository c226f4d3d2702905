"""Tools that are written out as data, in each provider's shape."""

import re
from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from promptlint.model import Json, Text, Tool, pointer
from promptlint.providers.shapes import RAW_SCHEMA_KEYS, KeyPath, tool_layout
from promptlint.recognize.collector import Collector
from promptlint.values.export import Timer, split_texts, to_text
from promptlint.values.types import (
    ABSENT,
    Call,
    Const,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    concat,
    constant,
    field,
    fields_of,
    is_none,
    known,
    location_of,
    truth,
    wording,
)

_NAME = re.compile(r"[\w./:-]+(?: [\w-]+){0,5}")


def tool_name(value: Value) -> str | None:
    name = constant(known(value))
    return name if name and _NAME.fullmatch(name) else None


def as_tool(value: Value, collector: Collector, is_listed: bool = False) -> Tool | None:
    """`is_listed`: it stands where only tools do, so less has to show that it is one."""
    outer = fields_of(value)
    if outer is None:
        return None
    layout = tool_layout(partial(_keys_at, outer))
    wrapper, schema_key = layout.wrapper, layout.schema_key
    fields = fields_of(outer.get(wrapper)) if wrapper else outer
    if fields is None or "name" not in fields.entries:
        return None
    is_typed = constant(outer.get("type")) == "function" and bool(
        "description" in fields.entries or (wrapper and schema_key)
    )
    if not (schema_key or is_typed or (is_listed and "description" in fields.entries)):
        return None
    name = tool_name(fields.get("name"))
    if name is None:
        # In a helper that builds definitions, the callers have the names.
        if schema_key and isinstance(given := fields.get("name"), Unknown) and given.parameter:
            collector.tracker.follow_unknowns(concat([given, fields.get("description")]), None)
        return None
    schema = fields.get(schema_key) if schema_key else ABSENT
    schema = field(schema, layout.schema_wrapper) if layout.schema_wrapper else schema
    description = fields.get("description")
    if not (is_typed or is_listed or _looks_like_one(schema_key or "", known(schema), description)):
        return None
    shape = layout.shape("function" if is_typed else None)
    span = (outer if outer.location.span.contains(fields.location.span) else fields).location.span
    name_span = fields.entries["name"].location.span
    name_place = location_of(fields.get("name"))
    if name_place and not span.contains(name_place.span) and (around := name_place.definition_around):
        # A helper or a format converter only passes on a definition that is written elsewhere.
        span, name_span = around.span, name_place.span
    tool = with_schema(
        Tool(
            name=name,
            description=text_of(description, collector.hooks.timing_of),
            input_schema={},
            span=span,
            name_span=name_span,
            provider=shape.provider if shape else None,
            served=layout.is_mcp,
            raw_schema=schema_key in RAW_SCHEMA_KEYS,
            strict=truth(strict) if isinstance(strict := fields.get("strict"), Const) and not is_none(strict) else None,
            deferred=bool(truth(fields.get("defer_loading")) or truth(outer.get("defer_loading"))),
        ),
        schema,
        collector,
    )
    output = collector.hooks.exporter().convert(field(fields, "outputSchema", "output_schema"))
    return replace(tool, output_schema=split_texts(output, {})) if isinstance(output, dict) else tool


def _keys_at(fields: Map | None, path: KeyPath) -> Collection[str]:
    for key in path:
        fields = None if fields is None else fields_of(fields.get(key))
    return () if fields is None else fields.entries.keys()


def _looks_like_one(schema_key: str, schema: Value, description: Value) -> bool:
    """API descriptions and plug-in manifests have a name, a description and parameters too."""
    has_words = " " in wording(description).replace("{}", "").strip()
    if not isinstance(schema, Map):
        return has_words and (isinstance(schema, Call) or schema_key != "parameters")
    is_schema = isinstance(known(schema.get("type")), Str) or "properties" in schema.entries
    if schema_key != "parameters":
        return is_schema or has_words
    return description is not ABSENT and (is_schema or (has_words and is_property_map(schema)))


def is_property_map(schema: Map) -> bool:
    """Home-made formats often give only `{name: {"type": …}}`."""
    is_schema = isinstance(known(schema.get("type")), Str) or "properties" in schema.entries
    values = [entry.value() for entry in schema.entries.values()]
    return not is_schema and bool(values) and all(field(value, "type", "description") is not ABSENT for value in values)


def text_of(description: Value, timer: Timer | None = None) -> Text:
    return Text() if is_none(description) else to_text(description, timer=timer)


def with_schema(tool: Tool, written: Value, collector: Collector) -> Tool:
    """The tool with a schema that is written out as data."""
    if is_none(written):
        return tool
    exporter = collector.hooks.exporter()
    plain = known(written)
    is_bare = isinstance(plain, Map) and is_property_map(plain)
    schema: Json = exporter.convert(written, "/properties" if is_bare else "")
    if not isinstance(schema, dict):
        return replace(tool, partial=True)
    texts: dict[str, Text] = {}
    schema = split_texts({"type": "object", "properties": schema} if is_bare else schema, texts)
    places = {} if is_bare else exporter.spans()
    return replace(
        tool,
        input_schema=schema,
        texts=texts,
        places=places,
        partial=exporter.is_partial,
        estimated=tool.estimated or is_bare,
    )


def with_parameter_list(tool: Tool, listed: Seq, collector: Collector) -> Tool:
    """Home-made formats often list `{"name": …, "type": …, "description": …}`, or objects with those keywords."""
    exporter = collector.hooks.exporter()
    properties: dict[str, Json] = {}
    required = []
    for item in listed.items:
        fields = fields_of(item.value)
        name = constant(fields.get("name")) if fields else None
        if not (fields and name) or item.optional:
            exporter.is_partial = True
            continue
        kept = {key: entry for key, entry in fields.entries.items() if key in ("type", "description", "enum", "items")}
        properties[name] = exporter.convert(Map(kept, fields.location), pointer("properties", name))
        required += [name] if truth(fields.get("required")) else []
    texts: dict[str, Text] = {}
    schema = split_texts({"type": "object", "properties": properties, "required": required}, texts)
    return replace(tool, input_schema=schema, texts=texts, partial=exporter.is_partial, estimated=True)
