"""Calls of what `functools.partial` made."""

from promptlint.values.containers import updated
from promptlint.values.types import Call, Unknown, known


def completed(call: Call) -> Call | None:
    """The call of the function behind a `partial`, with the arguments of both. None for any other call."""
    made = known(call.callee())
    if not (isinstance(made, Call) and made.name == "partial" and made.arguments):
        return None
    maker, function = made.callee(), made.arguments[0]
    if not (isinstance(maker, Unknown) and maker.dotted == "functools.partial"):
        return None
    arguments, keywords = (*made.arguments[1:], *call.arguments), updated(made.keywords, call.keywords)
    whole = Call(function.location.text.rpartition(".")[2], function.value, arguments, keywords, call.location)
    return completed(whole) or whole
