"""Requests whose model, tools, schema and template travel on an object, to be sent by a method such as `invoke`."""

import re
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from promptlint.languages.python.catalog import Catalog, as_used_by
from promptlint.languages.python.chat_templates import as_filled, fill, is_template, variables_in
from promptlint.languages.python.classes import class_of, origins
from promptlint.languages.python.evaluator import result_of
from promptlint.languages.python.frames import Class
from promptlint.languages.python.framework import Chains, PythonFramework
from promptlint.languages.python.frameworks import built_in
from promptlint.languages.python.graph_state import with_opening_from_state
from promptlint.languages.python.hooks import PythonHooks
from promptlint.model import Span
from promptlint.project.files import Files
from promptlint.recognize.arguments import first_given, lookup, place_of, with_keywords
from promptlint.recognize.classify import gives_instructions
from promptlint.recognize.framework import Sink
from promptlint.recognize.messages import as_message
from promptlint.recognize.turn import with_one_opening
from promptlint.values.containers import any_item
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    NONE,
    Call,
    Entry,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    is_none,
    items_of,
    known,
    location_of,
    once,
    options,
    ready,
    wording,
)

_MAX_DEPTH = 12
_MAX_WAYS = 16
# In characters. A shorter text that is passed to an unknown object may be a query for a retriever or a tool.
_SHORTEST_PROMPT = 120


class ChainRequest(NamedTuple):
    framework: PythonFramework
    sink: Sink
    call: Call
    """The sending call, with what the object carries as further keywords."""
    covers: list[Span]
    """Where the object was put together. Those are no requests of their own."""


class _Chain(Struct, frozen=True):
    """One of the things that an object may be."""

    model: Value | None = None
    is_model: bool = False
    """Something shows that `model` is one, and not a tool, a retriever or a graph."""
    settings: dict[str, Entry] = {}
    template: Call | None = None
    steps: tuple[Span, ...] = ()


def sent_by(call: Call, catalog: Catalog, files: Files, may_trace: bool) -> ChainRequest | None:
    """For a call that may be a model's `invoke` or one of its kin."""
    for framework in built_in():
        chains = framework.chains
        if chains and call.name in (*chains.run_methods, *chains.batch_methods):
            reader = _ChainReader(framework, chains, catalog, files)
            sent = _with_type_as_keyword(call) if call.name in chains.typed_methods else call
            if found := reader.request(sent, lookup(call, "self"), may_trace):
                return found
    return None


def _with_type_as_keyword(call: Call) -> Call:
    rest = Call(call.name, call.callee, call.arguments[1:], call.keywords, call.location)
    return with_keywords(rest, {"output_cls": call.arguments[0]}) if call.arguments else call


def put_together(value: Value, unsent: Call, catalog: Catalog, files: Files) -> ChainRequest | None:
    """A template that is joined to a model is a request even if we never see it sent."""
    for framework in built_in():
        if framework.chains and framework.chains.joiners:
            reader = _ChainReader(framework, framework.chains, catalog, files)
            if reader.has_template(value) and (found := reader.request(unsent, value)):
                return found._replace(covers=[span for span in found.covers if span != unsent.location.span])
    return None


