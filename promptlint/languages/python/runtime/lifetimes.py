"""How long a run-time value stays the same, as one request sees it.

Two things bound that: what the value is made from, and how often it is computed. A clock that is read ahead of the
loop that sends the request is the same for all of that loop's calls.
"""

import builtins
from collections.abc import Callable, Iterable
from functools import cached_property

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.classes import class_of, origins
from promptlint.languages.python.frames import Class, Frame, Function, Lambda, Module, Self, Site
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime import clocks, sources
from promptlint.languages.python.runtime.function_uses import Use, UseFinder
from promptlint.languages.python.runtime.pace import Pace, is_own_handler
from promptlint.languages.python.runtime.route import Route, Step, step_of
from promptlint.languages.python.runtime.sites import (
    COMPREHENSIONS,
    is_inside,
    last_name,
    loops_around,
    nodes_in,
)
from promptlint.languages.python.signatures import bind
from promptlint.languages.python.syntax import children, node_of
from promptlint.model import Lifetime
from promptlint.values.export import UNTIMED, Timing
from promptlint.values.types import (
    Call,
    Choice,
    Const,
    Literal,
    Location,
    Map,
    Parameter,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    constant,
    known,
    location_of,
    options,
)

MAX_DEPTH = 14
# For one hole.
MAX_VALUES = 120
# What looking for a function's callers counts for.
SEARCH_COST = 25

_FIXED = Timing("process")
_ORDER: tuple[Lifetime, ...] = ("process", "conversation", "unknown", "call")
# These give the same for the same arguments.
_PURE_BUILTINS = frozenset(dir(builtins)) - {"open", "next", "eval", "vars", "locals", "globals", "getattr"}
_PURE_MODULES = ("json", "textwrap", "re", "math", "string", "html", "base64", "yaml", "datetime")
_PURE_METHODS = frozenset(dir(str)) | {"get", "items", "keys", "values", "isoformat", "strftime", "model_dump_json"}


