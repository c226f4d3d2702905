"""Evaluates strings, numbers, lists, dicts and comprehensions."""

from collections.abc import Callable, Iterator
from typing import Any

import libcst as cst

from promptlint.languages.python.assignments import unpack
from promptlint.languages.python.frames import Frame
from promptlint.languages.python.recasing import letters_of
from promptlint.languages.python.syntax import string_value
from promptlint.languages.python.written_values import as_shown
from promptlint.values.containers import key_of, one_of, updated
from promptlint.values.strings import as_text
from promptlint.values.types import (
    Call,
    Const,
    Item,
    Literal,
    Map,
    Seq,
    Unknown,
    Value,
    concat,
    items_of,
    literal,
    truth,
)

# Keys that say less about a text than the name of what holds it.
_PLAIN_KEYS = ("content", "text")


def _string(node: cst.SimpleString, frame: Frame) -> Value:
    # libcst's `prefix`, `quote` and `raw_value` each go through the text again.
    body = node.value.lstrip("bBrRuU")
    prefix, quote = node.value[: -len(body)].lower(), body[:3] if body[:3] in ('"""', "'''") else body[0]
    if "b" in prefix:
        return frame.unknown(node)
    return literal(string_value(prefix, quote, body[len(quote) : -len(quote)]), frame.location(node), frame.origin)


def _adjacent_strings(node: cst.BaseExpression, frame: Frame) -> Value:
    parts = []
    while isinstance(node, cst.ConcatenatedString):
        parts.append(frame.evaluate(node.left))
        node = node.right
    return concat([*parts, frame.evaluate(node)])


def _formatted_string(node: cst.FormattedString, frame: Frame) -> Value:
    location = frame.location(node)
    parts: list[Value] = []
    for part in node.parts:
        if isinstance(part, cst.FormattedStringText):
            body = part.value.replace("{{", "{").replace("}}", "}")
            parts.append(Literal(string_value(node.prefix, node.quote, body), location, frame.origin))
        elif isinstance(part, cst.FormattedStringExpression):
            value = frame.evaluate(part.expression)
            is_changed = part.format_spec or part.equal or part.conversion not in (None, "s")
            if is_changed:
                value = frame.unknown(part.expression)
            elif isinstance(value, Map | Seq | Call):
                value = as_shown(value, frame.location(part.expression), frame)
            parts.append(as_text(value, location, frame.origin))
    return concat(parts)


def _number(node: cst.Integer | cst.Float, frame: Frame) -> Value:
    # What JSON cannot carry is of no use in a schema.
    number = node.evaluated_value if len(node.value) < 40 else float("inf")
    return Const(number) if abs(number) < 2**63 else frame.unknown(node)


def _sequence(node: cst.List | cst.Tuple | cst.Set, frame: Frame) -> Value:
    items: list[Item] = []
    for element in node.elements:
        location = frame.location(element.value)
        # The strings of a list are lines of one text; those of a pair, like a role and its message, are not.
        inner = frame.naming(element) if isinstance(node, cst.Tuple) and len(node.elements) == 2 else frame
        value = inner.evaluate(element.value)
        items += items_of(value, location) if isinstance(element, cst.StarredElement) else [Item(value, location)]
    location = frame.location(node)
    return Seq(tuple(items), location, location if isinstance(node, cst.Set) else None)


def _dict(node: cst.Dict, frame: Frame) -> Value:
    result = Map({}, frame.location(node))
    for element in node.elements:
        if not isinstance(element, cst.DictElement):
            result = updated(result, frame.evaluate(element.value))
        elif (key := key_of(frame.evaluate(element.key))) is None:
            result.rest += (frame.unknown(element.key),)
        else:
            result.entries[key] = frame.naming(element, "" if key in _PLAIN_KEYS else key).entry(element.value)
    return result


def _turns(clause: cst.CompFor, source: Value, frame: Frame, shape: Item) -> Iterator[tuple[Frame, Item]]:
    """A frame for each turn of a comprehension, and an item that says whether the turn is optional or repeated."""
    for item in items_of(letters_of(source, frame, shape.location), shape.location):
        inner = frame.with_locals(unpack(clause.target, one_of(item), item.location))
        passes = [None if item.spread else truth(inner.evaluate(condition.test)) for condition in clause.ifs]
        if False in passes:
            continue
        is_optional = shape.optional or item.optional or None in passes
        turn = Item(item.value, item.location, is_optional, shape.spread or item.spread)
        if nested := clause.inner_for_in:
            yield from _turns(nested, inner.evaluate(nested.iter), inner, turn)
        else:
            yield inner, turn


def _comprehension(node: cst.ListComp | cst.SetComp | cst.GeneratorExp, frame: Frame) -> Value:
    location, source = frame.location(node), frame.evaluate(node.for_in.iter)
    turns = _turns(node.for_in, source, frame, Item(Unknown(location), location))
    items = tuple(shape._replace(value=inner.evaluate(node.elt)) for inner, shape in turns)
    unordered = source.unordered if isinstance(source, Seq) else None
    return Seq(items, location, location if isinstance(node, cst.SetComp) else unordered)


def _dict_comprehension(node: cst.DictComp, frame: Frame) -> Value:
    location = frame.location(node)
    result = Map({}, location)
    for inner, shape in _turns(node.for_in, frame.evaluate(node.for_in.iter), frame, Item(Unknown(location), location)):
        key = key_of(inner.evaluate(node.key))
        if key is None or shape.spread or shape.optional:
            result.rest = (Unknown(location),)
        if key is not None and not shape.spread:
            result.entries[key] = inner.entry(node.value)
    return result


LITERALS: dict[type, Callable[[Any, Frame], Value]] = {
    cst.SimpleString: _string,
    cst.ConcatenatedString: _adjacent_strings,
    cst.FormattedString: _formatted_string,
    cst.Dict: _dict,
    cst.DictComp: _dict_comprehension,
    cst.Ellipsis: lambda node, frame: Unknown(frame.location(node), "builtins.Ellipsis"),
    **dict.fromkeys((cst.Integer, cst.Float), _number),
    **dict.fromkeys((cst.List, cst.Tuple, cst.Set), _sequence),
    **dict.fromkeys((cst.ListComp, cst.SetComp, cst.GeneratorExp), _comprehension),
}
