"""Works out what an expression is, as far as the source says, without running anything."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python import classes, flow, library, partials, side_effects
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.callers import Callers
from promptlint.languages.python.command_line import parsed_default
from promptlint.languages.python.conditions import reachable
from promptlint.languages.python.file_reading import parent_path
from promptlint.languages.python.frames import (
    Class,
    Context,
    FindsCallers,
    Frame,
    Function,
    Lambda,
    Module,
    Self,
    Super,
    line_location,
)
from promptlint.languages.python.framework_values import (
    attribute_type,
    converted_messages,
    form_default,
    prefixed_prompt,
    store_behind,
    stored_values,
)
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.literals import LITERALS
from promptlint.languages.python.narrowing import narrowed
from promptlint.languages.python.operators import OPERATORS
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.prose import holds_prose, is_prose
from promptlint.languages.python.signatures import bind, docstring_of, some_instance
from promptlint.languages.python.syntax import BrokenStatementError, dotted_name, node_of
from promptlint.languages.python.usual_path import is_return_skipped
from promptlint.project.files import Files
from promptlint.values import containers
from promptlint.values.merge import merge
from promptlint.values.slicing import sliced
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    NONE,
    Call,
    Choice,
    Const,
    Item,
    Lazy,
    Location,
    Map,
    Seq,
    Str,
    TextOrigin,
    Unknown,
    Unusual,
    Value,
    choice,
    constant,
    is_none,
    literal,
    map_options,
    once,
    options,
    ready,
)

MAX_CALL_DEPTH = 6
# For each statement that is looked at; beyond this, the rest is unknown.
MAX_STEPS = 200_000
# Code that builds a prompt or a tool keeps turning up prose; code that only passes requests around does not.
# So calls are followed for this many steps, and for this many more after each string that reads like words.
CALL_STEP_BUDGET = 80
# So far past that budget, loops are no longer run turn by turn, nor calls read for what they change.
OVERRUN_STEPS = 1000
# Up to here, a function that has such a string in it is followed in any case.
PROSE_STEP_BUDGET = 3000
# For each value that is traced: steps, searches of the project, and expressions inside each other.
TRACE_STEPS = 1500
TRACE_SEARCHES = 10
TRACE_DEPTH = 70
MAX_DEFAULTS = 4

_CONSTANTS = {"None": NONE, "True": Const(True), "False": Const(False)}
_STRINGS = (cst.SimpleString, cst.FormattedString, cst.ConcatenatedString)
_PROMPT_DECORATORS = from_all_frameworks(lambda framework: framework.prompt_decorators)

_Traceable = Unknown | Call | Choice | Function


class Evaluator:
    callers: FindsCallers | None = None
    seeks_prose = True
    """Whether finding prose extends the budget."""
    _max_steps = MAX_STEPS
    _max_call_depth = MAX_CALL_DEPTH

    def __init__(self, files: Files) -> None:
        self.files = files
        self.broken: dict[str, UnreadableError] = {}
        """By path, the files in which something that was needed could not be parsed. Evaluation went on without it."""
        self.root = Context(self, {})
        self._calling: list[Statement] = []
        self._handlers: dict[type, Callable[[Any, Frame], Value]] = {
            cst.Name: self._name,
            cst.Attribute: self._attribute,
            cst.Subscript: self._subscript,
            cst.Call: self._call,
            cst.Await: lambda node, frame: frame.evaluate(node.expression),
            cst.NamedExpr: lambda node, frame: frame.evaluate(node.value),
            cst.Lambda: Lambda,
            **LITERALS,
            **OPERATORS,
        }
        self._steps = self._earlier_steps = 0
        self.renew_budget()

    @property
    def steps_taken(self) -> int:
        """In all, with those of its traces."""
        return self._earlier_steps + self._steps + (0 if self.callers else self._tracer.steps_taken)

    @property
    def is_exhausted(self) -> bool:
        return self._steps > self._follow_calls_until + OVERRUN_STEPS

    def renew_budget(self, steps: int = CALL_STEP_BUDGET) -> None:
        self._earlier_steps += self._steps
        self._steps = 0
        self._follow_calls_until = steps

    def evaluate(self, node: cst.BaseExpression, frame: Frame) -> Value:
        self._steps += 1
        handler = self._handlers.get(type(node))
        value = handler(node, frame) if handler and self._steps < self._max_steps else frame.unknown(node)
        if type(node) in _STRINGS:
            # String literals cost no budget, so that a large table of them is read whole.
            self._follow_calls_until += 1
            if self.seeks_prose and is_prose(value):
                self._follow_calls_until = max(self._follow_calls_until, self._steps + CALL_STEP_BUDGET)
        return self._finished(value, node, frame)

    def _finished(self, value: Value, node: cst.BaseExpression, frame: Frame) -> Value:
        if getattr(value, "trace", True):
            return value
        is_settled = type(value) is Self or (type(value) is Function and not value.is_on_any_instance)
        if isinstance(value, _Traceable) and not is_settled:
            value.trace = partial(self._trace, value, node, frame)
        return value

    def _trace(self, value: _Traceable, node: cst.BaseExpression, frame: Frame) -> Value:
        # While it is being traced, a way back to it ends at the value itself.
        value.trace = ready(value)
        result = self._tracer.trace(node, frame)
        value.trace = ready(result)
        return result

    @cached_property
    def _tracer(self) -> "Tracer":
        return Tracer(self.files)

    def _name(self, node: cst.Name, frame: Frame) -> Value:
        name, statement = node.value, frame.statement
        if name in frame.locals:
            return frame.locals[name]
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name == "__file__":
            return literal(statement.outline.source.path, frame.location(node), frame.origin)
        value = flow.value_before(name, statement, frame.context)
        if value is ABSENT:
            # An annotation may name a class that is defined further down.
            value = flow.global_value(name, statement.outline.module, frame.context, statement)
        return Unknown(frame.location(node), f"builtins.{name}") if value is ABSENT else value

    def _attribute(self, node: cst.Attribute, frame: Frame) -> Value:
        dotted, scope = dotted_name(node), frame.statement.scope
        if scope.writers(dotted) and dotted.partition(".")[0] not in frame.locals:
            value = flow.value_before(dotted, frame.statement, frame.context)
            if value is not ABSENT:
                return value
        return self.attribute(frame.evaluate(node.value), node.attr.value, frame, frame.location(node))

    def attribute(self, owner: Value, name: str, frame: Frame, location: Location) -> Value:
        if isinstance(owner, Choice):
            present = [option for option in owner.options if not is_none(option)]
            return choice(self.attribute(option, name, frame, location) for option in present)
        value = self._known_attribute(owner, name, frame, location)
        if value is not ABSENT:
            return value
        if isinstance(owner, Super) and self.callers and isinstance(owner.receiver, Call):
            # A method of a library's base class.
            owner = owner.receiver
        made_by = owner.callee() if isinstance(owner, Call) else owner
        dotted = f"{made_by.dotted}.{name}" if isinstance(made_by, Unknown) and made_by.dotted else ""
        return Unknown(location, dotted, name, owner, kind=attribute_type(owner, name))

    def _known_attribute(self, owner: Value, name: str, frame: Frame, location: Location) -> Value:
        if isinstance(owner, Module):
            return flow.module_attribute(owner.path, name, frame.context, location, frame.statement)
        if isinstance(owner, Class):
            return classes.class_attribute(owner, name, owner)
        if isinstance(owner, Super):
            return classes.class_attribute(owner.of, name, owner.receiver, skip=1)
        if isinstance(owner, Function):
            if name in ("__name__", "name"):
                return literal(owner.statement.name, line_location(owner.statement), frame.origin)
            return (name == "__doc__" and docstring_of(owner.statement, owner.context)) or ABSENT
        if isinstance(owner, Call | Unknown) and (of := classes.class_of(owner)):
            if isinstance(owner, Unknown):
                return classes.annotated_attribute(owner, of, name, frame.context, location)
            return classes.instance_attribute(owner, of, name, frame.context, location)
        if isinstance(owner, Call):
            # `Agent(instructions=…).instructions` is a decorator, and not the text that was passed.
            return ABSENT if name in _PROMPT_DECORATORS else owner.keywords.get(name)
        if isinstance(owner, Map):
            # Settings libraries give a file's keys as attributes.
            return owner.get(name)
        if name == "value" and isinstance(owner, Str | Const):
            # An enum's member stands for its value.
            return owner
        return parent_path(owner, frame, location) if name == "parent" and isinstance(owner, Str) else ABSENT

    def _subscript(self, node: cst.Subscript, frame: Frame) -> Value:
        container, location = frame.evaluate(node.value), frame.location(node)
        indexes = [element.slice.value for element in node.slice if isinstance(element.slice, cst.Index)]
        if not indexes:
            bounds = _bounds(node.slice[0].slice, frame)
            return map_options(container, lambda option: sliced(option, bounds, location))
        if len(indexes) > 1:
            index: Value = Seq(tuple(Item(frame.evaluate(part), frame.location(part)) for part in indexes), location)
        else:
            index = frame.evaluate(indexes[0])
        if isinstance(container, Class):
            return container
        found = containers.item_at(container, index, location)
        present = [option for option in options(found) if option is not ABSENT]
        return choice(present) if present else Unknown(location, key=constant(index) or "", owner=container)

    def _call(self, node: cst.Call, frame: Frame) -> Value:
        call = describe_call(node, frame)
        if isinstance(node.func, cst.Attribute) and call.name in library.METHODS:
            receiver = frame.evaluate(node.func.value)
            is_plain = not (
                isinstance(receiver, Unknown) and (receiver.dotted.startswith("os") or classes.class_of(receiver))
            )
            if is_plain and (value := library.call_method(receiver, call, frame)):
                return value
        call = partials.completed(call) or call
        return map_options(call.callee(), lambda callee: self._result(callee, call, frame) or _made_by(callee, call))

    def after_call(self, name: str, old: Value, node: cst.Call, frame: Frame) -> Value:
        if self.is_exhausted:
            return containers.opened(old, frame.location(node))
        return side_effects.after_call(name, old, node, frame)

    def _result(self, callee: Value, call: Call, frame: Frame) -> Value | None:
        if isinstance(callee, Function):
            return self.invoke(callee, call, frame)
        if isinstance(callee, Lambda):
            names = [parameter.name.value for parameter in callee.node.params.params]
            given = {name: call.argument(name, position) for position, name in enumerate(names)}
            return callee.frame.with_locals(given).evaluate(callee.node.body)
        if not isinstance(callee, Unknown):
            return None
        if isinstance(callee.owner, Class) and (instance := classes.validated(callee.owner, call)):
            return instance
        if callee.dotted == "builtins.super" and (owner := frame.statement.scope.scope).keyword == "class":
            return Super(Class(owner, frame.context), frame.evaluate(cst.Name("self")), call.location)
        if self.callers and (default := form_default(callee.dotted, call)):
            return default
        return library.call_builtin(callee.dotted, call, frame) or converted_messages(call) or prefixed_prompt(call)

    def invoke(self, function: Function, call: Call | None, caller: Frame | None = None) -> Value | None:
        """What the function returns, or None if nothing is known of that. Without a `call`, parameters are unknown."""
        statement = function.statement
        may_extend = self.seeks_prose and self._follow_calls_until - CALL_STEP_BUDGET < self._steps < PROSE_STEP_BUDGET
        if may_extend and holds_prose(statement):
            self._follow_calls_until = self._steps + CALL_STEP_BUDGET
        if (
            len(self._calling) >= self._max_call_depth
            or (statement in self._calling and not _walks_known_data(call))
            or self._steps > self._follow_calls_until
        ):
            return None
        self._calling.append(statement)
        try:
            receiver = function.receiver
            bound = bind(function, call) if call else {"self": lambda: receiver} if receiver else {}
            context = function.context.binding(statement, bound, caller)
            endings = list(reachable("return", statement, context))
            results = [_returned(ending, function, context) for ending in endings]
        except BrokenStatementError as error:
            self.broken[error.path] = error
            return None
        finally:
            self._calling.pop()
        unusual: Unusual = {
            result: partial(is_return_skipped, endings[index], endings[:index], context)
            for index, result in enumerate(results)
            if isinstance(result, Str | Choice) and results.count(result) == 1
        }
        return merge(results, unusual) if any(map(_says_something, results)) else None


class Tracer(Evaluator):
    """Evaluates an expression again, for `traced`: with what the callers pass, and with settings at their defaults."""

    # Past `TRACE_STEPS` it follows no more calls or callers, but finishes what it has begun.
    _max_steps = 3 * TRACE_STEPS
    _max_call_depth = 2 * MAX_CALL_DEPTH

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.callers = Callers(self.root, self._may_search)
        self._contexts: dict[Context, Context] = {}
        self._depth = 0

    def renew_budget(self, steps: int = TRACE_STEPS) -> None:
        super().renew_budget(steps)
        self._searches = 0

    def trace(self, node: cst.BaseExpression, frame: Frame) -> Value:
        try:
            names = {name: self._own(value) for name, value in frame.locals.items()}
            return Frame(self._context(frame.context), frame.statement, frame.origin, names, frame.inside).evaluate(
                node
            )
        except (UnreadableError, RecursionError):
            # Whatever went wrong is in code that the request may not depend on.
            return frame.unknown(node)

    def evaluate(self, node: cst.BaseExpression, frame: Frame) -> Value:
        # Arguments and entries are evaluated when someone asks, which may be long after the trace.
        if not self._depth:
            self.renew_budget()
        self._depth += 1
        try:
            return super().evaluate(node, frame) if self._depth < TRACE_DEPTH else frame.unknown(node)
        finally:
            self._depth -= 1

    def _stored(self, store: str, key: str) -> Value:
        return stored_values(store, key, self.root) if self._may_search() else ABSENT

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= TRACE_SEARCHES and self._steps < TRACE_STEPS

    def _finished(self, value: Value, node: cst.BaseExpression, frame: Frame) -> Value:
        if type(value) is Unknown and (store := store_behind(value)):
            stored = partial(self._stored, store, value.key)
            found = self.root.remembered((store, value.key), stored, ABSENT)
            value = value if found is ABSENT else found
        if type(node) is cst.Name and type(value) is Choice:
            value = narrowed(node.value, value, frame)
        # What the user picks from a menu is no default.
        is_menu = type(value) is Choice and len(set(map(constant, value.options)) - {None}) > MAX_DEFAULTS
        return frame.unknown(node) if is_menu else value

    def _known_attribute(self, owner: Value, name: str, frame: Frame, location: Location) -> Value:
        if isinstance(owner, Call) and owner.name == "parse_args":
            return parsed_default(owner, name, self.root)
        return super()._known_attribute(owner, name, frame, location)

    def _context(self, context: Context) -> Context:
        if context.evaluator is self:
            return context
        if not context.bound:
            return self.root
        if context not in self._contexts:
            bound = {
                block: {name: self._own_later(value) for name, value in names.items()}
                for block, names in context.bound.items()
            }
            self._contexts[context] = Context(self, bound)
            self._contexts[context].caller = context.caller
        return self._contexts[context]

    def _own_later(self, value: Lazy) -> Lazy:
        return once(lambda: self._own(value()))

    def _own(self, value: Value) -> Value:
        """A value of the plain evaluator's as this one sees it."""
        if isinstance(value, Self) and (of := classes.class_of(value)):
            return some_instance(Class(of.statement, self._context(of.context)))
        if isinstance(value, Class):
            return Class(value.statement, self._context(value.context))
        if isinstance(value, Function):
            return Function(value.statement, self._context(value.context), value.receiver and self._own(value.receiver))
        return traced(value)


