"""Reads a request out of a call's arguments or a request body."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Literal, Protocol

from promptlint.model import CacheMarker, Request, Span, Text, Tool, ToolChoice
from promptlint.providers.shapes import MESSAGES_KEYS, MODEL_KEYS, SYSTEM_KEYS, TOOL_GROUPS, api_of_body
from promptlint.recognize.collector import Collector
from promptlint.recognize.framework import Arguments, Framework, MessageCalls, Sink
from promptlint.recognize.messages import Block, add_content, as_message, blocks_of, cache_marker
from promptlint.text.strings import camel_case
from promptlint.values.export import split_texts, to_text
from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Item,
    Location,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    constant,
    field,
    is_none,
    items_of,
    known,
    location_of,
    map_options,
    options,
    ready,
    truth,
)

_OPTIONS = (
    *("thinking", "reasoning", "reasoning_effort", "parallel_tool_calls", "max_tokens", "service_tier"),
    *("output_config", "tool_choice"),
    *("prompt_cache_options", "prompt_cache_key", "context_management", "truncation", "previous_response_id"),
)
_MODEL_NAME_KEYS = ("model", "model_id", "model_name", "modelId", "id", "deployment_name", "azure_deployment")
_MODES: dict[str, Literal["auto", "none", "any", "unknown"]] = {
    "auto": "auto",
    "none": "none",
    "any": "any",
    "required": "any",
    "validated": "auto",
}

BODY = Framework(name="body")


def body_sink(body: Map) -> Sink | None:
    """For a dict that is a whole request, to be posted or spread into a call that we may not know."""
    keys = body.entries.keys()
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
        output=("response_format", "output_format", "output_config.format", "text.format"),
    )


def as_call(body: Map, name: str) -> Call:
    return Call(name, ready(Unknown(body.location)), (), body, body.location)


def lookup(call: Call, where: str | int) -> Value:
    if isinstance(where, int):
        return call.argument(where)
    if where == "self":
        return map_options(call.callee(), lambda callee: (isinstance(callee, Unknown) and callee.owner) or ABSENT)
    first, *rest = where.split(".")
    value = call.argument(first, camel_case(first))
    for step in rest:
        value = map_options(value, partial(_step, key=step))
    return value


def _step(value: Value, key: str) -> Value:
    if isinstance(value, Call) and value.name == "dumps":
        value = value.argument(0)
    return value if isinstance(value, Unknown) else field(value, key, camel_case(key))


def given(call: Call, arguments: Arguments) -> Iterator[tuple[str | int, Value]]:
    return ((where, value) for where in arguments if not is_none(value := lookup(call, where)))


def model_name(value: Value, depth: int = 0) -> str | None:
    """A name, or the name inside a framework's object for the model."""
    value = known(value)
    if isinstance(value, Call) and depth < 4:
        callee = value.callee()
        inner = value.argument(*_MODEL_NAME_KEYS)
        if inner is ABSENT and isinstance(callee, Unknown) and isinstance(callee.owner, Call):
            return model_name(callee.owner, depth + 1)
        is_model = any(word in value.name.lower() for word in ("model", "chat", "llm"))
        name = model_name(value.argument(0) if inner is ABSENT and is_model else inner, depth + 1)
        # `models.get("reviewer")` gives a role; a model's own name has a version or a provider in it.
        return name if name and (inner is not ABSENT or re.search(r"[\d:/]", name)) else None
    if isinstance(value, Map) and depth < 4:
        return model_name(field(value, *_MODEL_NAME_KEYS), depth + 1)
    name = constant(value)
    return name if name and " " not in name and "{" not in name else None


class ToolResolver(Protocol):
    """How a language turns what a request lists into tools."""

    def tool_of(self, value: Value, framework: Framework) -> Tool | None:
        """The tool that an item of a `tools` list stands for."""

    def members_of(self, toolsets: Value, location: Location) -> Value:
        """The items of all the toolsets in a list, as one `tools` list."""


