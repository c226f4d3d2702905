"""Reads a framework's switches for caching and tool search, as the markers and deferred tools that they send."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from msgspec.structs import replace

from promptlint.model import CacheMarker, Request, Switch, Tool
from promptlint.recognize.arguments import first_given, lookup
from promptlint.recognize.framework import Framework, Sink
from promptlint.recognize.switch_entries import CacheSetting, DeferSetting, Offer, Place, Setting
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Const,
    Item,
    Location,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    constant,
    field,
    is_none,
    items_of,
    known,
    location_of,
    options,
    truth,
)

MAX_MODEL_CALLS = 5

_LIFETIME = re.compile(r"\d+[mh]")
_OFF = ("false", "0")


class Settings(Protocol):
    """What a language can tell of the whole project."""

    def mentions(self, word: str) -> bool: ...

    def value_of(self, name: str) -> Value:
        """What is assigned to an attribute of this name, or passed for a keyword of it. `ABSENT` if nothing is."""


class SwitchReader:
    def __init__(self, framework: Framework, sink: Sink, call: Call, runs: Sequence[Call], settings: Settings) -> None:
        self._framework = framework
        self._switches = sink.switches
        self._call = call
        self._settings = settings
        self._model = first_given(call, sink.model)
        self._model_calls = list(_model_calls(self._model))
        self._receivers = [] if sink.calls else list(_model_calls(lookup(call, "self")))
        self._calls = [call, *runs, *self._receivers, *self._model_calls]
        self._is_unsure = False

    def applied(self, request: Request) -> Request:
        return self._with_deferral(self._with_caching(request))

    def _with_caching(self, request: Request) -> Request:
        markers = {(marker.on, marker.index): marker for marker in request.cache_markers}
        for setting in self._switches.caching:
            for item in self._values(setting, request):
                for marker in self._markers(setting, item, request):
                    markers.setdefault((marker.on, marker.index), marker)
        if len(markers) > len(request.cache_markers):
            order = ("tools", "system", "messages", "request")
            return replace(request, cache_markers=tuple(sorted(markers.values(), key=lambda it: order.index(it.on))))
        # What we cannot read holds no switch if the project names none.
        words = {setting.made_by or setting.path.rpartition(".")[2] for setting in self._switches.caching} - {""}
        is_unsure = (self._is_unsure or self._has_unread_model()) and any(map(self._settings.mentions, sorted(words)))
        offer = self._switch(self._switches.cache_offers, request)
        return replace(request, more_markers=request.more_markers or is_unsure, cache_switch=offer)

    def _has_unread_model(self) -> bool:
        """Whether the model is an object that we cannot see into, and which may carry the switch."""
        if self._model_calls:
            return any(call.keywords.rest for call in self._model_calls)
        return not is_none(self._model) and not any(isinstance(way, Str) for way in options(traced(self._model)))

    def _values(self, setting: Setting, request: Request) -> Iterator[Item]:
        """Each value that turns the setting on. One that does so on some paths only is optional."""
        if setting.when_model and request.model and not re.search(setting.when_model, request.model):
            return
        if setting.calls and self._call.name not in setting.calls:
            return
        place = self._call.location
        if not setting.path:
            yield Item(Const(True), place)
        elif setting.is_global:
            if truth(value := self._settings.value_of(setting.path)) is not False:
                yield Item(value, location_of(value) or place)
        else:
            for call in self._calls:
                entry = call.keywords.entries.get(setting.path.partition(".")[0])
                if entry:
                    yield from self._turned_on(setting, call, entry.location)

    def _turned_on(self, setting: Setting, call: Call, place: Location) -> Iterator[Item]:
        first, *steps = setting.path.split(".")
        value = _resolved(call.argument(first))
        for step in steps:
            self._is_unsure |= any(_is_open(way) for way in options(value))
            value = _resolved(field(value, step))
        if not setting.made_by:
            ways = [way for way in options(value) if truth(way) is not False]
            if ways:
                is_optional = len(ways) < len(options(value)) or isinstance(ways[0], Unknown)
                yield Item(ways[0], location_of(ways[0]) or place, is_optional)
            return
        for item in items_of(value, place):
            for way in options(_resolved(item.value)):
                if isinstance(way, Call) and way.name == setting.made_by:
                    yield Item(way, way.location, item.optional or isinstance(item.value, Choice))
                self._is_unsure |= isinstance(way, Unknown) or (item.spread and not is_none(way))

    def _markers(self, setting: CacheSetting, item: Item, request: Request) -> Iterator[CacheMarker]:
        value = item.value
        written = value.argument(*setting.ttl) if isinstance(value, Call) else value
        if isinstance(value, Map):
            written = field(value, *map(str, setting.ttl))
        if isinstance(written, Const) and written.value is False:
            return
        ttl = constant(known(written))
        left_out = {place for key, place in setting.left_out_by.items() if _is_false(field(value, key))}
        places = _points(value, item.location) if setting.lists_points else setting.marks
        counts = {"tools": len(request.tools), "system": len(request.system), "request": 1}
        for place in (place for place in places if counts[place] and place not in left_out):
            yield CacheMarker(
                place,
                counts[place] - 1,
                item.location.span,
                ttl if ttl and _LIFETIME.fullmatch(ttl) else None,
                is_ttl_known=not isinstance(written, Unknown | Choice),
                is_optional=item.optional,
                switch=setting.made_by or setting.path.rpartition(".")[2] or self._framework.name,
            )

    def _with_deferral(self, request: Request) -> Request:
        if any(_is_false(lookup(call, it.path)) for it in self._switches.not_deferring for call in self._calls):
            return request
        for setting in self._switches.deferring:
            for item in self._values(setting, request):
                chosen = _selection(setting, item)
                request = replace(
                    request,
                    tools=_deferred(request.tools, chosen),
                    optional_tools=_deferred(request.optional_tools, chosen),
                    defers_all=request.defers_all or chosen is None,
                )
        is_on = request.defers_all or any(tool.deferred for tool in request.tools)
        return request if is_on else replace(request, defer_switch=self._switch(self._switches.defer_offers, request))

    def _switch(self, offers: Sequence[Offer], request: Request) -> Switch | None:
        is_conversation = request.repetition.kind == "conversation"
        for offer in offers:
            takers = [call for call in (self._call, *self._model_calls) if call.name in offer.calls]
            if (takers or not offer.calls) and self._fits(offer, request):
                code = offer.code.replace("{tools}", json.dumps([tool.name for tool in request.tools]))
                return Switch(
                    call=next(iter(takers), self._call).location.span,
                    argument=offer.argument,
                    code=code if is_conversation else offer.code_for_batch or code,
                    code_for_conversation=code if offer.code_for_batch and not is_conversation else None,
                    into=offer.into,
                    imports=offer.imports,
                    needs=offer.needs,
                    marks_prefix=offer.marks_prefix,
                )
        return None

    def _fits(self, offer: Offer, request: Request) -> bool:
        if offer.is_for_conversations and request.repetition.kind != "conversation":
            return False
        if offer.receivers and not any(call.name in offer.receivers for call in self._receivers[:1]):
            return False
        # Where the model is an object, its class says more about the host than its name does.
        classes = {call.name for call in self._model_calls}
        if offer.when_class and classes and classes.isdisjoint(offer.when_class):
            return False
        return bool(re.search(offer.when_model, request.model or ""))


def _model_calls(model: Value) -> Iterator[Call]:
    """The call that makes the model, and those that derive this one from it, such as `bind_tools`."""
    for _ in range(MAX_MODEL_CALLS):
        made = known(model)
        if not isinstance(made, Str) and not (isinstance(made, Call) and isinstance(made.callee(), Unknown)):
            made = known(traced(model))
        if not isinstance(made, Call):
            return
        yield made
        callee = made.callee()
        if not isinstance(callee, Unknown) or callee.owner is None:
            return
        model = callee.owner


def _resolved(value: Value) -> Value:
    return traced(value) if any(isinstance(way, Unknown) for way in options(value)) else value


def _is_open(settings: Value) -> bool:
    """Whether it may hold keys that we cannot see."""
    fields = settings.keywords if isinstance(settings, Call) else settings
    return isinstance(fields, Unknown) or (isinstance(fields, Map) and bool(fields.rest))


def _is_false(value: Value) -> bool:
    return (isinstance(value, Const) and value.value is False) or (constant(value) or "").lower() in _OFF


def _points(listed: Value, location: Location) -> list[Place]:
    places: list[Place] = []
    for item in items_of(listed, location):
        index = field(item.value, "index")
        if constant(field(item.value, "location")) == "tool_config":
            places.append("tools")
        elif constant(field(item.value, "role")) in ("system", "developer") or (
            index is not ABSENT and not truth(index)
        ):
            places.append("system")
        else:
            places.append("request")
    return places


def _selection(setting: DeferSetting, item: Item) -> set[str] | None:
    """The names of the tools that it defers, or None for all of them."""
    listed = field(item.value, setting.selection) if setting.selection else None
    if listed is None or not (is_none(listed) or isinstance(listed, Seq)):
        return None
    items = items_of(listed, item.location)
    if any(member.spread for member in items):
        return None
    return {constant(member.value) or member.location.text.rpartition(".")[2] for member in items}


def _deferred(tools: tuple[Tool, ...], names: set[str] | None) -> tuple[Tool, ...]:
    return tuple(replace(tool, deferred=True) if names is None or tool.name in names else tool for tool in tools)
