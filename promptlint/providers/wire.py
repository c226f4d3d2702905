"""Reads a request body or a tool list, in the shape of any provider's API."""

import json
from collections.abc import Iterator
from enum import Enum, auto
from itertools import takewhile
from typing import Literal

from msgspec import Struct

from promptlint.model import Api, Json, ToolChoice
from promptlint.providers.payload import Definition, Payload, PayloadMessage
from promptlint.providers.shapes import (
    MESSAGES_KEYS,
    MODEL_KEYS,
    RAW_SCHEMA_KEYS,
    SYSTEM_KEYS,
    TOOL_GROUPS,
    api_of_body,
    group_shape,
    json_tool_layout,
    mapping_at,
)

# Batch files and JSON-RPC replies wrap what we want in one of these.
WRAPPER_KEYS = ("body", "params", "request", "result")
HOSTED_TOOL = "a hosted tool"
OTHER_BLOCK = "an image, file or other block that is not text"
# Arguments that bring in billed input which the body does not hold, or whose layout is unknown.
UNCOUNTED_OPTIONS: dict[str, list[tuple[str, ...]]] = {
    "stored context": [("previous_response_id",), ("conversation",), ("cachedContent",), ("prompt", "id")],
    "an output schema": [
        ("response_format", "json_schema"),
        ("text", "format", "schema"),
        ("output_config", "format"),
        ("output_format",),
    ],
    HOSTED_TOOL: [("mcp_servers",)],
}


class Body(Struct, frozen=True, kw_only=True):
    kind: Literal["request", "tools"]
    payload: Payload
    model: str | None = None
    api: Api | None = None
    """As far as the shape tells."""
    data: dict[str, Json] = {}


def read_body(data: Json) -> Body | None:
    """None if the JSON is neither a request, a list of messages nor a list of tools."""
    if isinstance(data, list):
        is_chat = bool(data) and all(isinstance(item, dict) and "role" in item for item in data)
        data = {"messages" if is_chat else "tools": data}
    if not isinstance(data, dict):
        return None
    if _definition(data):
        data = {"tools": [data]}
    config = _mapping(_first(data, "toolConfig", "tool_config"))
    listed = list(_tools(_first(data, "tools", "functions") or config.get("tools")))
    tools = tuple(tool for tool in listed if isinstance(tool, Definition))
    turns = _first(data, *MESSAGES_KEYS)
    system = _first(data, *SYSTEM_KEYS)
    if turns is None and system is None and not tools:
        wrapped = _first(data, *WRAPPER_KEYS)
        return read_body(wrapped) if isinstance(wrapped, dict) else None

    written = [{"role": "system", "content": system}] if system else []
    parts = [_message(message) for message in written + _items(turns)]
    messages = [message for message, _ in parts]
    leading = len(list(takewhile(lambda message: message.role in ("system", "developer"), messages)))
    options = Payload(options=data)
    uncounted = [HOSTED_TOOL] if len(listed) > len(tools) else []
    uncounted += [OTHER_BLOCK for _, has_other_blocks in parts if has_other_blocks]
    uncounted += [what for what, paths in UNCOUNTED_OPTIONS.items() if any(options.option(*path) for path in paths)]
    payload = Payload(
        system=tuple(messages[:leading]),
        messages=tuple(messages[leading:]),
        tools=tools,
        choice=_choice(_first(data, "tool_choice", "function_call") or config.get("toolChoice")),
        options=data,
        uncounted=tuple(dict.fromkeys(uncounted)),
    )
    model = _first(data, *MODEL_KEYS)
    return Body(
        kind="request" if messages or turns is not None else "tools",
        payload=payload,
        model=model if isinstance(model, str) else None,
        api=_api(data),
        data=data,
    )


class _NonText(Enum):
    """What a message holds besides text."""

    TOOL_BLOCK = auto()
    UNCOUNTED = auto()


