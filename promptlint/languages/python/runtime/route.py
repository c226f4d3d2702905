"""The calls that lead to a request, and the loops and handlers among them that send it again."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import libcst as cst

from promptlint.languages.python.frames import Site, is_same, line_location
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime import graphs
from promptlint.languages.python.runtime.function_uses import Use, UseFinder, call_around, caller_of
from promptlint.languages.python.runtime.handlers import handler_mark, maps_over_items, registers_handler
from promptlint.languages.python.runtime.sites import (
    COMPREHENSIONS,
    blocks_around,
    is_inside,
    last_name,
    loops_around,
    nodes_in,
    origin_of,
    parents_of,
    root_of,
    statements_with,
)
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.values.types import Location

MAX_STEPS = 8
# The functions whose uses are searched for one request.
MAX_SEARCHES = 8

_BATCH_METHODS = ("batch", "abatch", "batch_as_completed", "abatch_as_completed", "kickoff_for_each")
_RERUNNING = from_all_frameworks(lambda framework: framework.rerunning_calls)


class Repeater(NamedTuple):
    kind: Literal["loop", "retry", "recursion", "items", "handler", "cycle", "memory"]
    """`retry` and `recursion` may end after one call. `items` is a comprehension, `map`, `.batch`, or several calls.
    `cycle` and `memory` are a graph's or an agent's own: a loop within one run, and state kept between runs."""
    location: Location
    loop: Statement | None = None

    @property
    def is_sure(self) -> bool:
        return self.kind not in ("retry", "recursion")


class Step(NamedTuple):
    """One call on the way: the request itself, or a call of the function that holds the step before."""

    site: Site
    repeaters: tuple[Repeater, ...]
    """Those in its function, the innermost first."""


class Route(NamedTuple):
    steps: tuple[Step, ...]
    """From the request outwards."""
    is_single: bool = False
    """It is the only way there, and starts at the top of a script."""

    @property
    def repeaters(self) -> list[Repeater]:
        return [repeater for step in self.steps for repeater in step.repeaters]

    @property
    def first_repeater(self) -> Repeater | None:
        """The innermost that surely sends the request again."""
        return next((repeater for repeater in self.repeaters if repeater.is_sure), None)

    @property
    def only_retries_errors(self) -> bool:
        """Whether each loop on the way is left as soon as the call has succeeded."""
        return all(
            repeater.kind == "retry" and _leaves_after_trying(step.site.statement)
            for step in self.steps
            for repeater in step.repeaters
        )

    def in_conversation(self) -> "Route":
        """Where the messages grow, a loop that might have been a retry is the conversation's own."""
        steps = (step._replace(repeaters=tuple(map(_as_sure, step.repeaters))) for step in self.steps)
        return self._replace(steps=tuple(steps))

    def position_in(self, scope: Statement) -> int | None:
        """Which step stands in that function or module."""
        return next((index for index, step in enumerate(self.steps) if is_same(step.site.statement.scope, scope)), None)


def known_steps(site: Site) -> tuple[Step, ...]:
    """The site, and the calls that the evaluator followed to reach it."""
    steps = [step_at(site)]
    while len(steps) < MAX_STEPS and (caller := caller_of(steps[-1].site.frame)):
        steps.append(step_at(caller, _is_handed_over(caller, steps[-1].site.statement.scope)))
    return tuple(steps)


def step_of(use: Use) -> Step:
    return step_at(use.site, use.call is None)


def step_at(site: Site, is_handed_over: bool = False) -> Step:
    """`is_handed_over`: the site is a call that is given the function, and runs it as it sees fit."""
    return Step(site, (*(_run_by(site) if is_handed_over else ()), *_repeaters(site)))


class RouteFinder:
    def __init__(self, uses: UseFinder) -> None:
        self._uses = uses
        self._searches = 0

    def extended(self, steps: Sequence[Step]) -> Route:
        """Goes on through the callers, by a way that repeats if there is one."""
        route, scope = Route(tuple(steps)), steps[-1].site.statement.scope
        if route.first_repeater or scope.keyword != "def":
            return route._replace(is_single=scope.keyword == "module")
        if len(steps) >= MAX_STEPS or self._searches >= MAX_SEARCHES:
            return route
        self._searches += 1
        uses = self._uses.of(scope)
        outer = [step_of(use) for use in uses.found if route.position_in(use.site.statement.scope) is None]
        ways = []
        for step in sorted(outer, key=lambda step: not Route((step,)).first_repeater):
            ways.append(self.extended((*steps, step)))
            if ways[-1].first_repeater:
                return ways[-1]
        if again := _called_again(uses.found):
            return Route((*steps, Step(again.site, (Repeater("items", again.site),))))
        if len(ways) != 1:
            return route
        is_only = uses.is_complete and len(uses.found) == 1 and uses.found[0].call is not None
        # A decorator may hand the function to anything.
        return ways[0]._replace(is_single=ways[0].is_single and is_only and not scope.decorators)


