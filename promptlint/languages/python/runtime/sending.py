"""Completes a request with what only the code around its call shows."""

from collections.abc import Sequence
from functools import cached_property, partial

import libcst as cst
from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.frames import Site
from promptlint.languages.python.runtime.function_uses import UseFinder
from promptlint.languages.python.runtime.globals import set_anywhere
from promptlint.languages.python.runtime.history import HistoryReader, Kept
from promptlint.languages.python.runtime.lifetimes import Lifetimes
from promptlint.languages.python.runtime.marker_places import (
    may_mark_on_the_way,
    with_list_markers,
    with_message_markers,
)
from promptlint.languages.python.runtime.markers import markings_on
from promptlint.languages.python.runtime.route import Repeater, Route, RouteFinder, known_steps
from promptlint.languages.python.runtime.tool_order import unordered_source
from promptlint.languages.python.runtime.trail import Trail
from promptlint.model import History, Repetition, Request, Span
from promptlint.providers.shapes import MARKER_KEYS
from promptlint.recognize.arguments import given, lookup, place_of
from promptlint.recognize.framework import Arguments, Framework, Sink
from promptlint.recognize.switch_entries import Switches
from promptlint.recognize.switches import SwitchReader
from promptlint.values.types import Call, fields_of, truth

# With these, the provider shortens the history by itself.
_COMPACTING = ("context_management", "truncation")