class Lifetimes:
    def __init__(self, find_route: Callable[[], Route], uses: UseFinder, is_sent: bool = True) -> None:
        """Without `is_sent`, the route ends at a text that we do not see sent, and callers are not searched."""
        self._pace = Pace(find_route, is_sent)
        self._uses = uses
        self._is_sent = is_sent
        self._budget = [0]
        self._depth = 0
        self._known: dict[Value, Timing] = {}
        self._parameters: dict[Parameter, Timing] = {}

    @classmethod
    def of_loose_text(cls, frame: Frame, uses: UseFinder) -> "Lifetimes":
        """For the text of a statement that is not seen to send it."""
        return cls(lambda: Route((Step(Site(frame, cst.Ellipsis()), ()),)), uses, is_sent=False)

    def timing_of(self, value: Value) -> Timing:
        self._budget[0] = MAX_VALUES
        try:
            return self._of(value)
        except UnreadableError:
            return UNTIMED

    def _of(self, value: Value) -> Timing:
        if isinstance(value, Const | Literal | Function | Class | Lambda | Module):
            return _FIXED
        if value not in self._known:
            self._known[value] = self._of_new(value)
        return self._known[value]

    def _of_new(self, value: Value) -> Timing:
        self._budget[0] -= 1
        if self._budget[0] < 0 or self._depth > MAX_DEPTH:
            return UNTIMED
        self._depth += 1
        try:
            if isinstance(value, Choice):
                return self._of_choice(value)
            if isinstance(value, Unknown | Call):
                return self._of_opaque(value)
            return self._of_all(_members(value))
        finally:
            self._depth -= 1

    def _of_all(self, values: Iterable[Value]) -> Timing:
        return _shortest(map(self._of, values))

    def _of_choice(self, value: Choice) -> Timing:
        if not self._is_sent and len(value.options) > 2:
            return UNTIMED
        if picked := self._picked_by_loop(value):
            return picked
        if value.is_repeat and (timing := self._of(value.options[0])).lifetime == "call":
            return timing
        fixed = [option for option in value.options if isinstance(option, Const) or constant(option) is not None]
        others = [option for option in value.options if option not in fixed]
        timings = [self._of(option) for option in others]
        timing = _shortest(timings)
        # A default beside a value is no branch. Among texts, we do not know which is taken or what decides that.
        is_default = len(others) == 1 and len(fixed) == 1 and isinstance(others[0], Unknown | Call)
        is_counter = timing.cause == "counter" and not any(isinstance(option, Str) for option in others)
        if is_default and _is_number(fixed[0]) and _is_left_by_loop(others[0]):
            return timing._replace(cause="counter")
        if is_default or is_counter or (timings and not fixed and len(set(timings)) == 1 and timing != _FIXED):
            return timing
        return timing if others and not fixed and timing.lifetime == "conversation" else Timing("unknown", timing.cause)

    def _picked_by_loop(self, value: Value) -> Timing | None:
        """For what a loop around the request takes from a list that is written out."""
        places = [location_of(option) for option in options(value)]
        for listed, frame in self._looped_over:
            if all(place and _holds(listed, place) for place in places):
                return Timing(self._pace.at(frame, is_in_body=True), "item")
        return None

    @cached_property
    def _looped_over(self) -> list[tuple[Location, Frame]]:
        found = []
        for step in self._pace.route.steps:
            for loop in (repeater.loop for repeater in step.repeaters if repeater.loop and repeater.is_sure):
                node, frame = node_of(loop), step.site.frame.context.at(loop)
                listed = _iterated(frame.evaluate(node.iter)) if isinstance(node, cst.For) else None
                found += [(listed.location, frame)] if isinstance(listed, Seq | Map) else []
        return found

    def _of_opaque(self, value: Unknown | Call) -> Timing:
        if isinstance(value, Unknown) and value.parameter:
            if value.parameter not in self._parameters:
                self._parameters[value.parameter] = self._of_parameter(value.parameter)
            return self._parameters[value.parameter]
        if isinstance(value, Self):
            return self._of_instance(value)
        location = value.location
        if isinstance(location, Site) and _is_loop_variable(location):
            return self._of_loop_variable(location)
        if picked := self._picked_by_loop(value):
            return picked
        if not isinstance(location, Site):
            return self._of_name(value) or self._of_statement(location)
        timing = self._of_call(value, location) if isinstance(value, Call) else self._of_unknown(value, location)
        if timing.cause == "clock" and clocks.is_shown_coarsely(location):
            return Timing("process", "date")
        if timing.lifetime == "process":
            return timing
        return _capped(timing, self._pace.of(location))

    def _of_name(self, value: Value) -> Timing | None:
        """For a library's object that stands for settings, or for the web request in hand."""
        cause = sources.cause_of(value.dotted) if isinstance(value, Unknown) else None
        if cause == "setting":
            return Timing("process", cause)
        return Timing("call", cause) if cause == "input" else None

    def _of_instance(self, value: Value) -> Timing:
        is_settings = class_of(value) and any(sources.cause_of(origin) == "setting" for origin in origins(value))
        return Timing("process", "setting") if is_settings else UNTIMED

    def _of_statement(self, location: Location) -> Timing:
        """For a value that stands for what a loop or an augmented assignment leaves in a variable."""
        start, end = location.offsets
        files = self._uses.root.evaluator.files
        is_python = location.source.path.lower().endswith((".py", ".ipynb")) and start < end
        statement = outline_of(files, location.source.path).statement_at(start) if is_python else None
        if statement is None or statement.start != start or statement.name:
            return UNTIMED
        node, frame = node_of(statement), self._uses.root.at(statement)
        if self._pace.route.position_in(statement.scope) is None:
            return UNTIMED
        if statement.keyword in ("for", "while"):
            # An earlier turn has changed it.
            is_sending = self._is_on_route(statement)
            return Timing(self._pace.at(frame, is_in_body=True)) if is_sending else UNTIMED
        if isinstance(node, cst.AugAssign) and isinstance(frame.evaluate(node.value), Const):
            is_kept = isinstance(node.target, cst.Attribute) or any(map(self._is_on_route, loops_around(statement)))
            return Timing(self._pace.at(frame), "counter") if is_kept else UNTIMED
        return _capped(UNTIMED, self._pace.at(frame))

    def _of_loop_variable(self, variable: Site) -> Timing:
        frame, node = variable.frame, node_of(variable.statement)
        if not isinstance(node, cst.For):
            return UNTIMED
        if not self._is_on_route(frame.statement):
            return self._of(frame.evaluate(node.iter))
        is_first = isinstance(node.target, cst.Tuple) and node.target.elements[0].value is variable.node
        is_counting = last_name(node.iter) in ("range", "count") or (is_first and last_name(node.iter) == "enumerate")
        return Timing(self._pace.at(frame, is_in_body=True), "counter" if is_counting else "item")

    def _is_on_route(self, loop: Statement) -> bool:
        """Whether the request is sent from inside that loop."""
        return any(is_inside(step.site.statement, loop) for step in self._pace.route.steps)

    def _of_unknown(self, value: Unknown, site: Site) -> Timing:
        node, frame = site.node, site.frame
        if named := self._of_name(value):
            return named
        if value.owner is not None and not _is_slice(node):
            return self._of_part(value, value.owner)
        if isinstance(node, COMPREHENSIONS):
            is_sending = any(
                getattr(repeater.location, "node", None) is node for repeater in self._pace.route.repeaters
            )
            return Timing("call", "item") if is_sending else self._of(frame.evaluate(node.for_in.iter))
        if isinstance(node, cst.Param):
            is_mapped = any(repeater.kind == "items" for repeater in self._pace.route.repeaters)
            return Timing("call", "item") if is_mapped else UNTIMED
        if isinstance(node, cst.Call):
            return self._of_call(describe_call(node, frame), site)
        if isinstance(node, cst.Name | cst.Attribute):
            # A format in an f-string hides the value that it is applied to.
            plain = frame.evaluate(node)
            return UNTIMED if _is_at(plain, node) and not getattr(plain, "owner", None) else self._of(plain)
        if isinstance(node, cst.BinaryOperation | cst.UnaryOperation | cst.Subscript):
            operands = [child for child in children(node) if isinstance(child, cst.BaseExpression)]
            timing = self._of_all(map(frame.evaluate, operands))
            return Timing("process", "date") if timing.cause == "clock" and clocks.is_cut_to_date(site) else timing
        return UNTIMED

    def _of_part(self, value: Unknown, owner: Value) -> Timing:
        """For an attribute or an item."""
        if class_of(owner) and isinstance(known(owner), Call):
            # The evaluator has read what the class sets, so this is set from outside.
            return self._of_instance(owner)
        timing = self._of(owner)
        if timing.cause == "clock" and value.key in sources.COARSE_PARTS:
            return Timing("process", "date")
        return _shortest((timing, self._of(value.index()))) if value.index else timing

    def _of_call(self, call: Call, site: Site) -> Timing:
        callee = known(call.callee())
        dotted = callee.dotted if isinstance(callee, Unknown) else ""
        cause = sources.cause_of(dotted)
        if cause == "clock" and sources.is_source(dotted) and len(call.arguments) <= sources.CONVERTERS.get(dotted, 9):
            return clocks.formatted(Timing("call", cause), call)
        if cause in ("date", "setting"):
            return Timing("process", cause)
        if cause in ("random", "input"):
            return Timing("call", cause)
        if isinstance(callee, Class) and (settings := self._of_instance(call)) != UNTIMED:
            return settings
        receiver = callee.owner if isinstance(callee, Unknown) else getattr(callee, "receiver", None)
        if isinstance(callee, Choice) and all(isinstance(way, Unknown) and way.owner for way in callee.options):
            receiver = choice(way.owner for way in callee.options if isinstance(way, Unknown) and way.owner)
        is_module = isinstance(receiver, Unknown) and receiver.dotted and not _is_made(receiver)
        of_receiver = _FIXED if receiver is None or is_module else self._of(receiver)
        if of_receiver.cause == "clock":
            return clocks.formatted(of_receiver, call)
        if not self._is_sent and not _is_pure(dotted):
            return UNTIMED
        arguments = [entry.value for entry in (*call.arguments, *call.keywords.entries.values())]
        timing = _shortest((of_receiver, self._of_all(argument() for argument in arguments)))
        is_pure = _is_pure(dotted) or (receiver is not None and call.name in _PURE_METHODS)
        if is_pure or dotted in sources.CONVERTERS:
            if call.name in ("len", "type", "bool") and timing.lifetime == "call":
                # Many inputs have the same length or type.
                return UNTIMED
            return clocks.formatted(timing, call) if timing.cause == "clock" and call.name == "strftime" else timing
        if call.name == "next" and isinstance(counter := known(call.argument(0)), Call) and counter.name == "count":
            return Timing("call", "counter")
        # What is looked up for each new input is new too. What is made of a clock may be as coarse as a greeting.
        return Timing("call") if timing.lifetime == "call" and timing.cause in ("item", "input", "other") else UNTIMED

    def _of_parameter(self, parameter: Parameter) -> Timing:
        if not self._is_sent:
            return UNTIMED
        function = outline_of(self._uses.root.evaluator.files, parameter.path).statement_at(parameter.offset)
        if function is None:
            return UNTIMED
        position = self._pace.route.position_in(function)
        steps = self._pace.route.steps if position is None else self._pace.route.steps[: position + 1]
        pace: Lifetime = "call" if position is None else self._pace.on_entering(position)
        if position is not None and any(map(is_own_handler, steps[-1].repeaters)):
            return _capped(UNTIMED if _is_injected(function, parameter.name) else Timing("call", "input"), pace)
        self._budget[0] -= SEARCH_COST
        if self._budget[0] < 0:
            return _capped(UNTIMED, pace)
        timings = [
            self._passed(use, parameter.name, self._pace.route if position is None else Route((*steps, step_of(use))))
            for use in self._uses.of(function).found
            if position is None or Route(steps).position_in(use.site.statement.scope) is None
        ]
        return _capped(_shortest(timings) if timings else UNTIMED, pace)

    def _passed(self, use: Use, name: str, route: Route) -> Timing:
        if use.call is None:
            kinds = {repeater.kind for repeater in step_of(use).repeaters if repeater.location is use.site}
            first = list(use.function.statement.parameters)[use.function.receiver is not None :][:1]
            if "handler" in kinds:
                return Timing("call", "input")
            return Timing("call", "item") if "items" in kinds and [name] == first else UNTIMED
        outer = Lifetimes(lambda: route, self._uses)
        outer._budget, outer._depth = self._budget, self._depth
        passed = bind(use.function, use.call).get(name)
        return outer._of(passed()) if passed else UNTIMED


