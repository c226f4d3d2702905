"""A function's parameters and docstring, and the matching of a call's arguments to them."""

from functools import partial
from typing import Literal, NamedTuple

import libcst as cst

from promptlint.languages.python.frames import Class, Context, Frame, Function, Self, line_location
from promptlint.languages.python.outline import Statement, per_statement
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import (
    ABSENT,
    Call,
    Item,
    Lazy,
    Map,
    Seq,
    TextOrigin,
    Unknown,
    Value,
    items_of,
    once,
    ready,
)

SETUP_METHODS = ("__init__", "__post_init__", "model_post_init")


class Signature(NamedTuple):
    positional: list[cst.Param]
    keyword_only: list[cst.Param]
    star: cst.Param | None
    double_star: cst.Param | None

    @property
    def named(self) -> list[cst.Param]:
        return self.positional + self.keyword_only


@per_statement
def signature_of(function: Statement) -> Signature:
    node = node_of(function)
    given = node.params if isinstance(node, cst.FunctionDef) else cst.Parameters()
    star = given.star_arg if isinstance(given.star_arg, cst.Param) else None
    return Signature([*given.posonly_params, *given.params], list(given.kwonly_params), star, given.star_kwarg)


@per_statement
def has_decorator(function: Statement, *names: str) -> bool:
    return any(decorator.code.partition("(")[0].endswith(names) for decorator in function.decorators)


def is_method(function: Statement) -> bool:
    """Whether its first parameter is `self` or `cls`."""
    return function.scope.keyword == "class" and not has_decorator(function, "staticmethod")


def context_for_instances(of: Statement, context: Context) -> Context:
    """Only a call that sets an object up, or one that defines its class, changes what its attributes are."""
    return context.narrowed(lambda block: block.name in SETUP_METHODS or block in of.ancestors())


def some_instance(of: Class) -> Self:
    location = line_location(of.statement)
    of = Class(of.statement, context_for_instances(of.statement, of.context))
    return Self(of.statement.name, ready(of), (), Map({}, location), location)


def docstring_of(definition: Statement, context: Context) -> Value | None:
    first = next(iter(definition.children), None)
    node = node_of(first) if first and first.is_bare_string else None
    if first and isinstance(node, cst.Expr):
        return Frame(context, first, TextOrigin(definition.name, first)).evaluate(node.value)
    return None


def accepts(function: Statement, call: Call) -> bool:
    """Whether the call's arguments fit the function's parameters."""
    if len(call.arguments) + is_method(function) > len(_positional(function)) and not starred(function, "*"):
        return False
    return bool(starred(function, "**")) or call.keywords.entries.keys() <= function.parameters.keys()


def bind(function: Function, call: Call) -> dict[str, Lazy]:
    """By parameter name, what the call passes or leaves to the default. The signature is only parsed for a default."""
    statement, positional = function.statement, _positional(function.statement)
    passed = [argument.value for argument in call.arguments]
    if function.receiver is not None:
        passed.insert(0, ready(function.receiver))
    bound = dict(zip(positional, passed, strict=False))
    extra, missing = dict(call.keywords.entries), []
    for name, parameter in statement.parameters.items():
        if parameter.stars:
            continue
        if name in extra:
            bound[name] = extra.pop(name).value
        elif name not in bound and not parameter.default:
            missing.append(name)
        elif name not in bound and not call.keywords.rest:
            bound[name] = once(partial(part_of_parameter, statement, name, "default", function.context))
    if name := starred(statement, "*"):
        rest = passed[len(positional) :]
        spread = [item for value in call.keywords.rest[:1] for item in items_of(value, call.location)]
        bound[name] = once(lambda: Seq((*(Item(value(), call.location) for value in rest), *spread), call.location))
    if name := starred(statement, "**"):
        bound[name] = ready(Map(extra, call.location, call.keywords.rest))
    return bound | {name: ready(Unknown(call.location)) for name in missing}


def part_of_parameter(
    function: Statement, name: str, part: Literal["default", "annotation"], context: Context
) -> Value:
    parameter = next((named for named in signature_of(function).named if named.name.value == name), None)
    node = getattr(parameter, part, None)
    node = node.annotation if isinstance(node, cst.Annotation) else node
    return context.at(function).naming(parameter, name).evaluate(node) if parameter and node else ABSENT


@per_statement
def starred(function: Statement, stars: str) -> str:
    """The name of its `*` or its `**` parameter, if it has one."""
    return next((name for name, parameter in function.parameters.items() if parameter.stars == stars), "")


@per_statement
def _positional(function: Statement) -> list[str]:
    return [name for name, one in function.parameters.items() if not (one.stars or one.is_keyword_only)]
