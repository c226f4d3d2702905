"""What tuple unpacking binds, and what methods such as `append` and `update` make of a list or dict."""

import libcst as cst

from promptlint.languages.python.syntax import dotted_name
from promptlint.values.containers import item_at, key_of, updated
from promptlint.values.types import (
    Call,
    Choice,
    Const,
    Item,
    Location,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    items_of,
    known,
    map_options,
)


def unpack(target: cst.CSTNode, value: Value, location: Location) -> dict[str, Value]:
    """The variables and attributes that an assignment or loop target binds."""
    if isinstance(target, cst.Name | cst.Attribute):
        return {dotted_name(target): value}
    if not isinstance(target, cst.Tuple | cst.List):
        return {}
    names: dict[str, Value] = {}
    is_plain = all(isinstance(element, cst.Element) for element in target.elements)
    for position, element in enumerate(target.elements):
        part = item_at(value, Const(position), location) if is_plain else Unknown(location)
        names |= unpack(element.value, part, location)
    return names


def mutate(value: Value, call: Call) -> Value:
    """The list or dict after one of its methods has changed it."""
    if isinstance(value, Choice):
        return map_options(value, lambda option: mutate(option, call))
    location = call.arguments[-1].location if call.arguments else call.location
    if call.name in ("append", "add", "insert", "extend") and not isinstance(value, Map | Str):
        old = value if isinstance(value, Seq) else Seq(items_of(value, location), getattr(value, "location", location))
        last = call.argument(len(call.arguments) - 1) if call.arguments else Unknown(location)
        new = items_of(last, location) if call.name == "extend" else (Item(last, location),)
        at_start = call.name == "insert" and key_of(call.argument(0)) == "0"
        return Seq((*new, *old.items) if at_start else (*old.items, *new), old.location, old.unordered)
    if isinstance(value, Seq):
        if call.name == "sort":
            return Seq(value.items, value.location)
        kept = () if call.name == "clear" else tuple(item._replace(optional=True) for item in value.items)
        return Seq(kept, value.location, value.unordered)
    if call.name == "update":
        target = value if isinstance(value, Map) else Map({}, getattr(value, "location", location), (value,))
        return updated(updated(target, call.argument(0)), call.keywords)
    if not isinstance(value, Map):
        return value
    key = key_of(known(call.argument(0))) if call.arguments else None
    if call.name == "setdefault" and key is not None and len(call.arguments) == 2:
        return Map({key: call.arguments[1]} | value.entries, value.location, value.rest)
    if call.name == "pop" and key is not None:
        return Map({name: entry for name, entry in value.entries.items() if name != key}, value.location, value.rest)
    return Map({}, value.location, (Unknown(location),))
