"""The project's own wrappers: at each call to one, its message or request is read again with those arguments."""

from functools import partial

import libcst as cst
from msgspec.structs import replace

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.classes import class_attribute
from promptlint.languages.python.expressions import expressions
from promptlint.languages.python.frames import Class, Context, Frame, Function
from promptlint.languages.python.heuristics.passed_text import may_pass_text
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Outline, Statement
from promptlint.languages.python.reader import PythonReader, request_name
from promptlint.languages.python.selection import statements_mentioning
from promptlint.languages.python.signatures import bind, is_method, some_instance
from promptlint.model import Request
from promptlint.recognize.facts import WrapperFollowUp
from promptlint.values.types import Call, Literal, Seq, Unknown, Value, leaves, options


def follow_wrapper(reader: PythonReader, outline: Outline, follow_up: WrapperFollowUp) -> None:
    statements = statements_mentioning(outline, follow_up.name)
    if any(statement.keyword == "class" for statement in statements):
        statements += statements_mentioning(outline, "super().__init__")
    for statement in statements:
        is_call = not statement.name and (f"{follow_up.name}(" in statement.code or ".__init__(" in statement.code)
        if is_call and (follow_up.may_chain or may_pass_text(statement)):
            reader.guarded(statement, partial(_read_calls, reader, statement, follow_up), follow_up)


def _read_calls(reader: PythonReader, statement: Statement, follow_up: WrapperFollowUp) -> None:
    requests = reader.facts.requests
    for call, frame, context in _calls(reader, statement, reader.evaluator.root, follow_up):
        bound = list(context.bound.values())[-1]
        passed = [bound[name]() for name in follow_up.parameters if name in bound]
        for leaf in (leaf for value in passed for leaf in leaves(value)) if follow_up.may_chain else ():
            if isinstance(leaf, Unknown):
                reader.tracker.follow_unknowns(leaf, "system" if leaf.parameter else None)
        if not any(_is_written_out(value) for value in passed):
            continue
        before = len(requests)
        # What the replay sends is discarded: only the parameters followed above make this caller a wrapper.
        reader.tracker.parameters_sent_by(partial(_replay, reader, follow_up, context))
        replayed, requests[before:] = requests[before:], []
        for request in replayed:
            if _has_content(request):
                # It is sent from here, with what this caller passes.
                reader.facts.superseded.append(request.span)
                requests.append(replace(request, span=call.location.span, name=request_name(frame)))


def _is_written_out(value: Value) -> bool:
    """Whether it holds any text or definition of the project's, rather than only what came from further out."""
    for leaf in leaves(value):
        if isinstance(leaf, Seq):
            if any(not item.spread and not isinstance(item.value, Unknown) for item in leaf.items):
                return True
        elif isinstance(leaf, Literal) and " " in leaf.text.strip():
            return True
    return False


def _has_content(request: Request) -> bool:
    return bool(request.tools or request.prompts)


def _replay(reader: PythonReader, follow_up: WrapperFollowUp, context: Context) -> None:
    statement = outline_of(reader.files, follow_up.path).statement_at(follow_up.statement)
    if statement and follow_up.inner:
        for _, _, inner in _calls(reader, statement, context, follow_up.inner):
            _replay(reader, follow_up.inner, inner)
    elif statement:
        reader.recognise(statement, context)


def _calls(
    reader: PythonReader, statement: Statement, context: Context, follow_up: WrapperFollowUp
) -> list[tuple[Call, Frame, Context]]:
    """Each call to the wrapper that passes one of its parameters, with the context inside it."""
    wrapper = outline_of(reader.files, follow_up.path).statement_at(follow_up.function)
    found = []
    for node, frame in expressions(statement, context.at(statement)):
        call = describe_call(node, frame) if isinstance(node, cst.Call) else None
        if not wrapper or not call or call.name not in (follow_up.name, "__init__"):
            continue
        if not call.arguments and call.keywords.entries.keys().isdisjoint(follow_up.parameters):
            continue
        if function := _callee(call, wrapper, reader.evaluator.root):
            bound = bind(function, call)
            if wrapper.name == "__init__":
                bound.pop("self", None)
            found.append((call, frame, function.context.binding(wrapper, bound, frame)))
    return found


def _callee(call: Call, wrapper: Statement, root: Context) -> Function | None:
    for callee in options(call.callee()):
        function = class_attribute(callee, "__init__", call) if isinstance(callee, Class) else callee
        if isinstance(function, Function) and _is_same(function.statement, wrapper):
            return Function(wrapper, function.context, function.receiver)
        # On an object that we cannot trace, or through a base class, only a name of several words is evidence.
        is_untraced = (isinstance(callee, Unknown) and callee.owner and not callee.dotted) or (
            isinstance(callee, Function) and callee.receiver
        )
        if is_untraced and is_method(wrapper) and "_" in wrapper.name.strip("_"):
            return Function(wrapper, root, some_instance(Class(wrapper.scope, root)))
    return None


def _is_same(one: Statement, other: Statement) -> bool:
    return one.start == other.start and one.outline.source.path == other.outline.source.path
