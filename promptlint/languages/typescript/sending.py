"""Completes a request with what only the code around its call shows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.typescript.framework import ScriptFramework
from promptlint.languages.typescript.histories import history_of
from promptlint.languages.typescript.lifetimes import timing_on
from promptlint.languages.typescript.routes import Step, route_to
from promptlint.languages.typescript.sites import Site, receiver_of
from promptlint.languages.typescript.syntax import CALLS, FUNCTIONS, ancestors, function_around, parse
from promptlint.languages.typescript.tools import listed_by_key
from promptlint.model import History, Repetition, Request
from promptlint.providers.shapes import MARKER_KEYS
from promptlint.recognize.arguments import given, place_of, with_keywords
from promptlint.recognize.framework import Sink
from promptlint.recognize.messages import marker_at, provider_marker
from promptlint.recognize.switch_entries import Switches
from promptlint.recognize.switches import SwitchReader
from promptlint.text.strings import camel_case
from promptlint.values.export import Timing
from promptlint.values.types import (
    ABSENT,
    Call,
    Entry,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    constant,
    field,
    known,
    map_options,
    once,
    options,
    ready,
    truth,
)

_POSTING = re.compile(r"fetch\w*\(|\.post\(|axios|InvokeModel|Converse|\.chat\(")
_MARKING_WORDS = tuple(dict.fromkeys((*MARKER_KEYS, *map(camel_case, MARKER_KEYS), "anthropicPromptCachingMiddleware")))
_SENDING = ("create", "stream", "parse", "toolRunner", "generateText", "streamText", "generateObject", "streamObject")
# With these, the provider or the framework may shorten the history.
_COMPACTING = ("context_management", "truncation", "prepareStep")
# With these, the AI SDK calls the model again with its tools' results.
_STEPPING = ("stopWhen", "maxSteps")
_MAX_WRAPPED_MODELS = 4


def as_sent(call: Call, sink: Sink) -> Call | None:
    """With its tools as a list and its model as a name. None for a method that only has a sink's name."""
    if "self" in sink.model:
        if not any(isinstance(way, Seq | Str) for way in options(call.argument(0))):
            return None
        model = known(receiver_of(call))
        is_bound = isinstance(model, Call) and model.name == "bindTools" and model.arguments
        return with_keywords(call, {"tools": model.arguments[0]}) if isinstance(model, Call) and is_bound else call
    changed = {}
    tools, model_entry = call.keywords.entries.get("tools"), call.keywords.entries.get("model")
    if tools and any(isinstance(way, Map) for way in options(tools.value())):
        listed = listed_by_key(tools.value(), tools.location)
        changed["tools"] = Entry(
            ready(_active(listed, field(call, "activeTools", "experimental_activeTools"))), tools.location
        )
    if model_entry:
        changed["model"] = Entry(once(lambda: _model_name(model_entry.value())), model_entry.location)
    return with_keywords(call, changed)


def _active(tools: Seq, active: Value) -> Seq:
    """Less those that `activeTools` leaves out."""
    if active is ABSENT:
        return tools
    names = [constant(item.value) for item in active.items] if isinstance(active, Seq) and active.is_exact else [None]
    if None in names:
        return Seq(tuple(item._replace(optional=True) for item in tools.items), tools.location)
    return Seq(
        tuple(item for item in tools.items if item.spread or getattr(item.value, "key", "") in names), tools.location
    )


def _model_name(model: Value, depth: int = 0) -> Value:
    """The name in a provider's call, such as `anthropic("claude-haiku-4-5")`."""

    def name_in(way: Value) -> Value:
        if not isinstance(way, Call) or depth > _MAX_WRAPPED_MODELS:
            return way
        if way.name == "wrapLanguageModel":
            return _model_name(way.argument("model"), depth + 1)
        name = known(way.argument(0))
        return way.argument(0) if re.search(r"[\d/]", constant(name) or "") else way

    return map_options(model, name_in)


def is_posted(body: Site) -> bool:
    """False for an object that only has a request's keys, as in an adapter between two APIs."""
    return _POSTING.search(body.at(function_around(body.node) or body.module.root).text) is not None


class _ProjectSettings:
    def __init__(self, site: Site) -> None:
        self._site = site

    def mentions(self, word: str) -> bool:
        return bool(self._site.evaluator.files.mentioning(word, is_built=True))

    def value_of(self, name: str) -> Value:
        return Unknown(self._site) if self.mentions(name) else ABSENT


