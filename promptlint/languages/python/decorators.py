"""A decorator as a call, and the object whose method it is."""

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.frames import Context, line_location
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.values.types import Call, Map, Unknown, known, options, ready


def written_name(decorator: Statement) -> str:
    return decorator.code.partition("(")[0].removeprefix("@").strip()


def describe_decorator(decorator: Statement, context: Context) -> Call:
    """A bare one is a call without arguments."""
    node, frame, location = node_of(decorator), context.at(decorator), line_location(decorator)
    if not isinstance(node, cst.Expr):
        return Call("", ready(Unknown(location)), (), Map({}, location), location)
    if isinstance(node.value, cst.Call):
        return describe_call(node.value, frame)
    return Call(
        dotted_name(node.value).rpartition(".")[2], frame.entry(node.value).value, (), Map({}, location), location
    )


def owner_of(call: Call) -> Call | None:
    """The agent or server whose method this is."""
    owners = [known(callee.owner) for callee in options(call.callee()) if isinstance(callee, Unknown) and callee.owner]
    return next((owner for owner in owners if isinstance(owner, Call)), None)