def _capped(timing: Timing, pace: Lifetime) -> Timing:
    """A value changes no more often than it is computed."""
    if pace == "unknown":
        return timing if timing.lifetime in ("process", "conversation") else timing._replace(lifetime="unknown")
    return timing._replace(lifetime=min(timing.lifetime, pace, key=_ORDER.index))


def _shortest(timings: Iterable[Timing]) -> Timing:
    found = []
    for timing in timings:
        found.append(timing)
        if timing.lifetime == "call" and timing.cause != "other":
            break
    return max(found, key=lambda timing: (_ORDER.index(timing.lifetime), timing.cause != "other"), default=_FIXED)


def _is_pure(dotted: str) -> bool:
    module, _, name = dotted.partition(".")
    return name in _PURE_BUILTINS if module == "builtins" else module in _PURE_MODULES


def _is_loop_variable(site: Site) -> bool:
    loop = node_of(site.statement) if site.statement.keyword == "for" else None
    return isinstance(loop, cst.For) and any(node is site.node for node in nodes_in(loop.target))


def _is_number(value: Value) -> bool:
    return isinstance(value, Const) or (constant(value) or "").isdecimal()


def _is_left_by_loop(value: Value) -> bool:
    return isinstance(value, Unknown) and not value.parameter and not isinstance(value.location, Site)


