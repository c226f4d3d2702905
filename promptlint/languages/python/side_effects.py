"""What a call of one of the project's functions does to a variable, an argument or its own object."""

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.changers import functions_changing, only_mutates
from promptlint.languages.python.classes import after_method
from promptlint.languages.python.flow import value_on_leaving
from promptlint.languages.python.frames import Changed, Frame, Function, Self, is_same
from promptlint.languages.python.signatures import bind
from promptlint.languages.python.syntax import dotted_name
from promptlint.values.containers import opened
from promptlint.values.types import Call, Map, Seq, Value, known, map_options, options, ready


def after_call(name: str, old: Value, node: cst.Call, frame: Frame) -> Value:
    """What the name holds after a statement that is this call."""
    call = describe_call(node, frame)
    if dotted_name(node.func).startswith(f"{name}."):
        return map_options(old, lambda instance: _after_own_method(instance, call, frame))
    callee = known(call.callee())
    if not isinstance(callee, Function):
        return old
    function, bound = callee.statement, bind(callee, call)
    if any(is_same(function, changer) for _, changer in functions_changing(frame.statement.scope, name)):
        return value_on_leaving(name, function, callee.context.binding(function, bound | {name: ready(old)}, frame))
    if not all(isinstance(option, Seq | Map) for option in options(old)):
        return old
    for parameter in bound:
        if function.writers(parameter) and _is_passed_as(parameter, name, callee, node):
            if only_mutates(function, parameter):
                return value_on_leaving(parameter, function, callee.context.binding(function, bound, frame))
            if function.writers(parameter)[0].code.partition("=")[0].strip() != parameter:
                return opened(old, call.location)
    return old


def _is_passed_as(parameter: str, name: str, callee: Function, node: cst.Call) -> bool:
    positional = list(callee.statement.parameters)[callee.receiver is not None :]
    for index, argument in enumerate(node.args):
        given_as = [argument.keyword.value] if argument.keyword else positional[index : index + 1]
        if given_as == [parameter] and not argument.star and dotted_name(argument.value) == name:
            return True
    return False


def _after_own_method(instance: Value, call: Call, frame: Frame) -> Value:
    if not isinstance(instance, Call) or isinstance(instance, Self):
        return instance
    original = instance.original if isinstance(instance, Changed) else instance
    for method in options(call.callee()):
        # In `sheet.put(a).put(b)`, the last method's receiver is the object as the earlier ones left it.
        receiver = method.receiver if isinstance(method, Function) else None
        if (
            isinstance(method, Function)
            and (receiver.original if isinstance(receiver, Changed) else receiver) is original
        ):
            return after_method(method, method.context.binding(method.statement, bind(method, call), frame))
    return instance