def _leaves_after_trying(statement: Statement) -> bool:
    block = statement.parent
    if block is None or block.keyword != "try":
        return False
    return any(inner.parent is block and inner.keyword in ("return", "break") for inner in block.descendants())


def _as_sure(repeater: Repeater) -> Repeater:
    return repeater._replace(kind="loop") if repeater.kind == "retry" else repeater


def _called_again(uses: Sequence[Use]) -> Use | None:
    """A call that surely follows another in the same block, as in `gather(ask(a), ask(b))`."""
    calls = [use for use in uses if use.call is not None]
    pairs = ((use, earlier) for index, use in enumerate(calls) for earlier in calls[:index])
    return next((use for use, earlier in pairs if _is_made_after(use.site, earlier.site)), None)


def _is_made_after(site: Site, earlier: Site) -> bool:
    is_either = any(isinstance(parent, cst.IfExp | cst.BooleanOperation) for parent in parents_of(site))
    return site.statement.parent is earlier.statement.parent and not is_either


def _is_handed_over(caller: Site, function: Statement) -> bool:
    return last_name(caller.node) != function.name and function.name != "__init__"


def _run_by(site: Site) -> Iterator[Repeater]:
    if last_name(site.node) == "partial" and (outer := call_around(site)):
        site = outer
    if maps_over_items(site):
        yield Repeater("items", site)
    elif registers_handler(site):
        yield Repeater("handler", site)
    elif graphs.adds_node(site) and graphs.is_on_cycle(site):
        yield Repeater("cycle", site)
    elif graphs.adds_node(site) and graphs.keeps_state(site):
        yield Repeater("memory", site)


def _repeaters(site: Site) -> Iterator[Repeater]:
    frame, statement = site.frame, site.statement
    if last_name(site.node) in _BATCH_METHODS:
        yield Repeater("items", site)
    for parent in parents_of(site) if "for" in statement.code or "lambda" in statement.code else ():
        if isinstance(parent, COMPREHENSIONS) and not any(node is site.node for node in nodes_in(parent.for_in.iter)):
            yield Repeater("items", Site(frame, parent))
        elif isinstance(parent, cst.Lambda) and (taker := call_around(Site(frame, parent))):
            yield from _run_by(taker)
    for loop in loops_around(statement):
        yield Repeater("retry" if _may_be_retry(loop, site) else "loop", line_location(loop), loop)
    scope = statement.scope
    if scope.keyword == "def" and (again := _recursion_in(scope)):
        yield Repeater("recursion", line_location(again))
    if mark := handler_mark(scope, root_of(frame)) if scope.keyword == "def" else _rerun_mark(site):
        yield Repeater("handler", mark)


def _recursion_in(function: Statement) -> Statement | None:
    own_name = f"self.{function.name}" if function.scope.keyword == "class" else function.name
    for statement in statements_with(own_name, function):
        if any(_is_call_of(node, own_name) for node in nodes_in(node_of(statement))):
            return statement
    return None


def _is_call_of(node: cst.CSTNode, name: str) -> bool:
    return isinstance(node, cst.Call) and dotted_name(node.func) == name


def _may_be_retry(loop: Statement, site: Site) -> bool:
    """Whether the loop brings no new input, and can be left once the call is done."""
    statement, node = site.statement, node_of(loop)
    if any(
        block.keyword == "with" and block.code[4:].strip(" :") in loop.written for block in blocks_around(statement)
    ):
        # Tenacity's `for attempt in …: with attempt:`.
        return True
    code = loop.outline.code
    words = ("return", "break")
    if statement.keyword != "return" and not any(word in code[statement.end : loop.end] for word in words):
        return False
    exits = [
        inner
        for inner in loop.descendants()
        if inner.start >= statement.start
        and inner.scope is loop.scope
        and (inner.keyword == "return" or (inner.keyword == "break" and loops_around(inner)[0] is loop))
        and not any(block.keyword == "except" and is_inside(block, loop) for block in blocks_around(inner))
    ]
    certain = {statement.parent, *blocks_around(statement)}
    if any(inner.parent in certain or (inner.parent and inner.parent.clauses[0].keyword == "try") for inner in exits):
        return True
    if isinstance(node, cst.For):
        return bool(exits) and last_name(node.iter) in ("range", "count", "Retrying", "AsyncRetrying")
    return bool(exits) and not statements_with("input", loop)


def _rerun_mark(site: Site) -> Location | None:
    """The call that makes a framework run the whole script again for each message."""
    for dotted in _RERUNNING:
        for statement in statements_with(dotted.rpartition(".")[2], site.statement.scope):
            for node in nodes_in(node_of(statement)):
                if isinstance(node, cst.Call) and origin_of(node.func, site.frame.context.at(statement)) == dotted:
                    return line_location(statement)
    return None
