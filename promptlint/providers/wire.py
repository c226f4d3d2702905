"""Reads a request body or a tool list, in the shape of any provider's API."""

import json
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from promptlint.model import Api, Json, ToolChoice
from promptlint.providers.payload import Definition, Message, Payload

SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
SCHEMA_KEYS = ("input_schema", "inputSchema", "parameters")
RAW_SCHEMA_KEYS = ("parametersJsonSchema", "parameters_json_schema")
# Batch files and JSON-RPC replies wrap what we want in one of these.
WRAPPER_KEYS = ("body", "params", "request", "result")
# Arguments that bring in billed input which the body does not hold, or whose layout is unknown.
UNCOUNTED_OPTIONS: dict[str, list[tuple[str, ...]]] = {
    "stored context": [("previous_response_id",), ("conversation",), ("cachedContent",), ("prompt", "id")],
    "an output schema": [
        ("response_format", "json_schema"),
        ("text", "format", "schema"),
        ("output_config", "format"),
        ("output_format",),
    ],
    "a hosted tool": [("mcp_servers",)],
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
    if _is_tool(data):
        data = {"tools": [data]}
    reader = _Reader()
    config = _mapping(_first(data, "toolConfig", "tool_config"))
    tools = tuple(reader.tools(_first(data, "tools", "functions") or config.get("tools")))
    turns = _first(data, "messages", "contents", "input")
    system = _first(data, *SYSTEM_KEYS)
    if turns is None and system is None and not tools:
        wrapped = _first(data, *WRAPPER_KEYS)
        return read_body(wrapped) if isinstance(wrapped, dict) else None

    messages = [reader.message({"role": "system", "content": system})] if system else []
    messages += map(reader.message, _items(turns))
    leading = next((i for i, each in enumerate(messages) if each.role not in ("system", "developer")), len(messages))
    options = Payload(options=data)
    reader.uncounted += [
        what for what, paths in UNCOUNTED_OPTIONS.items() if any(options.option(*path) for path in paths)
    ]
    payload = Payload(
        system=tuple(messages[:leading]),
        messages=tuple(messages[leading:]),
        tools=tools,
        choice=_choice(_first(data, "tool_choice", "function_call") or config.get("toolChoice")),
        options=data,
        uncounted=tuple(dict.fromkeys(reader.uncounted)),
    )
    model = _first(data, "model", "modelId")
    return Body(
        kind="request" if messages or turns is not None else "tools",
        payload=payload,
        model=model if isinstance(model, str) else None,
        api=_api(data),
        data=data,
    )


class _Reader:
    def __init__(self) -> None:
        self.uncounted: list[str] = []
        self._tool_blocks = 0

    def tools(self, tools: Json) -> Iterator[Definition]:
        for tool in map(_mapping, _items(tools)):
            if group := _first(tool, "functionDeclarations", "function_declarations"):
                yield from self.tools([{"type": "function"} | _mapping(each) for each in _items(group)])
            elif tool.get("type") == "namespace":
                yield Definition(str(tool.get("name", "")), str(tool.get("description") or ""), {}, deferred=True)
                yield from (each for each in self.tools(tool.get("tools")) if not each.deferred)
            elif _is_tool(tool):
                yield _definition(tool)
            elif "cachePoint" not in tool:
                self.uncounted.append("a hosted tool")

    def message(self, message: Json) -> Message:
        self._tool_blocks = 0
        if not isinstance(message, dict) or not {"role", "parts"} & message.keys():
            texts = tuple(self._texts(message))
            return Message("user", texts, tool_blocks=self._tool_blocks)
        is_result = message.get("role") in ("tool", "function")
        calls = _items(_first(message, "tool_calls", "function_call"))
        texts = (*self._texts(_first(message, "content", "parts")), *self._texts(calls))
        name = str(message.get("name") or "")
        return Message(str(message.get("role", "user")), texts, name, self._tool_blocks + is_result)

    def _texts(self, content: Json) -> Iterator[str]:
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
                yield from self._texts(block["parts"])
            elif result or kind.endswith(("tool_result", "call_output")):
                self._tool_blocks += 1
                output = _first(result or block, "content", "output", "response")
                yield from [_as_text(output)] if isinstance(output, dict) else self._texts(output)
            elif "name" in call:
                self._tool_blocks += 1
                yield from (_as_text(call["name"]), _as_text(_first(call, "input", "arguments", "args") or ""))
            elif "json" in block:
                yield _as_text(block["json"])
            elif "cachePoint" not in block:
                self.uncounted.append("an image, file or other block that is not text")


def _is_tool(data: dict[str, Json]) -> bool:
    inner = _mapping(_first(data, "function", "toolSpec")) or data
    shaped = inner is not data or data.get("type") in ("function", "custom")
    return isinstance(inner.get("name"), str) and (shaped or any(k in inner for k in SCHEMA_KEYS + RAW_SCHEMA_KEYS))


def _definition(tool: dict[str, Json]) -> Definition:
    inner = _mapping(_first(tool, "function", "toolSpec")) or tool
    schema = _mapping(_first(inner, *SCHEMA_KEYS, *RAW_SCHEMA_KEYS))
    return Definition(
        inner["name"],
        _as_text(inner.get("description") or ""),
        _mapping(schema.get("json")) if "toolSpec" in tool else schema,
        deferred=tool.get("defer_loading") is True,
        raw_schema=_first(inner, *SCHEMA_KEYS) is None,
        response=_mapping(inner.get("response")),
    )


def _choice(choice: Json) -> ToolChoice:
    if isinstance(choice, dict):
        if name := (_mapping(_first(choice, "function", "tool")) or choice).get("name"):
            return ToolChoice("named", (str(name),))
        choice = "any" if "any" in choice else choice.get("type")
    return ToolChoice("any" if choice in ("any", "required") else "none" if choice == "none" else "auto")


def _api(data: dict[str, Json]) -> Api | None:
    tool = _mapping(next(iter(_items(data.get("tools"))), None))
    if "contents" in data or "functionDeclarations" in tool or "function_declarations" in tool:
        return "gemini"
    if "input" in data or "instructions" in data or (tool.get("type") == "function" and "function" not in tool):
        return "openai-responses"
    return "openai-chat" if "function" in tool or "functions" in data else None


def _first(data: dict[str, Json], *keys: str) -> Json:
    return next((data[key] for key in keys if data.get(key) is not None), None)


def _mapping(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def _items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