def _tools(tools: Json) -> Iterator[Definition | None]:
    """None stands for a tool that the provider hosts."""
    for tool in map(_mapping, _items(tools)):
        if group := _first(tool, *TOOL_GROUPS):
            yield from _tools([{"type": "function"} | _mapping(member) for member in _items(group)])
        elif tool.get("type") == "namespace":
            yield Definition(str(tool.get("name", "")), str(tool.get("description") or ""), {}, deferred=True)
            yield from (member for member in _tools(tool.get("tools")) if not (member and member.deferred))
        elif definition := _definition(tool):
            yield definition
        elif "cachePoint" not in tool:
            yield None


def _definition(tool: dict[str, Json]) -> Definition | None:
    layout = json_tool_layout(tool)
    fields = mapping_at(tool, layout.fields_path)
    is_shaped = layout.wrapper or layout.schema_key or tool.get("type") in ("function", "custom")
    if not (is_shaped and isinstance(fields.get("name"), str)):
        return None
    return Definition(
        fields["name"],
        _as_text(fields.get("description") or ""),
        mapping_at(fields, layout.schema_path) if layout.schema_key else {},
        deferred=tool.get("defer_loading") is True,
        raw_schema=layout.schema_key in (None, *RAW_SCHEMA_KEYS),
        response=_mapping(fields.get("response")),
    )


def _message(written: Json) -> tuple[PayloadMessage, bool]:
    """The message, and whether it has blocks that cannot be counted."""
    fields = written if isinstance(written, dict) and {"role", "parts"} & written.keys() else {"content": written}
    role = str(fields.get("role", "user"))
    contents = [
        *_contents(_first(fields, "content", "parts")),
        *_contents(_first(fields, "tool_calls", "function_call")),
    ]
    texts = tuple(content for content in contents if isinstance(content, str))
    tool_blocks = contents.count(_NonText.TOOL_BLOCK) + (1 if role in ("tool", "function") else 0)
    return PayloadMessage(role, texts, str(fields.get("name") or ""), tool_blocks), _NonText.UNCOUNTED in contents


def _contents(content: Json) -> Iterator[str | _NonText]:
    for block in _items(content):
        if not isinstance(block, dict):
            yield _as_text(block)
            continue
        call = _mapping(_first(block, "function", "functionCall", "function_call", "toolUse")) or block
        result = _mapping(_first(block, "functionResponse", "function_response", "toolResult"))
        kind = str(block.get("type", ""))
        if (text := _first(block, "text", "thinking", "refusal")) is not None:
            yield _as_text(text)
        elif "parts" in block:
            yield from _contents(block["parts"])
        elif result or kind.endswith(("tool_result", "call_output")):
            yield _NonText.TOOL_BLOCK
            output = _first(result or block, "content", "output", "response")
            yield from [_as_text(output)] if isinstance(output, dict) else _contents(output)
        elif "name" in call:
            yield _NonText.TOOL_BLOCK
            yield from (_as_text(call["name"]), _as_text(_first(call, "input", "arguments", "args") or ""))
        elif "json" in block:
            yield _as_text(block["json"])
        elif "cachePoint" not in block:
            yield _NonText.UNCOUNTED


def _choice(choice: Json) -> ToolChoice:
    if isinstance(choice, dict):
        if name := (_mapping(_first(choice, "function", "tool")) or choice).get("name"):
            return ToolChoice("named", (str(name),))
        choice = "any" if "any" in choice else choice.get("type")
    return ToolChoice("any" if choice in ("any", "required") else "none" if choice == "none" else "auto")


def _api(data: dict[str, Json]) -> Api | None:
    """By the keys of the body, else by the shape of its first tool."""
    if api := api_of_body(data):
        return api
    tool = _mapping(next(iter(_items(data.get("tools"))), None))
    group = next((key for key in TOOL_GROUPS if key in tool), None)
    shape = group_shape(group) if group else json_tool_layout(tool).shape(tool.get("type"))
    if "instructions" in data:
        return "openai-responses"
    return shape.api if shape else "openai-chat" if "functions" in data else None


def _first(data: dict[str, Json], *keys: str) -> Json:
    return next((data[key] for key in keys if data.get(key) is not None), None)


def _mapping(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def _items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