class Sending:
    def __init__(self, call: Call, site: Site, sink: Sink, runs: list[Site]) -> None:
        self._runs = runs
        self._call = call
        self._site = site
        self._sink = sink

    @cached_property
    def _route(self) -> list[Step]:
        return route_to(self._site)

    @cached_property
    def _has_tool_loop(self) -> bool:
        has_tools = any(truth(tools) is not False for _, tools in given(self._call, self._sink.tools))
        return has_tools and (self._sink.loops_itself or any(given(self._call, _STEPPING)))

    def timing_of(self, value: Value) -> Timing:
        return timing_on(self._route, value, is_resent=self._has_tool_loop or self._sink.kind == "agent")

    def completed(self, request: Request, framework: ScriptFramework) -> Request:
        call, sink = self._call, self._sink
        if request.kind != "server":
            markers = (*request.cache_markers, *marker_at("request", 0, provider_marker(call), call.location))
            request = replace(
                request,
                has_instructions=sink.sends_instructions and any(given(call, sink.system)) and bool(request.system),
                history=self._history(request),
                cache_markers=markers,
                reply_at=self._site.span if self._leaves_calls_to_code(request) else None,
            )
            request = replace(
                request, repetition=self._repetition(request), more_markers=self._may_mark_elsewhere(request)
            )
        if sink.switches == Switches():
            return request
        return SwitchReader(framework, sink, call, (), _ProjectSettings(self._site)).applied(request)

    def _leaves_calls_to_code(self, request: Request) -> bool:
        runs = self._sink.runs_tools
        is_run_by_sdk = runs == "all" or (runs == "functions" and any(tool.framework for tool in request.tools))
        return request.kind == "call" and self._site.node.type in CALLS and bool(request.tools) and not is_run_by_sdk

    def _history(self, request: Request) -> History | None:
        places = (place_of(self._call, where) for where, _ in given(self._call, self._sink.messages))
        found = (history_of(place, self._route) for place in places if isinstance(place, Site))
        history = next(filter(None, found), None)
        may_compact = request.more_arguments or any(given(self._call, _COMPACTING))
        return replace(history, drops="unknown") if history and history.drops == "nothing" and may_compact else history

    def _repetition(self, request: Request) -> Repetition:
        repeater = next(filter(None, (step.repeater for step in self._route)), None)
        if request.history:
            return Repetition("conversation", repeater.span if repeater else request.history.span)
        if self._has_tool_loop or (self._sink.loops_itself and request.additions.tools):
            return Repetition("conversation", request.arguments.get("tools", request.span))
        if self._sink.kind == "agent":
            # Where it is made says nothing of how often it is run.
            repeaters = (step.repeater for run in self._runs for step in route_to(run))
            repeater = next(filter(None, repeaters), None)
            return (
                Repetition("batch", repeater.span)
                if repeater and not any(given(self._call, self._sink.memory))
                else Repetition()
            )
        if repeater is None:
            is_once = self._route[-1].function is None
            return Repetition("once", self._route[-1].site.span) if is_once else Repetition()
        has_unseen = any(message.is_history for message in request.messages)
        is_tool_loop = repeater.node.type == "while_statement" and request.tools and has_unseen
        has_memory = any(truth(value) is not False for _, value in given(self._call, self._sink.memory))
        return Repetition("conversation" if is_tool_loop or has_memory else "batch", repeater.span)

    def _may_mark_elsewhere(self, request: Request) -> bool:
        """Whether the project writes a marker that is neither this request's nor inside another call to a model."""
        for place in self._marking_places():
            statement = place.at(place.node.parent).span
            is_own = any(statement.contains(marker.span) for marker in request.cache_markers)
            if not (is_own or place.node.type == "comment" or _is_inside_a_request(place)):
                return True
        return False

    def _marking_places(self) -> Iterator[Site]:
        evaluator = self._site.evaluator
        files = evaluator.files
        for word in _MARKING_WORDS:
            for path in files.mentioning(word, is_built=True):
                with suppress(UnreadableError):
                    module = parse(files.source(path), files.project.cache)
                    for match in re.finditer(word, module.source.text):
                        yield Site(module, module.node_at(*match.span()), evaluator.root)


def _is_inside_a_request(place: Site) -> bool:
    """Where it is read with that request's arguments, and so not in a function that is handed over with them."""
    for node in ancestors(place.node):
        if node.type in FUNCTIONS or node.type in CALLS:
            return node.type in CALLS and place.module.called(node) in _SENDING
    return False
