"""Reads a request out of a call's arguments or a request body."""

import re

from promptlint.model import Request, ToolChoice, Unresolved
from promptlint.providers.shapes import MESSAGES_KEYS, MODEL_KEYS, SYSTEM_KEYS, api_of_body
from promptlint.recognize.additions import combined, read_additions
from promptlint.recognize.arguments import given, lookup, place_of, written
from promptlint.recognize.collector import Collector
from promptlint.recognize.default_models import model_of, provider_of
from promptlint.recognize.framework import Framework, Sink
from promptlint.recognize.listed_tools import ListedTools, ToolResolver
from promptlint.recognize.messages import marker_at
from promptlint.recognize.model_names import other_model_names
from promptlint.recognize.output_schemas import read_output
from promptlint.recognize.tool_choice import read_tool_choice
from promptlint.recognize.turn import Turn
from promptlint.values.export import split_texts
from promptlint.values.strings import substitute
from promptlint.values.types import (
    ABSENT,
    Call,
    Map,
    Serialized,
    Str,
    Unknown,
    Value,
    field,
    known,
    location_of,
    options,
    ready,
    truth,
)

_OPTIONS = (
    *("thinking", "reasoning", "reasoning_effort", "parallel_tool_calls", "max_tokens", "service_tier"),
    *("output_config", "tool_choice"),
    *("prompt_cache_options", "prompt_cache_key", "context_management", "truncation", "previous_response_id"),
)
_HOLDERS = ("extra_body", "model_settings", "body")

_PLACEHOLDER = re.compile(r"\{+[A-Za-z_][\w.:-]*\??\}+")

# In characters.
_FEW_WORDS = 40

BODY = Framework(name="body")
INPUTS = "{inputs}"
"""The keyword under which a reader hands over the values for a sink's placeholders."""


def body_sink(body: Map) -> Sink | None:
    """For a dict that is a whole request, to be posted or spread into a call that we may not know."""
    keys = body.entries.keys()
    if {"model", "prompt"} <= keys and not keys.isdisjoint(("stream", "system", "options")) and "size" not in keys:
        # Ollama's `/api/generate`.
        return Sink(calls=(), api="openai-chat", system=("system",), user=("prompt",), output=("format",))
    if keys.isdisjoint((*MODEL_KEYS, "anthropic_version", "contents")) or keys.isdisjoint(MESSAGES_KEYS):
        return None
    return Sink(
        calls=(),
        api=api_of_body(keys),
        # An argument is also looked up in camel case, so each is named once.
        system=tuple(key for key in SYSTEM_KEYS if key.islower()),
        messages=MESSAGES_KEYS,
        tools=("tools", "functions", "toolConfig.tools"),
        tool_choice=("tool_choice", "toolConfig.toolChoice"),
        model=MODEL_KEYS,
        output=("response_format", "output_format", "output_config.format", "text.format", "format"),
    )


def as_call(body: Map, name: str) -> Call:
    return Call(name, ready(Unknown(body.location)), (), body, body.location)


def _setting(call: Call, key: str) -> Value:
    """An argument of the API, wherever the SDK takes it."""
    holders = (call, *(lookup(call, name) for name in _HOLDERS))
    found = (
        field(holder.call.argument(0) if isinstance(holder, Serialized) and holder.call else holder, key)
        for holder in holders
    )
    return next((value for value in found if value is not ABSENT), ABSENT)


