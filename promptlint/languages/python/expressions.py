"""The nodes of a statement, each with the frame that the evaluator would have there."""

from collections.abc import Iterator

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.assignments import unpack
from promptlint.languages.python.flow import naming_target
from promptlint.languages.python.frames import Context, Frame
from promptlint.languages.python.outline import Statement, per_statement
from promptlint.languages.python.syntax import children, dotted_name, node_of, walk
from promptlint.values.containers import any_item
from promptlint.values.types import Call

_COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
_FRAMING = frozenset({cst.Assign, cst.AnnAssign, cst.AugAssign, cst.Lambda, *_COMPREHENSIONS})
_PASSED_OVER = frozenset({cst.Name, cst.SimpleString, cst.Annotation})
# The standard library's ways to call a function with the arguments that follow it, and its position among them.
CALLING_LATER = {"partial": 0, "to_thread": 0, "submit": 0, "run_in_executor": 1}


def expressions(statement: Statement, frame: Frame, with_items: bool = False) -> Iterator[tuple[cst.CSTNode, Frame]]:
    """`with_items`: a comprehension's variables are any of its items, which takes evaluating those."""
    frames = [frame]
    for node, depth in _nodes(statement):
        frame = frames[depth]
        if type(node) in _FRAMING:
            frame = _frame_inside(node, frame, with_items)
            frames[depth + 1 :] = [frame]
        yield node, frame


@per_statement
def _nodes(statement: Statement) -> list[tuple[cst.CSTNode, int]]:
    """In the order written, each with the number of nodes around it that make a frame."""
    root = node_of(statement)
    found, pending = [], [(root, 0)] if root else []
    while pending:
        node, depth = pending.pop()
        if type(node) not in _PASSED_OVER:
            found.append((node, depth))
            depth += type(node) in _FRAMING
            pending += [(child, depth) for child in children(node)][::-1]
    return found


def _frame_inside(node: cst.CSTNode, frame: Frame, with_items: bool) -> Frame:
    if isinstance(node, cst.Assign | cst.AnnAssign | cst.AugAssign) and node.value:
        target = node.targets[-1].target if isinstance(node, cst.Assign) else node.target
        return naming_target(target, node.value, frame)
    if isinstance(node, _COMPREHENSIONS):
        frame = frame.with_locals(dict.fromkeys(_loop_names(node.for_in), frame.unknown(node)))
        if with_items:
            location = frame.location(node)
            item = any_item(frame.evaluate(node.for_in.iter), location)
            return frame.with_locals(unpack(node.for_in.target, item, location))
    elif isinstance(node, cst.Lambda):
        return frame.with_locals(
            {
                parameter.name.value: frame.evaluate(parameter.default)
                if parameter.default
                else frame.unknown(parameter)
                for parameter in node.params.params
            }
        )
    return frame


def _loop_names(clause: cst.CompFor | None) -> Iterator[str]:
    while clause:
        yield from (node.value for node, _ in walk(clause.target) if isinstance(node, cst.Name))
        clause = clause.inner_for_in


def calls_to(name: str, statement: Statement, context: Context) -> Iterator[tuple[Call, Frame]]:
    """The statement's calls of something with this name. `partial(name, x)` and its like count as `name(x)`."""
    for node, frame in expressions(statement, context.at(statement), with_items=True):
        if type(node) is not cst.Call:
            continue
        called = dotted_name(node.func).removesuffix("[]").rpartition(".")[2]
        if called == name:
            yield describe_call(node, frame), frame
        elif (position := CALLING_LATER.get(called)) is not None and len(node.args) > position:
            function = node.args[position].value
            if dotted_name(function).rpartition(".")[2] == name:
                call = describe_call(node, frame)
                rest = call.arguments[position + 1 :]
                yield Call(name, frame.entry(function).value, rest, call.keywords, call.location), frame


def may_call(statement: Statement, name: str) -> bool:
    """For a statement that mentions the name. It needs no parsing."""
    return any(f"{called}(" in statement.code for called in (name, *CALLING_LATER))