class _ChainReader:
    def __init__(self, framework: PythonFramework, chains: Chains, catalog: Catalog, files: Files) -> None:
        self._framework = framework
        self._entry = chains
        self._catalog = catalog
        self._files = files

    def has_template(self, value: Value) -> bool:
        return any(is_template(known(step)) for step in self._steps(value))

    def request(self, call: Call, receiver: Value, may_trace: bool = True) -> ChainRequest | None:
        ways = self._ways(receiver, 0, is_traced=not may_trace)
        if not ways:
            return None
        given = self._input(call)
        models = [way for way in ways if way.is_model]
        if not models and not (self._entry.is_told_by_input and self._is_for_a_model(given)):
            return None
        ways = models or ways
        is_passed_in = isinstance(known(receiver), Unknown) and not self._steps(known(receiver))
        if is_passed_in and len({way.template.location.span for way in ways if way.template and way.steps}) > 1:
            # It runs whichever chain it is given, and each of those is a request where it is put together.
            return None
        variables = variables_in(given) | variables_in(call.keywords)
        messages = choice(fill(way.template, variables, self._files) if way.template else given for way in ways)
        place = place_of(call, next((where for where in self._entry.input if lookup(call, where) is not ABSENT), 0))
        keywords = _settings_of(ways) | self._bound_by(call, self._entry.run_settings)
        keywords["llm"] = Entry(ready(choice(way.model for way in ways if way.model)), call.location)
        sent = Call(call.name, call.callee, (Entry(ready(messages), place),), Map({}, call.location), call.location)
        covers = [span for way in ways for span in way.steps]
        return ChainRequest(
            as_used_by(self._framework, self._entry.sink), self._entry.sink, with_keywords(sent, keywords), covers
        )

    def _input(self, call: Call) -> Value:
        given = first_given(call, self._entry.input)
        if call.name in self._entry.batch_methods:
            items = items_of(given, call.location)
            given = items[0].value if items and not isinstance(items[0].value, Seq) else any_item(given, call.location)
        if isinstance(given, Call) and is_template(given):
            return fill(given, variables_in(call.keywords), self._files)
        return with_opening_from_state(as_filled(given, self._files))

    def _is_for_a_model(self, given: Value) -> bool:
        """Only a model takes a list of messages, or a long text of instructions."""
        if isinstance(known(given), Str):
            return len(text := wording(given)) >= _SHORTEST_PROMPT and gives_instructions(text)
        listed = [item for way in options(given) if isinstance(way, Seq) for item in way.items]
        return any(as_message(item.value, PythonHooks.message_calls) for item in listed)

    def _ways(self, value: Value, depth: int, is_traced: bool = False) -> list[_Chain]:
        """Empty if it is known not to be a model."""
        if depth > _MAX_DEPTH:
            return []
        present = [option for option in options(value) if not is_none(option)]
        return [way for option in present[:_MAX_WAYS] for way in self._ways_of_one(option, depth + 1, is_traced)]

    def _ways_of_one(self, value: Value, depth: int, is_traced: bool) -> list[_Chain]:
        if steps := self._steps(value):
            joints = self._joints(value)
            return [replace(way, steps=(*way.steps, *joints)) for way in self._joined(steps, depth)]
        if isinstance(value, Call) and value.name in self._entry.binders:
            return self._bound(value, depth)
        if not isinstance(value, Unknown | Call):
            return []
        is_model = self._is_model(value)
        if isinstance(value, Call) and is_model:
            return [_Chain(value, True, steps=(value.location.span,) if self._entry.covers_model else ())]
        if not is_traced and (found := traced(value)) is not value:
            ways = self._ways(found, depth, is_traced=True)
            if any(way.is_model for way in ways) or not (ways or is_model):
                return ways
        return [_Chain(value, is_model)] if is_model or not self._is_something_else(value) else []

    def _is_model(self, value: Unknown | Call) -> bool:
        """By the class that it is made by, derives from or is annotated with."""
        return any(
            self._catalog.framework_of(origin) is self._framework and re.search(self._entry.models, origin)
            for origin in origins(value)
        )

    def _is_something_else(self, value: Unknown | Call) -> bool:
        if isinstance(value, Unknown):
            return False
        callees = options(value.callee())
        return self._catalog.framework_behind(value) is not None or any(isinstance(way, Class) for way in callees)

    def _steps(self, value: Value) -> list[Value]:
        return [step for part in self._parts(value) for step in self._steps(part) or [part]]

    def _joints(self, value: Value) -> list[Span]:
        parts, location = self._parts(value), location_of(value)
        return [location.span, *(span for part in parts for span in self._joints(part))] if parts and location else []

    def _parts(self, value: Value) -> list[Value]:
        """What is joined, in order, by `|` or by a call that does the same."""
        parts: list[Value] = []
        if isinstance(value, Unknown) and value.dotted == "typing.Union" and value.index:
            parts = [item.value for item in items_of(value.index(), value.location)]
        elif isinstance(value, Map) and value.rest:
            # `{"question": …} | prompt` evaluates as a merge of dicts.
            parts = list(value.rest)
        elif isinstance(value, Call) and value.name in self._entry.joiners:
            parts = [first_given(value, where) for where in self._entry.joiners[value.name]]
        return [part for part in parts if part is not ABSENT]

    def _joined(self, steps: list[Value], depth: int) -> list[_Chain]:
        """The first model among the steps, with the template before it."""
        template = None
        for step in steps:
            if made := _template_in(step):
                template = made
            elif ways := [way for way in self._ways(step, depth) if way.is_model or template]:
                return [
                    replace(way, is_model=True, template=way.template or template or _template_before(steps, step))
                    for way in ways
                ]
        # An object of the project's own that takes a template's messages wraps a model, to log or retry.
        after = next((following for step, following in pairwise(steps) if _template_in(step)), None)
        return [_Chain(after, True, template=template)] if after and class_of(after) else []

    def _bound(self, call: Call, depth: int) -> list[_Chain]:
        settings = self._bound_by(call, self._entry.binders[call.name])
        is_model = not settings.keys().isdisjoint(("tools", "output"))
        ways = self._ways(lookup(call, "self"), depth) or ([_Chain(lookup(call, "self"))] if is_model else [])
        return [
            _Chain(
                way.model,
                way.is_model or is_model,
                way.settings | settings,
                way.template,
                (*way.steps, call.location.span),
            )
            for way in ways
        ]

    def _bound_by(self, call: Call, settings: dict[str, tuple[str | int, ...]]) -> dict[str, Entry]:
        found = ((name, where) for name, places in settings.items() for where in reversed(places))
        return {
            name: Entry(ready(value), place_of(call, where))
            for name, where in found
            if not is_none(value := lookup(call, where)) and not _may_be_missing(call, where, value)
        }


