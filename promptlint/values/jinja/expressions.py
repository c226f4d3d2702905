"""What a Jinja expression is, as far as the template and its arguments say."""

from collections import ChainMap
from collections.abc import Callable
from typing import NamedTuple

from jinja2 import nodes

from promptlint.values import strings
from promptlint.values.containers import item_at, key_of
from promptlint.values.jinja.parse import Template
from promptlint.values.types import (
    ABSENT,
    EMPTY,
    Call,
    Const,
    Entry,
    Item,
    Literal,
    Location,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    is_none,
    items_of,
    literal,
    map_options,
    options,
    ready,
    truth,
)

# These add to a text or reflow it, but keep its words.
_WORD_KEEPING_FILTERS = ("indent", "wordwrap", "center", "e", "escape", "forceescape", "tojson")


class Macro(Value, eq=False):
    """A macro, `super` or `caller`."""

    call: Callable[[list[Value], dict[str, Value]], Value]
    location: Location


class Scope(NamedTuple):
    template: Template
    names: ChainMap[str, Value]
    """What the template has set, innermost first."""
    fill: strings.Fill
    """What the program passes."""

    def inner(self, names: dict[str, Value]) -> "Scope":
        return self._replace(names=self.names.new_child(names))

    def hole(self, text: str) -> Unknown:
        return Unknown(strings.Placeholder(text, self.template.first.location))

    def text(self, value: Value) -> Value:
        return strings.as_text(value, self.template.first.location, self.template.first.origin)


def evaluate(node: nodes.Node, scope: Scope, unknown: Unknown) -> Value:
    """`unknown` is the result for whatever cannot be worked out."""

    def value_of(child: nodes.Node) -> Value:
        return evaluate(child, scope, unknown)

    location = unknown.location
    match node:
        case nodes.Const(value=str(text)):
            return literal(text, scope.template.first.location, scope.template.first.origin)
        case nodes.Const():
            return Const(node.value)
        case nodes.Name():
            value = scope.names.get(node.name) or scope.fill(node.name) or unknown
            is_container = any(isinstance(option, Seq | Map) for option in options(value))
            is_lost = isinstance(value, Unknown) and isinstance(value.location, strings.Placeholder)
            return unknown if is_lost or (is_container and node.name in scope.template.mutated) else value
        case nodes.List() | nodes.Tuple():
            return Seq(tuple(Item(value_of(item), location) for item in node.items), location)
        case nodes.Dict():
            entries = {key_of(value_of(pair.key)): Entry(ready(value_of(pair.value)), location) for pair in node.items}
            named = {key: entry for key, entry in entries.items() if key is not None}
            return Map(named, location) if len(named) == len(entries) else unknown
        case nodes.Getattr():
            return _member(value_of(node.node), literal(node.attr, location, scope.template.first.origin), unknown)
        case nodes.Getitem():
            return _member(value_of(node.node), value_of(node.arg), unknown)
        case nodes.Concat():
            return concat(scope.text(value_of(part)) for part in node.nodes)
        case nodes.Add():
            left, right = value_of(node.left), value_of(node.right)
            return concat((left, right)) if isinstance(left, Str) or isinstance(right, Str) else unknown
        case nodes.CondExpr():
            holds = truth(value_of(node.test))
            if holds:
                return value_of(node.expr1)
            otherwise = value_of(node.expr2) if node.expr2 else EMPTY
            return otherwise if holds is False else choice((value_of(node.expr1), otherwise))
        case nodes.And() | nodes.Or():
            left = value_of(node.left)
            if (holds := truth(left)) is None:
                return choice((left, value_of(node.right)))
            return left if holds == isinstance(node, nodes.Or) else value_of(node.right)
        case nodes.Not():
            holds = truth(value_of(node.node))
            return unknown if holds is None else Const(not holds)
        case nodes.Compare(ops=[operand]):
            holds = _compare(value_of(node.expr), operand.op, value_of(operand.expr))
            return unknown if holds is None else Const(holds)
        case nodes.Test(name="defined" | "undefined" | "none"):
            tested = value_of(node.node)
            if not isinstance(tested, Const | Str | Seq | Map):
                return unknown
            return Const(is_none(tested) if node.name == "none" else node.name == "defined")
        case nodes.Filter(node=nodes.Expr() as filtered):
            return apply_filter(node, value_of(filtered), scope, unknown)
        case nodes.Call():
            return call(node, scope, unknown)
    return unknown


