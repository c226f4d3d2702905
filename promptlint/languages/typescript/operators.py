"""Evaluates sums, comparisons and conditions."""

import operator
from collections.abc import Callable

from promptlint.languages.typescript.naming import origin_of
from promptlint.languages.typescript.sites import Function, Site
from promptlint.languages.typescript.syntax import child
from promptlint.languages.typescript.variables import condition_of, is_true, or_default
from promptlint.values.containers import add
from promptlint.values.merge import merge
from promptlint.values.strings import as_text
from promptlint.values.types import (
    ABSENT,
    Const,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    is_none,
    map_options,
    options,
)

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


def as_part(value: Value, site: Site) -> Value:
    """An array or an object is not sent as it is written."""
    return map_options(value, lambda way: Unknown(site) if isinstance(way, Seq | Map | Function) else way)


def _ternary(site: Site) -> Value:
    holds = condition_of(site)
    if holds is None:
        return merge([site.part("consequence"), site.part("alternative")])
    return site.part("consequence" if holds else "alternative")


def _binary(site: Site) -> Value:
    # A long sum leans left, and would otherwise cost a level of recursion for each term.
    chain = [site]
    while (inner := child(chain[-1].node, "left")) and inner.type == "binary_expression":
        chain.append(site.at(inner))
    value = chain[-1].part("left")
    for step in reversed(chain):
        value = _applied(step, value)
    return value


def _applied(site: Site, left: Value) -> Value:
    sign = site.module.text(child(site.node, "operator"))
    if sign == "??":
        return or_default(left, site.at(child(site.node, "right")))
    if sign in ("||", "&&"):
        holds = is_true(left)
        if holds is not None:
            return left if holds == (sign == "||") else site.part("right")
        kept = [way for way in options(left) if is_true(way) is not False] if sign == "||" else [Const(False)]
        return choice([*kept, site.part("right")])
    right = site.part("right")
    if sign == "+":
        if isinstance(left, Str) or isinstance(right, Str):
            origin = origin_of(site.module, site.node)
            return concat(as_part(as_text(side, site, origin), site) for side in (left, right))
        return add(left, right, site)
    if sign in ("===", "==", "!==", "!="):
        is_equal = _are_equal(left, right)
        return Unknown(site) if is_equal is None else Const(is_equal == sign.startswith("="))
    if sign in _ARITHMETIC and isinstance(left, Const) and isinstance(right, Const):
        return Const(_ARITHMETIC[sign](left.value or 0, right.value or 0))
    return Unknown(site)


def _are_equal(left: Value, right: Value) -> bool | None:
    if len(options(left)) > 1:
        answers = {_are_equal(way, right) for way in options(left)}
        return answers.pop() if len(answers) == 1 else None
    if isinstance(left, Const) and isinstance(right, Const):
        return left.value == right.value
    if None not in (constant(left), constant(right)):
        return constant(left) == constant(right)
    is_present = any(isinstance(side, Str | Seq | Map) for side in (left, right))
    return False if is_present and (is_none(left) or is_none(right)) else None


def _unary(site: Site) -> Value:
    sign = site.module.text(child(site.node, "operator"))
    if sign == "void":
        return ABSENT
    value = site.part("argument")
    if sign == "!" and (holds := is_true(value)) is not None:
        return Const(not holds)
    return Const(-value.value) if sign == "-" and isinstance(value, Const) and value.value else Unknown(site)


OPERATORS: dict[str, Callable[[Site], Value]] = {
    "ternary_expression": _ternary,
    "binary_expression": _binary,
    "unary_expression": _unary,
}