class RequestReader:
    def __init__(
        self, collector: Collector, resolver: ToolResolver, framework: Framework, sink: Sink, call: Call
    ) -> None:
        self._collector = collector
        self._resolver = resolver
        self._framework = framework
        self._sink = sink
        self._call = call
        self._system: list[Text] = []
        self._prompts: list[Span] = []
        self._tools: list[Tool] = []
        self._optional_tools: list[Tool] = []
        self._listed_at: dict[str, Span] = {}
        self._markers: list[CacheMarker] = []
        self._more_tools = any(truth(value) is not False for _, value in given(call, sink.more_tools))
        self._unordered: Span | None = None

    def read(self, name: str, keep_empty: bool = False) -> Request | None:
        """None for a call that only passes on what its callers give, unless `keep_empty`."""
        call, sink = self._call, self._sink
        for _, tools in given(call, sink.tools):
            self._read_tools(tools, call.location)
        for _, toolsets in given(call, sink.toolsets):
            self._read_tools(self._resolver.members_of(toolsets, call.location), call.location)
        for where, system in given(call, sink.system):
            self._read_system(system, f"passed as {where}" if isinstance(where, str) else f"passed to {call.name}")
        for _, user in given(call, sink.user):
            add_content(self._collector, user, "user", f"passed to {call.name}")
        for _, messages in given(call, sink.messages):
            self._read_messages(messages)
        model = next((model_name(model) for _, model in given(call, sink.model)), None)
        has_own = self._prompts or self._tools or self._optional_tools or any(text.pieces for text in self._system)
        if sink.kind == "call" and not (has_own or model or keep_empty):
            return None
        self._mark("request", 0, cache_marker(call.keywords))
        exported = {key: self._collector.hooks.exporter().convert(call.argument(key)) for key in _OPTIONS}
        return Request(
            kind=sink.kind,
            name=name,
            span=call.location.span,
            api=sink.api,
            framework=self._framework.name if self._framework.modules else None,
            model=model,
            system=tuple(self._system),
            prompts=tuple(dict.fromkeys(self._prompts)),
            tools=tuple(self._tools),
            optional_tools=tuple(self._optional_tools),
            more_tools=self._more_tools,
            listed_at=self._listed_at,
            unordered_tools=self._unordered,
            tool_choice=next((_tool_choice(value) for _, value in given(call, sink.tool_choice)), ToolChoice()),
            cache_markers=tuple(self._markers),
            structured_output=any(given(call, sink.output)),
            arguments={key: entry.location.span for key, entry in call.keywords.entries.items()},
            options={key: split_texts(value, {}) for key, value in exported.items() if value is not ABSENT},
            more_arguments=bool(call.keywords.rest),
        )

    def _read_tools(self, listed: Value, location: Location, is_optional: bool = False) -> None:
        for option in options(listed):
            if isinstance(option, Seq) and option.unordered:
                self._unordered = option.unordered.span
        for item in items_of(listed, location):
            ways = options(item.value)
            for way in ways:
                self._read_tool(item._replace(value=way, optional=is_optional or item.optional or len(ways) > 1))

    def _read_tool(self, item: Item) -> None:
        declarations = field(item.value, *TOOL_GROUPS)
        if declarations is not ABSENT:
            self._read_tools(declarations, item.location, item.optional)
            return
        tool = None if item.spread else self._resolver.tool_of(item.value, self._framework)
        if tool:
            if tool.key not in [other.key for other in self._optional_tools] or not item.optional:
                (self._optional_tools if item.optional else self._tools).append(self._collector.add_tool(tool))
            self._listed_at[tool.name] = item.location.span
        elif not is_none(item.value) and field(item.value, "cachePoint") is ABSENT:
            self._more_tools = True
            self._collector.tracker.follow_unknowns(item.value, None)
        self._mark("tools", len(self._tools) - 1, cache_marker(item.value))

    def _read_system(self, content: Value, reason: str, is_optional: bool = False) -> None:
        blocks, prompts = add_content(self._collector, content, "system", reason, is_sent=True)
        self._prompts += prompts
        for block in blocks:
            self._add_block(block._replace(is_optional=is_optional or block.is_optional))

    def _add_block(self, block: Block) -> None:
        text = self._collector.filled(block.text)
        if (location := location_of(text)) and block.is_optional:
            self._system.append(to_text(Unknown(location)))
        elif location:
            self._system.append(to_text(text))
        self._mark("system", len(self._system) - 1, block.marker)

    def _read_messages(self, listed: Value) -> None:
        if isinstance(known(listed), Str):
            add_content(self._collector, listed, "user", "sent as the user's message")
            return
        if isinstance(listed, Choice) and not any(isinstance(option, Seq) for option in listed.options):
            listed = known(listed)
        calls = self._collector.hooks.message_calls
        for item in items_of(_with_one_opening(listed, calls), self._call.location):
            if item.spread:
                self._collector.tracker.follow_unknowns(item.value, None)
            messages = [message for option in options(item.value) if (message := as_message(option, calls))]
            if system := [message.content for message in messages if message.role == "system"]:
                is_optional = item.optional or item.spread or len(system) < len(options(item.value))
                self._read_system(choice(system), "sent as a system message", is_optional)
                self._mark("system", len(self._system) - 1, messages[0].marker)
            elif messages:
                markers = [block.marker for block in blocks_of(messages[0].content, self._collector)]
                present = (marker for marker in (messages[0].marker, *markers) if marker is not ABSENT)
                self._mark("messages", 0, next(present, ABSENT))

    def _mark(self, on: Literal["tools", "system", "messages", "request"], index: int, marker: Value) -> None:
        if marker is not ABSENT:
            span = (location_of(marker) or self._call.location).span
            self._markers.append(CacheMarker(on, max(index, 0), span, constant(field(marker, "ttl"))))