def call(node: nodes.Call, scope: Scope, unknown: Unknown, caller: Macro | None = None) -> Value:
    if isinstance(node.node, nodes.Getattr) and node.node.attr in ("items", "keys", "values"):
        return _view(evaluate(node.node.node, scope, unknown), node.node.attr) or unknown
    macro = evaluate(node.node, scope, unknown)
    if not isinstance(macro, Macro) or node.dyn_args or node.dyn_kwargs:
        return unknown
    keywords = {keyword.key: evaluate(keyword.value, scope, unknown) for keyword in node.kwargs}
    if caller:
        keywords["caller"] = caller
    return macro.call([evaluate(argument, scope, unknown) for argument in node.args], keywords)


def apply_filter(node: nodes.Filter, value: Value, scope: Scope, unknown: Unknown) -> Value:
    name, arguments = node.name, [evaluate(argument, scope, unknown) for argument in node.args]

    def apply(option: Value) -> Value:
        if name == "safe":
            return option
        if name in ("default", "d") and len(arguments) == 1 and not node.kwargs:
            return option if isinstance(option, Const | Str | Seq | Map) else choice((arguments[0], option))
        if isinstance(option, Unknown | Call):
            # It stays the same hole, so that where it comes from is still known.
            return option
        if isinstance(option, Seq) and name == "join" and len(arguments) < 2 and not node.kwargs:
            items = [item._replace(value=scope.text(item.value)) for item in option.items]
            return strings.join(arguments[0] if arguments else EMPTY, items)
        if isinstance(option, Seq) and name in ("length", "count") and option.is_exact:
            return Const(len(option.items))
        if isinstance(option, Str) and name == "trim" and not arguments and not node.kwargs:
            return strings.shrink(option, str.strip)
        if isinstance(option, Str) and name in ("upper", "lower"):
            return strings.rewrite(
                option, lambda part: [Literal(getattr(part.text, name)(), part.location, part.origin)]
            )
        if isinstance(option, Str) and name in _WORD_KEEPING_FILTERS:
            return concat((option, unknown))
        return unknown

    return map_options(value, apply)


def _member(owner: Value, key: Value, unknown: Unknown) -> Value:
    is_position = isinstance(owner, Seq) and isinstance(key, Const)
    if not (is_position or (isinstance(owner, Map) and key_of(key) is not None)):
        return unknown
    return map_options(item_at(owner, key, unknown.location), lambda option: unknown if option is ABSENT else option)


def _view(owner: Value, method: str) -> Seq | None:
    if not isinstance(owner, Map) or owner.rest:
        return None
    items = []
    for key in items_of(owner, owner.location):
        value = Item(owner.get(constant(key.value) or ""), key.location)
        if ABSENT in options(value.value):
            return None
        items.append(
            {"keys": key, "values": value, "items": Item(Seq((key, value), key.location), key.location)}[method]
        )
    return Seq(tuple(items), owner.location)


def _compare(left: Value, operator: str, right: Value) -> bool | None:
    if operator in ("in", "notin") and isinstance(right, Seq) and right.is_exact:
        matches = [_compare(left, "eq", item.value) for item in right.items]
        return None if None in matches else any(matches) == (operator == "in")
    if operator not in ("eq", "ne") or key_of(left) is None or key_of(right) is None:
        return None
    first, second = (side.value if isinstance(side, Const) else constant(side) for side in (left, right))
    return (first == second) == (operator == "eq")
