"""Reads the project's own wrappers of a model once for each caller, with what that caller passes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from promptlint.languages.python.callers import as_called
from promptlint.languages.python.classes import class_attribute, class_of, origins
from promptlint.languages.python.evaluator import CALL_STEP_BUDGET
from promptlint.languages.python.expressions import calls_to, may_call
from promptlint.languages.python.frames import Class, Context, Frame, Function, Self, is_same
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Outline, Statement, per_statement
from promptlint.languages.python.reader import PythonReader, request_name
from promptlint.languages.python.selection import statements_mentioning
from promptlint.languages.python.signatures import accepts, bind, is_method, some_instance
from promptlint.languages.python.usual_path import is_dispatched_elsewhere
from promptlint.model import Request, Span
from promptlint.recognize.classify import gives_instructions
from promptlint.recognize.facts import FEW_WORDS, OWN_PROMPT, Content, WrapperFollowUp
from promptlint.values.tracing import contents_of, parameters_in, traced
from promptlint.values.types import ABSENT, Call, Literal, Seq, Unknown, Value, field, is_none, options

_MAX_NAMES = 4
_MAX_RECEIVERS = 4
# A caller's words are followed this far through the helpers that copy and tidy them.
_REPLAY_STEPS = 1500
# A call may reach one adapter for each provider. Once it has a request and these steps are spent, no more are read.
_STEPS_FOR_A_CALL = 3000
# Reading a call for each subclass multiplies its cost, so that stops once so many steps in a row have found no request.
_FRUITLESS_STEPS = 20_000


def follow_wrappers(reader: PythonReader, outline: Outline, follow_ups: Iterable[WrapperFollowUp]) -> None:
    spent = Counter[tuple[Statement, str]]()
    found: set[tuple[Statement, str]] = set()
    last_found_at = reader.evaluator.steps_taken
    for follow_up in follow_ups:
        for statement in _possible_calls(outline.module, follow_up.name):
            call = statement, follow_up.name
            if call in found and spent[call] > _STEPS_FOR_A_CALL:
                continue
            steps, requests = reader.evaluator.steps_taken, len(reader.facts.requests)
            with_subclasses = steps - last_found_at <= _FRUITLESS_STEPS
            work = partial(_read_statement, reader, statement, follow_up, with_subclasses)
            reader.guarded(statement, work, follow_up)
            spent[call] += reader.evaluator.steps_taken - steps
            if len(reader.facts.requests) > requests:
                found.add(call)
                last_found_at = reader.evaluator.steps_taken


@per_statement
def _possible_calls(module: Statement, function: str) -> list[Statement]:
    names = _names_of(module, function)
    statements = [statement for name in names for statement in statements_mentioning(module.outline, name)]
    if any(statement.keyword == "class" for statement in statements):
        statements += statements_mentioning(module.outline, "super().__init__")
    return [
        statement
        for statement in dict.fromkeys(statements)
        if not statement.name and (any(may_call(statement, name) for name in names) or ".__init__(" in statement.code)
    ]


@per_statement
def _names_of(module: Statement, function: str) -> list[str]:
    """With the tables that hold it, and the variables that pick from those: `send = SENDERS[provider]`."""
    outline = module.outline
    tables = _assigned(function, rf"\(.*:\s*(?:[\w.]+\.)?{function}\s*[,)]", outline)
    picked = [name for table in tables for name in _assigned(table, rf"(?:\w+\.)?{table}(?:\.get)?\(", outline)]
    return list(dict.fromkeys((function, *tables, *picked, *_called_instances(function, outline))))[:_MAX_NAMES]


def _called_instances(of: str, outline: Outline) -> list[str]:
    """For a class, the names that are given or annotated with it, and are then called."""
    if not of[:1].isupper():
        return []
    given = re.compile(rf"\b(\w+)(?: *= *{of}\(|: *{of}\b)")
    names = [name for statement in statements_mentioning(outline, of) for name in given.findall(statement.code)]
    code = outline.code
    return [
        name
        for name in names
        if any(code.startswith("(", at + len(name)) for at in outline.mentions(name, 0, len(code)))
    ]


def _assigned(mentioned: str, value: str, outline: Outline) -> list[str]:
    """The names that are assigned a value which starts with this pattern."""
    assignment = re.compile(rf"(?:self\.)?(\w+)(?::[^=]+)? *= *{value}", re.S)
    found = (assignment.match(statement.code) for statement in statements_mentioning(outline, mentioned))
    return [match[1] for match in found if match]


def _read_statement(
    reader: PythonReader, statement: Statement, follow_up: WrapperFollowUp, with_subclasses: bool
) -> None:
    before, work = len(reader.facts.requests), partial(_read_calls, reader, statement, follow_up)
    work(reader.evaluator.root)
    if with_subclasses and follow_up.is_sent and not follow_up.is_constructor:
        reader.read_for_subclasses(statement, work, reader.facts.requests[before:])


def _read_calls(reader: PythonReader, statement: Statement, follow_up: WrapperFollowUp, around: Context) -> None:
    requests = reader.facts.requests
    for call, frame, context, words in _calls(reader, statement, around, follow_up):
        # A caller with no words seldom makes a request of its own, which a sketch is enough to tell.
        way, own = _requests_of_caller(reader, follow_up, context, words, is_sketch=not words)
        if own and not words:
            way, own = _requests_of_caller(reader, follow_up, context, words, is_sketch=False)
        for request in own:
            if follow_up.is_constructor and follow_up.covers and follow_up.own and follow_up.own.has_own_prompt:
                # The constructor's text serves several methods, each with a prompt of its own.
                requests.append(replace(request, span=follow_up.covers[-1], sent_at=request.span))
            else:
                reader.facts.superseded += (request.span, *follow_up.covers, *_construction_of(context))
                is_unusual = around is reader.evaluator.root and any(is_dispatched_elsewhere(*step) for step in way)
                (reader.unusual_requests if is_unusual else requests).append(_moved(request, call, frame))


def _requests_of_caller(
    reader: PythonReader, follow_up: WrapperFollowUp, context: Context, words: int, is_sketch: bool
) -> tuple[list[tuple[Statement, Context]], list[Request]]:
    """The way through the wrapper, and those of its requests in which this caller says what to send."""
    requests, before = reader.facts.requests, len(reader.facts.requests)
    reader.is_sketching = is_sketch
    try:
        way = _replay(reader, follow_up, context, words > 0)
    finally:
        reader.is_sketching = False
        replayed, requests[before:] = requests[before:], []
    return way, [one for one in replayed if follow_up.own and Content.of(one).outweighs(follow_up.own, words)]


def _moved(request: Request, call: Call, frame: Frame) -> Request:
    return replace(request, span=call.location.span, name=request_name(frame), sent_at=request.span)


def _construction_of(context: Context) -> Iterator[Span]:
    """Where the wrapper's object is made. Whatever that is given is part of this caller's request."""
    bound = list(context.bound.values())[-1]
    receiver = bound["self"]() if "self" in bound else None
    if isinstance(receiver, Call) and not isinstance(receiver, Self):
        yield receiver.location.span


def _replay(
    reader: PythonReader, follow_up: WrapperFollowUp, context: Context, has_words: bool
) -> list[tuple[Statement, Context]]:
    """Returns the statements on the way to the request, as far as there is only one way."""
    statement = outline_of(reader.files, follow_up.path).statement_at(follow_up.statement)
    if statement is None:
        return []
    reader.evaluator.renew_budget(_REPLAY_STEPS if has_words else CALL_STEP_BUDGET)
    if not follow_up.inner:
        reader.recognise(statement, context)
        return [(statement, context)]
    calls = _calls(reader, statement, context, follow_up.inner, has_words)
    ways = [_replay(reader, follow_up.inner, inner, words > 0) for _, _, inner, words in calls]
    return [(statement, context), *(ways[0] if len(ways) == 1 else ())]


def _calls(
    reader: PythonReader, statement: Statement, context: Context, follow_up: WrapperFollowUp, is_replay: bool = False
) -> Iterator[tuple[Call, Frame, Context, int]]:
    """Each call to the wrapper that passes it something to send, with its context and the length of its words."""
    wrapper = outline_of(reader.files, follow_up.path).statement_at(follow_up.function)
    if wrapper is None:
        return
    names = (
        (follow_up.name, "__init__")
        if follow_up.is_constructor
        else _names_of(statement.outline.module, follow_up.name)
    )
    for call, frame in (found for name in names for found in calls_to(name, statement, context)):
        if not accepts(wrapper, call):
            continue
        on_any = _on_any_instance(wrapper, context.evaluator.root)
        given = bind(on_any, call)
        passed = []
        for name in filter(given.__contains__, follow_up.parameters):
            reader.evaluator.renew_budget(_REPLAY_STEPS if is_replay else CALL_STEP_BUDGET)
            passed.append(given[name]())
        if words := max(map(_length_of_words, passed), default=0):
            functions = _callees(call, on_any, follow_up, passed)
        elif follow_up.may_chain and any(any(parameters_in(value)) for value in passed):
            functions = _possible_callees(call, on_any, follow_up)[:1]
        else:
            if context is reader.evaluator.root and _gives_only_input(call, wrapper, follow_up, passed):
                reader.facts.sent_as_written += follow_up.covers[-1:]
            continue
        for function in functions:
            bound = bind(function, call)
            if follow_up.is_constructor:
                bound.pop("self", None)
            # A traced object is only the receiver: the wrapper itself is read as the code stands.
            outer = function.context if function.context.evaluator is context.evaluator else on_any.context
            yield call, frame, outer.binding(wrapper, bound, frame), words


def _gives_only_input(call: Call, wrapper: Statement, follow_up: WrapperFollowUp, passed: list[Value]) -> bool:
    """For a call without words: whether it surely sends the wrapper's own system prompt, with one run-time value."""
    has_prompt = follow_up.is_sent and follow_up.own is not None and follow_up.own.system >= OWN_PROMPT
    if not has_prompt or follow_up.is_constructor or len(passed) != 1 or any(parameters_in(passed[0])):
        return False
    return any(as_called(way, wrapper) for way in options(call.callee()))