def _members(value: Value) -> list[Value]:
    if isinstance(value, Str):
        return list(value.parts)
    if isinstance(value, Seq):
        return [item.value for item in value.items]
    return [*map(value.get, value.entries), *value.rest] if isinstance(value, Map) else []


def _iterated(value: Value) -> Value:
    while isinstance(value, Call) and value.name in ("enumerate", "tqdm", "reversed") and value.arguments:
        value = value.argument(0)
    return value


def _holds(outer: Location, inner: Location) -> bool:
    return outer.source.path == inner.source.path and outer.offsets[0] <= inner.offsets[0] < outer.offsets[1]


def _is_at(value: Value, node: cst.CSTNode) -> bool:
    return getattr(getattr(value, "location", None), "node", None) is node


def _is_made(value: Value | None) -> bool:
    """Whether it is read from the result of a call, and is not a module or a class that was imported."""
    while isinstance(value, Unknown):
        value = value.owner
    return value is not None


def _is_injected(function: Statement, name: str) -> bool:
    """Whether a web framework fills the parameter with a dependency, which need not come from the request."""
    node = node_of(function)
    parameters = (*node.params.params, *node.params.kwonly_params) if isinstance(node, cst.FunctionDef) else ()
    return any(
        isinstance(part, cst.Call) and last_name(part) in ("Depends", "Security", "Provide")
        for parameter in parameters
        if parameter.name.value == name
        for part in nodes_in(parameter)
    )


def _is_slice(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Subscript) and isinstance(node.slice[0].slice, cst.Slice)
