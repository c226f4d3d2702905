"""Evaluates arithmetic on text, conditions and comparisons."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import libcst as cst

from promptlint.languages.python.file_reading import join_path
from promptlint.languages.python.frames import Frame
from promptlint.languages.python.syntax import walk
from promptlint.languages.python.usual_path import holds_by_default
from promptlint.values import strings
from promptlint.values.containers import add, key_of, updated
from promptlint.values.types import (
    MAX_TEXT_LENGTH,
    Call,
    Choice,
    Const,
    Item,
    Location,
    Map,
    Seq,
    Str,
    TooLargeError,
    Unknown,
    Value,
    choice,
    constant,
    is_none,
    items_of,
    known,
    literal,
    options,
    ready,
    truth,
)

_PERCENT = re.compile(r"%(?:\((\w+)\))?([-+ #0]*+\d*(?:\.\d+)?[sdifrxg%])")


def _binary(node: cst.BinaryOperation, frame: Frame) -> Value:
    # A long sum leans left, and would otherwise cost a level of recursion for each term.
    chain = [node]
    while isinstance(chain[-1].left, cst.BinaryOperation):
        chain.append(chain[-1].left)
    value = frame.evaluate(chain[-1].left)
    for step in reversed(chain):
        value = _apply(step.operator, value, frame.evaluate(step.right), frame, frame.location(step))
    return value


def _apply(operator: cst.BaseBinaryOp, left: Value, right: Value, frame: Frame, location: Location) -> Value:
    if isinstance(operator, cst.Add):
        return add(left, right, location)
    if isinstance(operator, cst.Modulo) and isinstance(left, Str | Choice):
        return _format_percent(left, right)
    if isinstance(operator, cst.Divide) and isinstance(known(right), Str | Choice):
        return join_path([left, right], frame, location)
    if isinstance(operator, cst.Multiply):
        return _repeated(left, right, frame, location) or _repeated(right, left, frame, location) or Unknown(location)
    if isinstance(operator, cst.BitOr):
        if isinstance(left, Map) or isinstance(right, Map):
            return updated(updated(Map({}, location), left), right)
        return Unknown(
            location, "typing.Union", index=ready(Seq((Item(left, location), Item(right, location)), location))
        )
    return Unknown(location)


def _format_percent(template: Value, arguments: Value) -> Value:
    positions = itertools.count()

    def value_for(match: re.Match[str]) -> Value | str | None:
        if match[2] == "%":
            return "%"
        value = _percent_argument(arguments, match[1] or str(next(positions)))
        return value if match[2] == "s" or isinstance(value, Unknown | Call) else None

    return strings.substitute(template, _PERCENT, value_for)


def _percent_argument(arguments: Value, name: str) -> Value | None:
    if isinstance(arguments, Map):
        return arguments.get(name) if name in arguments.entries else None
    if isinstance(arguments, Seq):
        position = int(name) if name.isdecimal() and arguments.is_exact else len(arguments.items)
        return arguments.items[position].value if position < len(arguments.items) else None
    return arguments if name == "0" else None


def _repeated(value: Value, times: Value, frame: Frame, location: Location) -> Value | None:
    count = times.value if isinstance(times, Const) else None
    if not isinstance(count, int):
        return None
    if isinstance(value, Const) and value.value is not None and abs(value.value * count) < 2**63:
        return Const(value.value * count)
    text = constant(value)
    if text is None:
        return None
    if len(text) * count > MAX_TEXT_LENGTH:
        raise TooLargeError(f"builds a text past the limit of {MAX_TEXT_LENGTH:,} characters")
    return literal(text * count, location, frame.origin)


def _boolean(node: cst.BooleanOperation, frame: Frame) -> Value:
    decides = isinstance(node.operator, cst.Or)
    left = options(frame.naming(node.left).evaluate(node.left))
    kept = [option for option in left if truth(option) in (decides, None)]
    if all(truth(option) is decides for option in left):
        return choice(kept)
    right = frame.naming(node.right).evaluate(node.right)
    # `flag and text` is the text or something empty, never the flag's own text.
    if kept and not decides:
        kept = [Const(False)]
    return choice([*kept, right])


def _conditional(node: cst.IfExp, frame: Frame) -> Value:
    # Only a test on the arguments or the loop's item is likely to be decided; others can lead through many files.
    given = {*frame.locals, *(name for names in frame.context.bound.values() for name in names)} - {"self", "cls"}
    is_about_given = given and any(isinstance(part, cst.Name) and part.value in given for part, _ in walk(node.test))
    holds = truth(frame.evaluate(node.test)) if is_about_given or frame.context.evaluator.callers else None
    ways = [way for way, is_possible in ((node.body, holds is not False), (node.orelse, not holds)) if is_possible]
    values = [frame.naming(way).evaluate(way) for way in ways]
    unusual = {
        values[0]: lambda: holds_by_default(node.test, frame) is False,
        values[-1]: lambda: holds_by_default(node.test, frame) is True,
    }
    return choice(values, unusual if len(values) > 1 else None)


def _unary(node: cst.UnaryOperation, frame: Frame) -> Value:
    value = frame.evaluate(node.expression)
    if isinstance(node.operator, cst.Not) and (holds := truth(value)) is not None:
        return Const(not holds)
    if isinstance(node.operator, cst.Minus) and isinstance(value, Const) and value.value is not None:
        return Const(-value.value)
    return frame.unknown(node)


def _comparison(node: cst.Comparison, frame: Frame) -> Value:
    operator, left = node.comparisons[0].operator, frame.evaluate(node.left)
    if frame.context.evaluator.callers and not isinstance(operator, cst.Is | cst.IsNot):
        left = known(left)
    if len(node.comparisons) > 1 or not all(isinstance(way, Const | Str | Seq | Map) for way in options(left)):
        return frame.unknown(node)
    right = frame.evaluate(node.comparisons[0].comparator)
    verdicts = (_holds(way, operator, right) for way in options(left))
    first = next(verdicts)
    if first is None or any(verdict != first for verdict in verdicts):
        return frame.unknown(node)
    return Const(first != isinstance(operator, cst.IsNot | cst.NotEqual | cst.NotIn))


def _holds(left: Value, operator: cst.BaseCompOp, right: Value) -> bool | None:
    """For `is`, `==` and `in`, whether or not the operator negates them."""
    if isinstance(operator, cst.Is | cst.IsNot) and is_none(right):
        return is_none(left)
    key, other = key_of(left), key_of(right)
    if key is None:
        return None
    if isinstance(operator, cst.Equal | cst.NotEqual) and other is not None:
        return key == other
    if isinstance(operator, cst.In | cst.NotIn) and isinstance(right, Seq | Map):
        keys = [None if item.optional else key_of(item.value) for item in items_of(right, right.location)]
        return key in keys or (None if None in keys else False)
    if isinstance(operator, cst.In | cst.NotIn) and isinstance(right, Str) and other is not None:
        return key in other
    return None


OPERATORS: dict[type, Callable[[Any, Frame], Value]] = {
    cst.BinaryOperation: _binary,
    cst.BooleanOperation: _boolean,
    cst.IfExp: _conditional,
    cst.UnaryOperation: _unary,
    cst.Comparison: _comparison,
}