class Sending:
    def __init__(self, call: Call, site: Site, sink: Sink, uses: UseFinder, runs: Sequence[tuple[Call, Site]]) -> None:
        """`runs` are the calls that run it, if it is an agent."""
        self._call = call
        self._site = site
        self._sink = sink
        self._uses = uses
        self._runs = runs
        self.lifetimes = Lifetimes(self._route_for_values, uses)

    @cached_property
    def _route(self) -> Route:
        """For an agent, to the run that repeats, if one does."""
        finder, routes = RouteFinder(self._uses), []
        for site in [site for _, site in self._runs] or [self._site]:
            routes.append(finder.extended(known_steps(site)))
            if routes[-1].first_repeater:
                return routes[-1]
        is_only_way = len(routes) == 1 and (bool(self._runs) or self._sink.kind == "call")
        return routes[0]._replace(is_single=routes[0].is_single and is_only_way)

    @cached_property
    def _sent_by(self) -> Call:
        first = self._route.steps[0].site
        return next((call for call, site in self._runs if site is first), self._call)

    @property
    def _has_tool_loop(self) -> bool:
        listed = given(self._call, (*self._sink.tools, *self._sink.toolsets))
        return self._sink.loops_itself and any(truth(tools) is not False for _, tools in listed)

    def _route_for_values(self) -> Route:
        """An agent's own loop over its tools sends the same values again, and so may runs that we do not see."""
        route = self._route
        if not (self._has_tool_loop or (self._sink.kind == "agent" and not self._runs)):
            return route
        first, *rest = route.steps
        return route._replace(
            steps=(first._replace(repeaters=(Repeater("cycle", first.site), *first.repeaters)), *rest)
        )

    def completed(self, request: Request, framework: Framework) -> Request:
        if request.kind == "server":
            return request
        has_instructions = self._sink.sends_instructions and any(given(self._call, self._sink.system))
        request = self._with_turns(replace(request, has_instructions=has_instructions and bool(request.system)))
        if self._sink.switches == Switches():
            return request
        calls = [call for call, _ in self._runs]
        if not self._sink.calls and isinstance(self._site.node, cst.Call):
            # A chain's call is put together from its steps, and lacks the keywords that were written.
            calls.append(describe_call(self._site.node, self._site.frame))
        set_to = partial(set_anywhere, self._uses.root)
        return SwitchReader(framework, self._sink, self._call, calls, set_to).applied(request)

    def _with_turns(self, request: Request) -> Request:
        try:
            messages = self._trail(self._sent_by, self._message_arguments())
            reader = HistoryReader(self._route, messages, self._uses)
            request = replace(request, history=self._history(reader.history(), request))
            request = replace(request, repetition=self._repetition(request))
            files = self._uses.root.evaluator.files
            if any(files.mentioning(key) for key in MARKER_KEYS):
                request = self._with_markers(request, messages, reader.kept)
            if request.more_tools and not request.unordered_tools:
                source = unordered_source(self._trail(self._call, self._sink.tools), self._uses)
                request = replace(request, unordered_tools=source.span if source else None)
        except UnreadableError:
            # The fault is in code that the request itself may not depend on.
            pass
        return request

    def _message_arguments(self) -> Arguments:
        if self._sink.kind == "call":
            return self._sink.messages
        return (*range(len(self._sent_by.arguments)), *self._sent_by.keywords.entries) if self._runs else ()

    def _trail(self, call: Call, arguments: Arguments) -> Trail:
        trail = Trail(self._route, self._uses)
        for where in arguments:
            outer, _, key = where.rpartition(".") if isinstance(where, str) else ("", "", "")
            fields = fields_of(lookup(call, outer)) if outer else None
            place = fields.entries[key].location if fields and key in fields.entries else place_of(call, where)
            if isinstance(place, Site) and place is not call.location:
                trail.follow(place)
        return trail

    def _history(self, history: History | None, request: Request) -> History | None:
        if history is None or history.drops != "nothing":
            return history
        if compacting := next(filter(None, map(request.arguments.get, _COMPACTING)), None):
            return replace(history, drops="unknown" if "truncation" in request.arguments else "summary", cut=compacting)
        return replace(history, drops="unknown") if request.more_arguments else history

    def _repetition(self, request: Request) -> Repetition:
        route, repeater = self._route, self._route.first_repeater
        loop = next(iter(route.repeaters), None)
        if request.history:
            return Repetition("conversation", loop.location.span if loop else request.history.span)
        has_tools = bool(request.tools or request.optional_tools or request.more_tools)
        if self._has_tool_loop or (self._sink.loops_itself and request.additions.tools):
            return Repetition("conversation", request.arguments.get("tools", request.span))
        is_once = route.is_single and not loop
        if not is_once and (memory := self._memory()):
            return Repetition("conversation", memory)
        has_unseen = any(message.is_history for message in request.messages)
        if loop and loop.loop and loop.loop.keyword == "while" and has_tools and has_unseen:
            return Repetition("conversation", loop.location.span)
        if repeater:
            return Repetition(
                "conversation" if repeater.kind in ("cycle", "memory") else "batch", repeater.location.span
            )
        return Repetition("once", route.steps[-1].site.span) if is_once else Repetition()

    def _memory(self) -> Span | None:
        """What makes the framework or the provider keep the earlier turns."""
        for call in (self._call, *(call for call, _ in self._runs)):
            for where, value in given(call, self._sink.memory):
                if truth(value) is not False:
                    return place_of(call, where).span
        if not any(call.rpartition(".")[2] == self._call.name for call in self._sink.remembering):
            return None
        is_reused = self._runs and self._route.first_repeater and not self._is_made_for_each_run()
        return self._call.location.span if is_reused or self._sink.kind == "call" else None

    def _is_made_for_each_run(self) -> bool:
        return Lifetimes(lambda: self._route, self._uses).pace_of(self._site) == "call"

    def _with_markers(self, request: Request, messages: Trail, kept: Kept | None) -> Request:
        request = with_list_markers(request, "tools", markings_on(self._trail(self._call, self._sink.tools)))
        request = with_list_markers(request, "system", markings_on(self._trail(self._call, self._sink.system)))
        request = with_message_markers(request, markings_on(messages), kept, self._route)
        is_unplaced = not request.cache_markers and may_mark_on_the_way(self._route)
        return replace(request, more_markers=True) if is_unplaced else request