def _may_be_missing(call: Call, where: str | int, value: Value) -> bool:
    """A path into an argument that we cannot see, such as a `config` that is passed along, seldom leads anywhere."""
    return "." in str(where) and value in options(lookup(call, str(where).partition(".")[0]))


def _template_in(step: Value) -> Call | None:
    made = known(step)
    if isinstance(made, Unknown) and not made.dotted:
        made = known(traced(made))
    return made if isinstance(made, Call) and is_template(made) else None


def _template_before(steps: list[Value], model: Value) -> Call | None:
    """Some other step before the model makes its messages, so they are not the chain's input."""
    before = steps[: steps.index(model)]
    location = getattr(before[-1], "location", None) if before else None
    if location is None:
        return None
    step = before[-1]
    made = result_of(step.argument(0) if isinstance(step, Call) and len(step.arguments) == 1 else step)
    # A template that callers pass is kept, so that each of them is read with its own.
    is_kept = any(isinstance(way, Seq) for way in options(made)) or (isinstance(made, Unknown) and made.parameter)
    messages = with_one_opening(made, PythonHooks.message_calls) if is_kept else Unknown(location, key="messages")
    name = PythonHooks.message_calls.chat_templates[0]
    return Call(name, ready(NONE), (Entry(ready(messages), location),), Map({}, location), location)


def _settings_of(ways: list[_Chain]) -> dict[str, Entry]:
    def merged(name: str, entry: Entry) -> Entry:
        return Entry(
            once(lambda: choice(way.settings[name].value() if name in way.settings else ABSENT for way in ways)),
            entry.location,
        )

    return {name: merged(name, entry) for way in ways for name, entry in way.settings.items()}
