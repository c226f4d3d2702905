"""What a parameter holds when no known call has bound it."""

from functools import partial

from promptlint.languages.python.frames import Class, Context
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.signatures import has_decorator, is_method, part_of_parameter, some_instance
from promptlint.values.types import (
    ABSENT,
    Parameter,
    Range,
    Unknown,
    Value,
    choice,
    once,
)


def unbound_parameter(name: str, function: Statement, context: Context) -> Value | None:
    """The value of an unbound parameter. The signature is parsed only if its default or annotation is needed."""
    found = function.parameters.get(name)
    if found is None:
        return None
    if is_method(function) and name == next(iter(function.parameters)):
        owner = Class(function.scope, context)
        return owner if has_decorator(function, "classmethod") else some_instance(owner)

    callers = context.evaluator.callers
    if callers and (passed := callers.passed(function, name)) is not ABSENT:
        return passed

    called_as = function.scope.name if function.name == "__init__" else function.name
    unknown = Unknown(
        Range(function.outline.source, found.offset, found.offset + len(name)),
        parameter=Parameter(name, called_as, function.outline.source.path, function.start),
        kind=once(partial(part_of_parameter, function, name, "annotation", context)) if found.is_annotated else None,
    )
    if found.default in ("", "None"):
        return unknown
    return choice((part_of_parameter(function, name, "default", context), unknown))