class RequestReader:
    def __init__(
        self, collector: Collector, resolver: ToolResolver, framework: Framework, sink: Sink, call: Call
    ) -> None:
        self._collector = collector
        self._resolver = resolver
        self._framework = framework
        self._sink = sink
        self._call = call

    def read(self, name: str, keep_empty: bool = False, is_sketch: bool = False) -> Request | None:
        """None for a call that only passes on what its callers give, unless `keep_empty`. A sketch traces nothing."""
        call, sink = self._call, self._sink
        tools, turn = self._read_tools(), self._read_turn()
        texts = (*turn.system, *(block for message in turn.messages for block in message.blocks))
        has_own = turn.prompts or tools.always or tools.sometimes or any(text.pieces for text in texts)
        # The model or the schema of a call with nothing of its own to weigh is not worth a search of the project.
        has_words = sum(len(text.literal) for text in texts) >= _FEW_WORDS
        has_weight = bool(tools.always or tools.sometimes or turn.prompts or has_words)
        may_trace = not is_sketch and (sink.kind != "call" or has_weight)
        model = model_of(call, self._framework, sink, may_trace)
        if sink.kind == "call" and not (has_own or model or keep_empty):
            return None
        if model and "embed" in model:
            # Bedrock's `invoke_model` also makes embeddings.
            return None
        models = [value for _, value in given(call, sink.model)]
        aliases = self._framework.model_aliases
        unread_tools = [*tools.unresolved, *self._unlisted_tools()]
        output = read_output(call, sink, model, self._collector, self._resolver.schema_of_type, may_trace)
        added = read_additions(call, self._framework, sink, model)
        written_choice = next((read_tool_choice(value) for _, value in given(call, sink.tool_choice)), None)
        request_marker = marker_at("request", 0, _setting(call, "cache_control"), call.location)
        exported = {key: self._collector.hooks.exporter().convert(_setting(call, key)) for key in _OPTIONS}
        return Request(
            kind=sink.kind,
            name=name,
            span=call.location.span,
            callees=tuple(way.dotted for way in options(call.callee()) if isinstance(way, Unknown) and way.dotted),
            api=sink.api,
            framework=self._framework.name if self._framework.modules else None,
            model=model,
            provider=provider_of(models[0]) if models and may_trace and not (model or sink.api) else None,
            other_models=other_model_names(models[0], model, aliases) if models and model and may_trace else (),
            system=tuple(turn.system),
            messages=tuple(turn.messages),
            prompts=tuple(dict.fromkeys(turn.prompts)),
            tools=tuple(tools.always),
            optional_tools=tuple(tools.sometimes),
            more_tools=bool(unread_tools),
            listed_at=tools.listed_at,
            unordered_tools=tools.unordered,
            tool_choice=written_choice or output.choice or ToolChoice(),
            cache_markers=(*tools.markers, *turn.markers, *request_marker),
            structured_output=any(given(call, sink.output)),
            output_schema=output.schema,
            additions=combined(added.additions, output.additions),
            unresolved=(
                *unread_tools,
                *output.unresolved,
                *added.unresolved,
                *self._unknown_arguments(),
            ),
            arguments={key: entry.location.span for key, entry in call.keywords.entries.items()},
            options={key: split_texts(value, {}) for key, value in exported.items() if value is not ABSENT},
            more_arguments=bool(call.keywords.rest),
        )

    def _read_tools(self) -> ListedTools:
        call, tools = self._call, ListedTools(self._collector, self._resolver, self._framework)
        for _, listed in given(call, self._sink.tools):
            tools.read(listed, call.location)
            if self._sink.takes_first_tools and truth(listed):
                break
        for _, toolsets in given(call, self._sink.toolsets):
            tools.read(self._resolver.members_of(toolsets, call.location), call.location)
        return tools

    def _read_turn(self) -> Turn:
        call, sink = self._call, self._sink
        may_be_filled = not self._framework.modules or sink.placeholders or any(given(call, sink.templated_by))
        turn = Turn(self._collector, call.location, may_be_filled)
        for where, system in given(call, sink.system):
            reason = f"passed as {where}" if isinstance(where, str) else f"passed to {call.name}"
            turn.read_system(self._with_placeholders(system), reason, place=place_of(call, where))
        for where, user in given(call, sink.user):
            turn.read_user(self._with_placeholders(user), f"passed to {call.name}", place_of(call, where))
        for where, messages in given(call, sink.messages):
            turn.read_messages(messages, place_of(call, where))
        return turn

    def _with_placeholders(self, text: Value) -> Value:
        def fill(match: re.Match[str]) -> Value | None:
            value = known(field(self._call.argument(INPUTS), match[0].strip("{}")))
            return value if isinstance(value, Str) else None

        return substitute(text, _PLACEHOLDER, fill) if self._sink.placeholders else text

    def _unlisted_tools(self) -> list[Unresolved]:
        return [
            Unresolved("tools", _name_of(self._call, where), place_of(self._call, where).span)
            for where, value in given(self._call, self._sink.more_tools)
            if truth(value) is not False
        ]

    def _unknown_arguments(self) -> list[Unresolved]:
        places = [location_of(value) or self._call.location for value in self._call.keywords.rest]
        return [Unresolved("arguments", written(place), place.span) for place in places]


def _name_of(call: Call, where: str | int) -> str:
    return where.rpartition(".")[2] if isinstance(where, str) else written(place_of(call, where))