def result_of(value: Value) -> Value:
    """What a function or lambda returns; any other value as it is. Frameworks accept either for a prompt."""
    if isinstance(value, Function):
        return value.context.evaluator.invoke(value, None) or Unknown(value.location)
    if isinstance(value, Lambda):
        names = [parameter.name.value for parameter in value.node.params.params]
        return value.frame.with_locals(dict.fromkeys(names, Unknown(value.location))).evaluate(value.node.body)
    return value


def _walks_known_data(call: Call | None) -> bool:
    """A function that calls itself on each part of a written list or dict comes to an end."""
    given = call.argument(0) if call else ABSENT
    return isinstance(given, Seq | Map) or constant(given) is not None


def _made_by(callee: Value, call: Call) -> Call:
    """Where a factory chooses among classes, each makes an instance of its own."""
    if isinstance(callee, Class) and callee is not call.callee():
        return Call(callee.statement.name, ready(callee), call.arguments, call.keywords, call.location)
    return call


def _returned(statement: Statement, function: Function, context: Context) -> Value:
    if statement.code == "return self" and function.receiver:
        return classes.after_method(function, context)
    node = node_of(statement)
    if isinstance(node, cst.Return) and node.value:
        return Frame(context, statement, TextOrigin(statement.scope.name, statement)).evaluate(node.value)
    return NONE


def _says_something(value: Value) -> bool:
    return any(
        bool(option.parameter or option.key or option.index) if isinstance(option, Unknown) else not is_none(option)
        for option in options(value)
    )


def _bounds(node: cst.BaseSlice, frame: Frame) -> slice | None:
    if not isinstance(node, cst.Slice):
        return None
    given = [frame.evaluate(bound) if bound else NONE for bound in (node.lower, node.upper, node.step)]
    numbers = [bound.value for bound in given if isinstance(bound, Const) and not isinstance(bound.value, float)]
    return slice(*numbers) if len(numbers) == len(given) else None
