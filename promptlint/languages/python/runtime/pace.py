"""How often a piece of code runs, against how often one request is sent."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import libcst as cst

from promptlint.languages.python.frames import Context, Frame, Site
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime.function_uses import calling_frame
from promptlint.languages.python.runtime.route import Repeater, Route
from promptlint.languages.python.runtime.sites import (
    SETUP_METHODS,
    is_inside,
    loops_around,
    parents_of,
)
from promptlint.languages.python.signatures import has_decorator
from promptlint.model import Lifetime
from promptlint.values.types import (
    Location,
)

_CACHING_DECORATORS = ("cache", "cached", "cached_property", "cache_data", "cache_resource")


class Pace:
    def __init__(self, find_route: Callable[[], Route], is_sent: bool = True) -> None:
        """Without `is_sent`, the route ends at a text that we do not see sent."""
        self._find_route = find_route
        self._is_sent = is_sent
        self._known: dict[tuple[Context, Statement, bool], Lifetime] = {}

    @cached_property
    def route(self) -> Route:
        return self._find_route()

    def of(self, location: Location) -> Lifetime:
        """How often the code there runs."""
        if not isinstance(location, Site):
            return "unknown"
        parents = parents_of(location) if "lambda" in location.statement.code else ()
        for function, taker in pairwise(parents):
            if isinstance(function, cst.Lambda) and not self._is_sent_from(function):
                # A framework calls what it is given for a prompt on each run, and a default's factory for each object.
                is_prompt = isinstance(taker, cst.Arg) and getattr(taker.keyword, "value", "") != "default_factory"
                return "call" if is_prompt else "unknown"
        return self.at(location.frame)

    def at(self, frame: Frame, is_in_body: bool = False) -> Lifetime:
        """How often the statement runs, against how often the request is sent. For a loop, `is_in_body` asks that of
        its turns."""
        key = frame.context, frame.statement, is_in_body
        if key not in self._known:
            self._known[key] = self._find(frame, is_in_body)
        return self._known[key]

    def on_entering(self, position: int) -> Lifetime:
        """How often the function of that step is called, against how often the request is sent."""
        inner = Route(self.route.steps[: position + 1]).repeaters
        is_repeated = any(repeater.is_sure and not is_own_handler(repeater) for repeater in inner)
        return "conversation" if is_repeated else "call"

    def _is_sent_from(self, function: cst.Lambda) -> bool:
        return any(function in parents_of(step.site) for step in self.route.steps)

    def _find(self, frame: Frame, is_in_body: bool) -> Lifetime:
        statement, scope = frame.statement, frame.statement.scope
        position = self.route.position_in(scope)
        if position is None:
            return self._elsewhere(frame)
        steps = self.route.steps
        between = [repeater for step in steps[:position] for repeater in step.repeaters]
        between += [
            repeater
            for repeater in steps[position].repeaters
            if not _encloses(repeater, statement, steps[position].site.statement, is_in_body)
        ]
        if not self._is_sent and scope.name in SETUP_METHODS:
            return "conversation"
        is_ahead_of_loop = not self._is_sent and any(
            later.keyword in ("for", "while") and later.start > statement.start for later in scope.children
        )
        is_at_import = scope.keyword != "def" and not loops_around(statement) and not is_in_body
        # A script that sends its one request straight away computes all of it anew on each run.
        is_sent_from_here = self.route.is_single or statement.start == steps[position].site.statement.start
        is_kept = is_at_import and not (self._is_sent and (is_sent_from_here or position == 0))
        if any(repeater.is_sure for repeater in between) or is_ahead_of_loop or is_kept:
            is_rerun = any(repeater.kind == "handler" for repeater in steps[position].repeaters)
            return "process" if is_at_import and not is_rerun else "conversation"
        return "call"

    def _elsewhere(self, frame: Frame) -> Lifetime:
        scope = frame.statement.scope
        if scope.keyword != "def":
            return "unknown" if loops_around(frame.statement) else "process"
        if has_decorator(scope, *_CACHING_DECORATORS):
            return "conversation" if scope.parameters else "process"
        if caller := calling_frame(frame):
            return self.at(caller)
        if scope.name in SETUP_METHODS:
            return "conversation"
        # With no caller, it is a property or a function that the framework calls for each request.
        bound = frame.context.bound.get(scope)
        return "call" if bound is not None and not any("." in name for name in bound) else "unknown"


def is_own_handler(repeater: Repeater) -> bool:
    """Whether the step's own function is the handler, and not one that the step registers."""
    return repeater.kind == "handler" and not isinstance(repeater.location, Site)


def _encloses(repeater: Repeater, statement: Statement, sending: Statement, is_in_body: bool) -> bool:
    """Whether the statement runs anew each time that the repeater sends the request."""
    if repeater.loop:
        is_header = statement.start == repeater.loop.start
        return is_inside(statement, repeater.loop) or (is_header and (is_in_body or statement.keyword == "while"))
    if is_own_handler(repeater):
        return True
    return repeater.kind == "items" and statement.start == sending.start