def _on_any_instance(wrapper: Statement, root: Context) -> Function:
    return Function(wrapper, root, some_instance(Class(wrapper.scope, root)) if is_method(wrapper) else None)


def _length_of_words(value: Value) -> int:
    """In characters, up to that of a prompt. 0 if it only holds what came from further out, and no definition."""
    length = 0
    for part in contents_of(value):
        if isinstance(part, Literal) and (" " in part.text or not part.text.isascii()):
            length += len(part.text)
        if isinstance(part, Seq) and any(isinstance(item.value, Function | Class) for item in part.items):
            return FEW_WORDS
        if length >= OWN_PROMPT:
            break
    return length if length >= FEW_WORDS else 0


def _callees(call: Call, on_any: Function, follow_up: WrapperFollowUp, passed: list[Value]) -> list[Function]:
    """The wrapper with each object that it may be called on. Empty if this is a call of something else."""
    wrapper, callee = on_any.statement, call.callee()
    possible = _possible_callees(call, on_any, follow_up)
    # Where a factory may give one of several classes, a trace tells which it gives by default.
    is_known = all(map(_is_settled, options(callee)))
    if not possible or not follow_up.method_of or (is_known and len(options(callee)) == 1):
        return possible[:_MAX_RECEIVERS]
    if found := list(filter(_is_settled, options(traced(callee)))):
        return [function for way in found if (function := as_called(way, wrapper))][:_MAX_RECEIVERS]
    if is_known:
        return possible[:_MAX_RECEIVERS]
    return possible[:1] if possible != [on_any] or _looks_like(call, follow_up, passed) else []


