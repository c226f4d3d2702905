"""The schema that a request holds its answer to."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from promptlint.model import Additions, OutputSchema, Text, ToolChoice, Unresolved
from promptlint.recognize.arguments import given, place_of, written
from promptlint.recognize.collector import Collector
from promptlint.recognize.conventions import OutputStyle
from promptlint.recognize.framework import Sink
from promptlint.recognize.schema_steps import Step
from promptlint.schema.walk import Schema
from promptlint.values.export import split_texts
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    Call,
    Location,
    Map,
    Str,
    Unknown,
    Value,
    constant,
    field,
    is_none,
    known,
    location_of,
)

_WRAPPER_KEYS = ("json_schema", "schema")
_FORMATS_WITHOUT_SCHEMA = ("json_object", "text")


class Output(NamedTuple):
    schema: OutputSchema | None = None
    choice: ToolChoice | None = None
    additions: Additions = Additions()
    unresolved: tuple[Unresolved, ...] = ()


class TypeSchema(NamedTuple):
    name: str
    schema: Schema
    is_partial: bool


SchemaOfType = Callable[[Value, tuple[Step, ...]], TypeSchema | None]


def read_output(
    call: Call, sink: Sink, model: str | None, collector: Collector, schema_of: SchemaOfType, may_trace: bool
) -> Output:
    where, value = next(given(call, sink.output), (0, ABSENT))
    if value is ABSENT:
        return Output()
    collector.tracker.follow_unknowns(value, None)
    value, place = _settled(value) if may_trace else known(value), place_of(call, where)
    style = next((style for style in sink.output_styles if _fits(style, call, value, model)), OutputStyle())
    if isinstance(value, Call) and style.when_inside:
        value = _settled(value.argument(0, "schema", "type_", "outputs", "output_type"))
    if style.sent_as == "nothing" or _is_plain_text(value):
        return Output()
    found = schema_of(value, style.finish) or _written_out(value, collector)
    unread = (Unresolved("output_schema", written(place), place.span),)
    if found is None:
        return Output(unresolved=unread)
    schema = dict(found.schema)
    output = OutputSchema(
        name=style.name or found.name,
        description=str(schema.pop("description", "")) if style.sent_as == "tool" else "",
        schema=schema,
        span=(location_of(value) or place).span,
        sent_as=style.sent_as,
        partial=found.is_partial,
    )
    choice = ToolChoice(style.choice, (output.name,) if style.choice == "named" else ())
    return Output(
        output,
        choice if style.choice != "auto" else None,
        Additions(user_tokens=style.tokens, texts=_restated(style, value, place, schema_of)),
        unread if found.is_partial else (),
    )


def _settled(value: Value) -> Value:
    value = known(value)
    return known(traced(value)) if isinstance(value, Unknown) and not value.dotted else value


def _fits(style: OutputStyle, call: Call, value: Value, model: str | None) -> bool:
    if style.when_given and constant(known(call.argument(style.when_given[0]))) != style.when_given[1]:
        return False
    if style.when_keyword and style.when_keyword not in call.keywords.entries:
        return False
    if style.when_inside and not (isinstance(value, Call) and value.name == style.when_inside):
        return False
    return re.search(style.when_model, model or "") is not None


def _is_plain_text(value: Value) -> bool:
    """`str`, or a JSON mode with no schema."""
    if isinstance(value, Unknown):
        return value.dotted == "builtins.str"
    is_mode = constant(field(value, "type")) in _FORMATS_WITHOUT_SCHEMA and field(value, *_WRAPPER_KEYS) is ABSENT
    return is_mode or is_none(value) or isinstance(value, Str)


def _written_out(value: Value, collector: Collector) -> TypeSchema | None:
    """A JSON Schema, bare or inside an API's response format."""
    name = None
    for key in _WRAPPER_KEYS:
        name = name or constant(field(value, "name"))
        if (inner := field(value, key)) is not ABSENT:
            value = _settled(inner)
    if not isinstance(value, Map | Call):
        return None
    export = collector.hooks.exporter()
    schema = split_texts(export.convert(value), {})
    if not isinstance(schema, dict) or not schema:
        return None
    return TypeSchema(name or str(schema.get("title", "")), schema, export.is_partial)


def _restated(style: OutputStyle, value: Value, place: Location, schema_of: SchemaOfType) -> tuple[Text, ...]:
    found = None if style.restated is None else schema_of(value, style.restated)
    return (Text.of(json.dumps(found.schema, indent=2), place.span),) if found else ()
