"""Completes a request with what only the code around its call shows."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import libcst as cst
from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.expressions import expressions
from promptlint.languages.python.frames import Function, Site
from promptlint.languages.python.runtime.function_uses import UseFinder, mentions_of
from promptlint.languages.python.runtime.history import HistoryReader
from promptlint.languages.python.runtime.lifetimes import Lifetimes
from promptlint.languages.python.runtime.marker_places import (
    is_marked,
    may_mark_on_the_way,
    with_list_markers,
    with_message_markers,
)
from promptlint.languages.python.runtime.markers import markings_on
from promptlint.languages.python.runtime.pace import Pace
from promptlint.languages.python.runtime.project_settings import ProjectSettings
from promptlint.languages.python.runtime.repeats import renewed_system_text
from promptlint.languages.python.runtime.route import Repeater, Route, RouteFinder, known_steps
from promptlint.languages.python.runtime.sites import statements_with
from promptlint.languages.python.runtime.tool_order import unordered_source
from promptlint.languages.python.runtime.trail import Trail
from promptlint.languages.python.syntax import dotted_name
from promptlint.model import History, Repetition, Request, Span
from promptlint.providers.shapes import MARKER_KEYS, MESSAGES_KEYS
from promptlint.recognize.arguments import given, lookup, place_of
from promptlint.recognize.framework import Arguments, Framework, Sink
from promptlint.recognize.switch_entries import Switches
from promptlint.recognize.switches import SwitchReader
from promptlint.values.export import to_text
from promptlint.values.tracing import contents_of
from promptlint.values.types import Call, Literal, fields_of, truth

# With these, the provider keeps the history.
_STORING = ("previous_response_id", "conversation")
# With these, the provider shortens the history by itself.
_COMPACTING = ("context_management", "truncation")
_WORDS = re.compile(r"\w\W?\s|\s\w|[^\0-\x7f]")


class Sending:
    def __init__(self, call: Call, site: Site, sink: Sink, uses: UseFinder, runs: Sequence[tuple[Call, Site]]) -> None:
        """`runs` are the calls that run it, if it is an agent."""
        self._call = call
        self._site = site
        self._sink = sink
        self._uses = uses
        self._runs = runs or list(_runs_of_chain(site, uses))
        self.lifetimes = Lifetimes(self._route_for_values, uses)

    @cached_property
    def _route(self) -> Route:
        """For an agent, to the run that repeats, if one does."""
        finder, routes = RouteFinder(self._uses), []
        for site in [site for _, site in self._runs] or [self._site]:
            routes.append(finder.extended(known_steps(site)))
            if routes[-1].first_repeater:
                return routes[-1]
        is_only_way = len(routes) == 1 and (bool(self._runs) or self._is_sent_in_place)
        return routes[0]._replace(is_single=routes[0].is_single and is_only_way)

    @property
    def _is_sent_in_place(self) -> bool:
        """A body or a chain is only put together where it stands."""
        return self._sink.kind == "call" and isinstance(self._site.node, cst.Call) and self._call.name != "dict"

    @cached_property
    def has_fixed_text(self) -> bool:
        """Without any, the call only passes on what it is given, and its callers' requests are the ones to study."""
        if self._sink.kind != "call":
            return True
        sink = self._sink
        sent = given(self._call, (*sink.system, *sink.user, *sink.messages, *sink.tools))
        parts = (part for _, value in sent for part in contents_of(value))
        return any(
            isinstance(part, Function) or (isinstance(part, Literal) and _WORDS.search(part.text)) for part in parts
        )

    @cached_property
    def _sent_by(self) -> Call:
        first = self._route.steps[0].site
        return next((call for call, site in self._runs if site is first), self._call)

    @cached_property
    def _messages(self) -> Trail:
        call = self._sent_by
        if self._sink.kind == "call":
            return self._trail(call, self._sink.messages)
        return self._trail(call, (0, 1, *MESSAGES_KEYS, *self._sink.memory) if self._runs else ())

    @cached_property
    def _history_reader(self) -> HistoryReader:
        return HistoryReader(self._route, self._messages, self._uses)

    @property
    def _has_tool_loop(self) -> bool:
        listed = given(self._call, (*self._sink.tools, *self._sink.toolsets))
        return self._sink.loops_itself and any(truth(tools) is not False for _, tools in listed)

    def _route_for_values(self) -> Route:
        """An agent's own loop over its tools sends the same values again, and so may runs that we do not see."""
        route = self._route.in_conversation() if self._history_reader.kept else self._route
        if not (self._has_tool_loop or (self._sink.kind == "agent" and not self._runs)):
            return route
        first, *rest = route.steps
        return route._replace(
            steps=(first._replace(repeaters=(Repeater("cycle", first.site), *first.repeaters)), *rest)
        )

    def completed(self, request: Request, framework: Framework, may_have_history: bool) -> Request:
        if not (self.has_fixed_text or request.tools or request.model or may_have_history):
            return request
        if request.kind != "server":
            has_instructions = self._sink.sends_instructions and any(given(self._call, self._sink.system))
            request = self._with_turns(replace(request, has_instructions=has_instructions and bool(request.system)))
        if self._sink.switches == Switches():
            return request
        calls = [call for call, _ in self._runs]
        if not self._sink.calls and isinstance(self._site.node, cst.Call):
            # A chain's call is put together from its steps, and lacks the keywords that were written.
            calls.append(describe_call(self._site.node, self._site.frame))
        return SwitchReader(framework, self._sink, self._call, calls, ProjectSettings(self._uses.root)).applied(request)

    def _with_turns(self, request: Request) -> Request:
        try:
            request = replace(request, history=self._history(self._history_reader.history(), request))
            request = self._with_renewed_system(replace(request, repetition=self._repetition(request)))
            files = self._uses.root.evaluator.files
            if any(files.mentioning(key) for key in MARKER_KEYS):
                request = self._with_markers(request)
            if (request.more_tools or not request.tools) and not request.unordered_tools:
                source = unordered_source(self._trail(self._call, self._sink.tools), self._uses)
                request = replace(request, unordered_tools=source.span if source else None)
        except UnreadableError:
            # The fault is in code that the request itself may not depend on.
            pass
        return request

    def _with_renewed_system(self, request: Request) -> Request:
        kept = self._history_reader.kept
        renewed = renewed_system_text(kept.variable, kept.loops) if kept and len(request.system) == 1 else None
        text = to_text(renewed, timer=self.lifetimes.timing_of) if renewed else None
        is_same_prompt = text and request.system[0].literal.strip() in ("", text.literal.strip())
        return replace(request, system=(text,)) if text and is_same_prompt else request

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
        stored = next(filter(None, map(request.arguments.get, _STORING)), None)
        if history is None and stored and (resent := _resent_system(request)):
            return History(stored, drops="unknown", repeats_system=resent)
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
        has_unseen = any(message.is_history for message in request.messages)
        is_once = route.is_single and (not loop or (route.only_retries_errors and not has_unseen))
        if not is_once and (memory := self._memory()):
            return Repetition("conversation", memory)
        if loop and loop.loop and loop.loop.keyword == "while" and has_tools and has_unseen:
            return Repetition("conversation", loop.location.span)
        if repeater and repeater.kind in ("cycle", "memory") and has_unseen:
            return Repetition("conversation", repeater.location.span)
        if repeater:
            return Repetition("batch", repeater.location.span)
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
        return Pace(lambda: self._route).of(self._site) == "call"

    def _with_markers(self, request: Request) -> Request:
        if not is_marked(request, "tools"):
            request = with_list_markers(request, "tools", markings_on(self._trail(self._call, self._sink.tools)))
        if not is_marked(request, "system"):
            request = with_list_markers(request, "system", markings_on(self._trail(self._call, self._sink.system)))
        request = with_message_markers(request, markings_on(self._messages), self._history_reader.kept, self._route)
        is_unplaced = not request.cache_markers and may_mark_on_the_way(self._route, self._messages.helpers)
        return replace(request, more_markers=True) if is_unplaced else request


def _resent_system(request: Request) -> Span | None:
    """A system message that is written into the very input, and so is sent on each turn."""
    given_input = request.arguments.get("input")
    slots = (text.slot.span for text in request.system if text.slot and not text.holes)
    return next((span for span in slots if given_input and given_input.contains(span)), None)


def _runs_of_chain(site: Site, uses: UseFinder) -> Iterator[tuple[Call, Site]]:
    """For `chain = template | model`, the calls of the chain's methods."""
    statement = site.statement
    if not isinstance(site.node, cst.BinaryOperation) or len(statement.written) != 1:
        return
    (written,) = statement.written
    if written.startswith("self."):
        mentions = [(written, user) for user in statements_with(written, statement.scope.scope)]
    else:
        mentions, _ = mentions_of(written, statement, uses.root.evaluator.files)
    for name, user in mentions:
        context = site.frame.context if user.scope is statement.scope else uses.root
        for node, frame in expressions(user, context.at(user)):
            if (
                isinstance(node, cst.Call)
                and isinstance(node.func, cst.Attribute)
                and dotted_name(node.func.value) == name
            ):
                yield describe_call(node, frame), Site(frame, node)