def _possible_callees(call: Call, on_any: Function, follow_up: WrapperFollowUp) -> list[Function]:
    """As far as can be told without tracing. `on_any` stands for the wrapper on an object that is not known."""
    wrapper, ways = on_any.statement, options(call.callee())
    if follow_up.is_constructor:
        methods = (class_attribute(way, "__init__", call) if isinstance(way, Class) else way for way in ways)
        return [way for way in methods if isinstance(way, Function) and is_same(way.statement, wrapper)]
    found = [function for way in ways if (function := as_called(way, wrapper))]
    is_open = follow_up.method_of and any(_is_open(way) for way in ways)
    return found or ([on_any] if is_open else [])


def _is_open(callee: Value) -> bool:
    """Whether it is a method of an unknown object, or one that an abstract class or a protocol only declares."""
    if isinstance(callee, Function):
        return callee.is_on_any_instance and not any(
            child.keyword == "return" for child in callee.statement.descendants()
        )
    return isinstance(callee, Unknown) and callee.owner is not None and not _is_settled(callee)


def _is_settled(callee: Value) -> bool:
    """Whether we know whose method it is: one object's of the project, or a library's."""
    if isinstance(callee, Function):
        return not callee.is_on_any_instance
    if not isinstance(callee, Unknown) or callee.owner is None or is_none(callee.owner) or class_of(callee.owner):
        return False
    # What `|` gives is a chain of a framework's.
    if not isinstance(callee.owner, Unknown | Call) or getattr(callee.owner, "dotted", "") == "typing.Union":
        return True
    return any(not origin.startswith(("typing.", "builtins.")) for origin in origins(callee.owner)) and not (
        isinstance(callee.owner, Call) and isinstance(callee.owner.callee(), Function)
    )


def _looks_like(call: Call, follow_up: WrapperFollowUp, passed: list[Value]) -> bool:
    """On an object that cannot be traced, the name of a method needs more evidence unless it has several words."""
    if "_" in follow_up.name.strip("_") or not call.keywords.entries.keys().isdisjoint(follow_up.parameters):
        return True
    parts = [part for value in passed for part in contents_of(value)]
    words = " ".join(part.text for part in parts if isinstance(part, Literal))
    is_message = any(field(part, "role") is not ABSENT for part in parts)
    return is_message or len(words) >= OWN_PROMPT or gives_instructions(words)
