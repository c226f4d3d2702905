"""Weighs all that is fixed in a request's first turn, and says which parts run-time values add to."""

import json
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from promptlint.model import Additions, Count, Json, OutputSchema, Request, Text, Tool
from promptlint.providers.payload import Definition, Payload, PayloadMessage, RequestWeight
from promptlint.providers.provider import CountTokens

# The share by which a schema may be off when it is rebuilt by the rules of another version of its framework.
REBUILT_ERROR = 0.05
# No provider says how it lays out a response format, and no recorded request has one.
FORMAT_ERROR = 0.25
# A framework's own words were counted in one vocabulary and one release.
FRAMEWORK_ERROR = 0.15
# Text of their kind, which shows how a size in o200k tokens carries over to another vocabulary.
_SAMPLE = """You have these tools, and a task to finish with them. Work step by step.

1. Call a tool only when it is needed, with the arguments that its `schema` names.
2. If another agent is better suited to the question, pass the conversation to that agent.
3. When you know the answer, give it in full: {"answer": "the result"}. Do not add a summary.
"""
_SAMPLE_TOKENS = 85


def definition_of(tool: Tool) -> Definition:
    return Definition(tool.name, tool.description.literal, tool.input_schema, tool.deferred)


def qualified(count: Count, tools: Sequence[Tool]) -> Count:
    """The count, made an estimate if any of these tools is rebuilt, and "at least" if any is partial."""
    rebuilt = sum(tool.estimated for tool in tools) / max(len(tools), 1)
    return count.give_or_take(REBUILT_ERROR * rebuilt).or_more(any(tool.at_least for tool in tools))


def weigh_request(
    request: Request,
    weigh_payload: Callable[[Payload], RequestWeight],
    weigh_tool: Callable[[Definition], Count],
    count: CountTokens,
) -> RequestWeight:
    output, additions = request.output_schema, request.additions
    output_tools = [Definition(output.name, output.description, output.schema)] if _is_tool(output) and output else []
    added_tools = [definition_of(tool) for tool in additions.tools if additions.sends_tools]
    weight = weigh_payload(_payload(request, [*added_tools, *output_tools]))
    if request.kind == "server":
        weight = replace(weight, frame=Count(), preamble=Count())
    in_output_tools = sum(map(weigh_tool, output_tools), Count())
    in_added_tools = sum(map(weigh_tool, added_tools), Count())
    own_tools = qualified(weight.tools - in_output_tools - in_added_tools, request.tools)
    listing = _listing(request.tools, additions, count)
    in_additions = in_added_tools + _own_words(additions, count) + _listing(additions.tools, additions, count)
    if additions.sends_tools:
        in_additions += listing
    else:
        own_tools = qualified(listing, request.tools)
    unknown = {part.what for part in request.unresolved}
    blocks = [block for message in request.messages for block in message.blocks]
    return RequestWeight(
        frame=weight.frame.or_more(request.more_arguments),
        preamble=weight.preamble,
        tools=own_tools.or_more(request.more_tools or bool(request.optional_tools)),
        system=weight.system.or_more(_has_holes(request.system)),
        messages=weight.messages.or_more(_has_holes(blocks)),
        output_schema=(in_output_tools + _format(output, count)).or_more("output_schema" in unknown),
        framework=in_additions.or_more("framework" in unknown),
    )


def _payload(request: Request, more_tools: list[Definition]) -> Payload:
    system = [PayloadMessage("system", (text.literal,)) for text in request.system]
    if request.additions.system_tokens and not system:
        system = [PayloadMessage("system")]
    messages = [
        PayloadMessage(message.role, tuple(block.literal for block in message.blocks))
        for message in request.messages
        if not message.is_history
    ]
    return Payload(
        system=tuple(system),
        messages=tuple(messages or [PayloadMessage("user")]),
        tools=(*map(definition_of, request.tools if request.additions.sends_tools else ()), *more_tools),
        choice=request.tool_choice,
        options=request.options,
    )


def _is_tool(output: OutputSchema | None) -> bool:
    return output is not None and output.sent_as == "tool"


def _format(output: OutputSchema | None, count: CountTokens) -> Count:
    if output is None or _is_tool(output):
        return Count()
    if output.sent_as == "text":
        return count(json.dumps(output.schema)).give_or_take(REBUILT_ERROR)
    compact = json.dumps(output.schema, separators=(",", ":"), ensure_ascii=False)
    return count(output.name, output.description, compact).give_or_take(FORMAT_ERROR)


def _own_words(additions: Additions, count: CountTokens) -> Count:
    size = additions.system_tokens + additions.user_tokens + additions.tool_tokens
    fixed = Count(round(size * count(_SAMPLE).tokens / _SAMPLE_TOKENS) if size else 0).give_or_take(FRAMEWORK_ERROR)
    if not additions.texts:
        return fixed
    return fixed + count(*(text.literal for text in additions.texts)).or_more(_has_holes(additions.texts))


def _listing(tools: Sequence[Tool], additions: Additions, count: CountTokens) -> Count:
    """The tools as a framework writes them into its prompt."""
    if additions.tool_listing is None or not tools:
        return Count()
    texts = [
        text
        for tool in tools
        for text in (tool.name, tool.description.literal, _parameters(tool.input_schema, additions.tool_listing))
    ]
    return (count(*texts) + Count(additions.tokens_per_listed_tool * len(tools))).give_or_take(FRAMEWORK_ERROR)


def _parameters(schema: dict[str, Json], form: str) -> str:
    properties = schema.get("properties", {})
    if form != "signature" or not isinstance(properties, dict):
        return json.dumps(schema if form == "schema" else properties, ensure_ascii=False)
    described = {name: inner for name, inner in properties.items() if isinstance(inner, dict)}
    typed = ", ".join(f"{name}: {inner.get('type', '')}" for name, inner in described.items())
    return typed + "".join(f"\n        {name}: {inner.get('description', '')}" for name, inner in described.items())


def _has_holes(texts: Sequence[Text]) -> bool:
    return any(text.holes for text in texts)
