"""Finds the arguments that a framework's entry names in a call."""

from collections.abc import Iterator, Mapping
from functools import partial

from promptlint.recognize.framework import Arguments
from promptlint.text.strings import camel_case
from promptlint.values.types import (
    ABSENT,
    Call,
    Entry,
    Location,
    Map,
    Serialized,
    Unknown,
    Value,
    field,
    fields_of,
    is_none,
    map_options,
)


def lookup(call: Call, where: str | int) -> Value:
    if isinstance(where, int):
        return call.argument(where)
    if where == "()":
        return call.callee()
    if where == "self":
        return map_options(call.callee(), lambda callee: (isinstance(callee, Unknown) and callee.owner) or ABSENT)
    if where == "self*":
        return map_options(call.callee(), _first_owner)
    first, *rest = where.split(".")
    value = call.argument(int(first)) if first.isdecimal() else call.argument(first, camel_case(first))
    for step in rest:
        value = map_options(value, partial(_step, key=step))
    return value


def _first_owner(value: Value) -> Value:
    return map_options(value.owner, _first_owner) if isinstance(value, Unknown) and value.owner else value


def _step(value: Value, key: str) -> Value:
    if isinstance(value, Serialized) and value.call:
        value = value.call
    if isinstance(value, Call) and value.name == "dumps":
        value = value.argument(0)
    return value if isinstance(value, Unknown) else field(value, key, camel_case(key))


def given(call: Call, arguments: Arguments) -> Iterator[tuple[str | int, Value]]:
    return ((where, value) for where in arguments if not is_none(value := lookup(call, where)))


def first_given(call: Call, arguments: Arguments) -> Value:
    return next((value for _, value in given(call, arguments)), ABSENT)


def with_keywords(call: Call, entries: Mapping[str, Entry]) -> Call:
    keywords = Map({**call.keywords.entries, **entries}, call.keywords.location, call.keywords.rest)
    return Call(call.name, call.callee, call.arguments, keywords, call.location)


def written(location: Location) -> str:
    """The code there, on one line, to name something that could not be read."""
    return " ".join(location.text[:200].split())


def place_of(call: Call, where: str | int) -> Location:
    """Where an argument is written, as far along its path as can be seen, or else the call."""
    if isinstance(where, int):
        return call.arguments[where].location if where < len(call.arguments) else call.location
    first = where.partition(".")[0]
    if first.isdecimal():
        return place_of(call, int(first))
    entry = call.keywords.entries.get(first)
    for step in where.split(".")[1:]:
        holder = entry.value() if entry else ABSENT
        holder = holder.call if isinstance(holder, Serialized) and holder.call else holder
        fields = fields_of(holder.argument(0) if isinstance(holder, Call) and holder.name == "dumps" else holder)
        entry = (fields and fields.entries.get(step)) or entry
    return entry.location if entry else call.location
