"""Converts a request to OpenAI's Chat Completions or Responses API, and the response back."""

import json
from collections.abc import Iterator
from typing import Any

from promptlint.model import Json
from promptlint.optimize.endpoint import Answer
from promptlint.optimize.tasks import Reply

STOP_REASONS = {"length": "max_tokens", "max_output_tokens": "max_tokens", "content_filter": "refusal"}
# Servers differ in what they call the end of a whole reply.
PLAIN_ENDINGS = (None, "stop", "eos", "tool_calls", "function_call")


def chat_request(body: dict[str, Json], limit_key: str) -> dict[str, Json]:
    messages = [{"role": "system", "content": body["system"]}] if "system" in body else []
    for role, block in _blocks(body["messages"]):
        if block["type"] == "tool_use":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            call = {"id": block.get("id"), "type": "function", "function": _call(block)}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif block["type"] == "tool_result":
            messages.append({"role": "tool", "tool_call_id": block.get("tool_use_id"), "content": _result(block)})
        else:
            messages.append({"role": role, "content": block.get("text", "")})
    request = {"model": body["model"], "messages": messages, limit_key: body["max_tokens"]}
    if "tools" in body:
        request["tools"] = [{"type": "function", "function": _function(tool)} for tool in body["tools"]]
    if choice := body.get("tool_choice"):
        request["tool_choice"] = _mode(choice) or {"type": "function", "function": {"name": choice["name"]}}
    return request | {key: body[key] for key in ("reasoning_effort", "verbosity") if key in body}


def responses_request(body: dict[str, Json]) -> dict[str, Json]:
    items = [{"role": "developer", "content": body["system"]}] if "system" in body else []
    for role, block in _blocks(body["messages"]):
        if block["type"] == "tool_use":
            items.append({"type": "function_call", "call_id": block.get("id"), **_call(block)})
        elif block["type"] == "tool_result":
            items.append(
                {"type": "function_call_output", "call_id": block.get("tool_use_id"), "output": _result(block)}
            )
        else:
            items.append({"role": role, "content": block.get("text", "")})
    request = {"model": body["model"], "input": items, "max_output_tokens": body["max_tokens"], "store": False}
    if "tools" in body:
        request["tools"] = [{"type": "function", **_function(tool), "strict": False} for tool in body["tools"]]
    if choice := body.get("tool_choice"):
        request["tool_choice"] = _mode(choice) or {"type": "function", "name": choice["name"]}
    return request | {key: body[key] for key in ("reasoning",) if key in body}


def chat_answer(completion: Any) -> Answer:
    choice, usage = completion.choices[0], completion.usage
    message = choice.message
    calls = [(call.function.name, _arguments(call.function.arguments)) for call in message.tool_calls or ()]
    reply = Reply(message.content or "", calls, _stop_reason(choice.finish_reason, bool(message.refusal)))
    if usage is None:
        return Answer(reply, None, 0)
    # Gemini counts its thinking only in the total.
    output = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
    return Answer(reply, usage.prompt_tokens, output)


def responses_answer(response: Any) -> Answer:
    calls = [(item.name, _arguments(item.arguments)) for item in response.output if item.type == "function_call"]
    parts = [part for item in response.output if item.type == "message" for part in item.content]
    ending = response.incomplete_details.reason if response.incomplete_details else response.status
    reply = Reply(
        "".join(part.text for part in parts if part.type == "output_text"),
        calls,
        _stop_reason(None if ending == "completed" else ending, any(part.type == "refusal" for part in parts)),
    )
    usage = response.usage
    return Answer(reply, usage.input_tokens, usage.output_tokens) if usage else Answer(reply, None, 0)


def _blocks(messages: list[dict[str, Json]]) -> Iterator[tuple[str, dict[str, Json]]]:
    for message in messages:
        content = message["content"]
        for block in [{"text": content}] if isinstance(content, str) else content:
            yield message["role"], {"type": "text"} | block


def _call(block: dict[str, Json]) -> dict[str, Json]:
    return {"name": block.get("name"), "arguments": json.dumps(block.get("input", {}), ensure_ascii=False)}


def _result(block: dict[str, Json]) -> str:
    content = block.get("content", "")
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else str(content)


def _function(tool: dict[str, Json]) -> dict[str, Json]:
    return {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}


def _mode(choice: dict[str, Json]) -> str | None:
    return {"any": "required", "none": "none"}.get(choice["type"])


def _arguments(written: Json) -> Json:
    """A model can write arguments that are not JSON. They then fail any task about them."""
    try:
        return json.loads(written)
    except (TypeError, ValueError, RecursionError):
        return written


def _stop_reason(ending: str | None, is_refusal: bool) -> str:
    if is_refusal:
        return "refusal"
    return "end_turn" if ending in PLAIN_ENDINGS else STOP_REASONS.get(str(ending), str(ending))