def _with_one_opening(listed: Value, calls: MessageCalls) -> Value:
    """Several lists that each open with a system message always send one of those."""
    lists = [option for option in options(listed) if isinstance(option, Seq) and option.items]
    firsts = [option.items[0] for option in lists]
    is_system = [
        not item.optional and (message := as_message(item.value, calls)) and message.role == "system" for item in firsts
    ]
    if len(lists) < 2 or len(lists) < len(options(listed)) or not all(is_system):
        return listed
    opening = firsts[0]._replace(value=choice(item.value for item in firsts))
    return choice(Seq((opening, *option.items[1:]), option.location) for option in lists)


def _tool_choice(value: Value) -> ToolChoice:
    if (word := constant(value)) is not None:
        mode = _MODES.get(word.lower())
        return ToolChoice(mode) if mode else ToolChoice("named", (word,))
    if isinstance(value, Choice) or not isinstance(value, Map | Call):
        return ToolChoice("unknown")
    allowed = field(value, "allowed_tools")
    settings = value if allowed is ABSENT else allowed
    listed = field(settings, "tools", "allowed_function_names", "allowedFunctionNames")
    named = _chosen_name(value)
    if named is not ABSENT:
        return ToolChoice("named", (name,)) if (name := constant(named)) else ToolChoice("unknown")
    bedrock = next((key for key in ("auto", "any") if field(value, key) is not ABSENT), None)
    mode = _MODES.get((bedrock or constant(field(settings, "mode", "type")) or "").lower(), "unknown")
    if is_none(listed):
        return ToolChoice(mode)
    items = items_of(listed, value.location)
    names = [constant(item.value) or constant(_chosen_name(item.value)) for item in items]
    return ToolChoice(mode, tuple(filter(None, names))) if all(names) else ToolChoice("unknown")


def _chosen_name(value: Value) -> Value:
    inner = field(value, "function", "tool")
    return field(value if inner is ABSENT else inner, "name")
