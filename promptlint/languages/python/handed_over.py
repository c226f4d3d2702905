"""Calls that something else makes, as in `asyncio.to_thread(client.messages.create, model=…)`."""

import libcst as cst

from promptlint.languages.python.expressions import CALLING_LATER
from promptlint.languages.python.frames import Frame, Function
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.signatures import starred
from promptlint.values.types import Call, known

_SENDING = {
    *from_all_frameworks(lambda entry: (call.rpartition(".")[2] for sink in entry.sinks for call in sink.calls)),
    *from_all_frameworks(
        lambda entry: (*entry.chains.run_methods, *entry.chains.batch_methods) if entry.chains else ()
    ),
}


def handed_over(call: Call, node: cst.Call, frame: Frame) -> tuple[Call, cst.Attribute] | None:
    """The call that will be made, and the method as written. A helper of the project's must take any keywords."""
    position = CALLING_LATER.get(call.name, 0)
    given = node.args[position] if position < min(len(node.args), len(call.arguments)) else None
    if given is None or given.star or not isinstance(method := given.value, cst.Attribute):
        return None
    if method.attr.value not in _SENDING:
        return None
    if call.name in CALLING_LATER:
        arguments = call.arguments[position + 1 :]
    elif (call.keywords.entries or call.keywords.rest) and _takes_any_keywords(call):
        arguments = ()
    else:
        return None
    return Call(method.attr.value, frame.entry(method).value, arguments, call.keywords, call.location), method


def _takes_any_keywords(call: Call) -> bool:
    helper = known(call.callee())
    return isinstance(helper, Function) and bool(starred(helper.statement, "**"))
