"""The chain of calls that leads to a request, with the loops and handlers on it."""

from typing import NamedTuple

from tree_sitter import Node

from promptlint.languages.typescript.naming import function_name
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import CALLS, FUNCTIONS, LOOPS, ancestors, function_around, holder_of

_ITERATING = ("map", "forEach", "flatMap", "setInterval", "mapLimit", "pMap")
# What a server or a bot is given to answer with.
_HANDLING = ("get", "post", "put", "patch", "all", "on", "message", "command", "event", "mutation", "serve")
_HANDLERS = ("GET", "POST", "PUT", "PATCH", "handler")
_MAX_STEPS = 4
_MAX_CALLERS = 6


class Step(NamedTuple):
    site: Site
    function: Node | None
    """The function around it, past those that a loop such as `map` calls."""
    loops: tuple[Node, ...]
    """The loops and iterating callbacks around it in that function, innermost first."""

    @property
    def handler(self) -> Node | None:
        function, module = self.function, self.site.module
        if function is None:
            return None
        taker = holder_of(holder_of(function))
        is_given = taker.type in CALLS and module.called(taker) in _HANDLING
        is_named = function_name(module, function) in _HANDLERS and function_around(function) is None
        return function if is_given or is_named else None

    @property
    def repeater(self) -> Site | None:
        node = self.loops[0] if self.loops else self.handler
        return self.site.at(node) if node else None


def step_at(site: Site) -> Step:
    loops = []
    for node in ancestors(site.node):
        taker = holder_of(holder_of(node)) if node.type in FUNCTIONS else node
        if node.type in LOOPS or (node != taker and taker.type in CALLS and site.module.called(taker) in _ITERATING):
            loops += [] if is_retry(site.at(node)) else [node]
        elif node.type in FUNCTIONS:
            return Step(site, node, tuple(loops))
    return Step(site, None, tuple(loops))


def is_retry(loop: Site) -> bool:
    """Its body is a `try` that leaves the loop once it succeeds."""
    body = loop.node.child_by_field_name("body")
    for statement in body.named_children if body and loop.node.type in LOOPS else ():
        tried = statement.child_by_field_name("body") if statement.type == "try_statement" else None
        if tried and tried.named_children and tried.named_children[-1].type in ("return_statement", "break_statement"):
            return not any(
                word in loop.source.text[tried.start_byte : tried.end_byte] for word in ("continue", ".push(")
            )
    return False


def route_to(site: Site, steps_left: int = _MAX_STEPS) -> list[Step]:
    """From the request outwards. Of several callers, one that repeats is taken."""
    step = step_at(site)
    if step.function is None or step.handler or not steps_left:
        return [step]
    if binding := site.context.bound.get(step.function):
        return [step, *route_to(binding.caller, steps_left - 1)]
    callers = site.evaluator.callers(site.at(step.function))
    for caller in callers[:_MAX_CALLERS]:
        outer = route_to(caller, steps_left - 1)
        if len(callers) == 1 or any(further.repeater for further in outer):
            return [step, *outer]
    return [step]
