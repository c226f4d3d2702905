"""A response of Anthropic's or OpenAI's API, as transcripts and request logs both hold it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from sys import intern

import msgspec
from msgspec import Raw, Struct

from promptlint.providers.payload import Definition
from promptlint.providers.wire import read_body
from promptlint.usage.log import HOUR, Boundary, LoggedCall, LoggedToolset, TokenCount, Tokens, UsageLog

ABSENT = Raw()
LATEST_TIME = 4e9
BATCH = ("processing", "batch")


class _Lifetimes(Struct):
    ephemeral_1h_input_tokens: TokenCount | None = None


class _WriteLifetimes(Struct):
    ttl_12h_tokens: TokenCount | None = None


class UsageDetails(Struct):
    cached_tokens: TokenCount | None = None
    cache_write_tokens: TokenCount | None = None
    cache_write_tokens_details: _WriteLifetimes | None = None


class Usage(Struct):
    input_tokens: TokenCount | None = None
    output_tokens: TokenCount | None = None
    cache_read_input_tokens: TokenCount | None = None
    cache_creation_input_tokens: TokenCount | None = None
    cache_creation: _Lifetimes | None = None
    input_tokens_details: UsageDetails | None = None
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    prompt_tokens_details: UsageDetails | None = None
    # Gemini's Interactions API.
    total_input_tokens: TokenCount | None = None
    total_cached_tokens: TokenCount | None = None
    total_tool_use_tokens: TokenCount | None = None
    total_output_tokens: TokenCount | None = None
    total_thought_tokens: TokenCount | None = None
    service_tier: str | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: "list[Usage] | None" = None
    type: str | None = None
    """That of an iteration, which may also have a model of its own."""
    model: str | None = None

    @property
    def counts_input(self) -> bool:
        return (self.input_tokens, self.prompt_tokens, self.total_input_tokens) != (None, None, None)

    @property
    def written_for_12_hours(self) -> int:
        details = self.input_tokens_details or self.prompt_tokens_details
        lifetimes = details.cache_write_tokens_details if details else None
        return (lifetimes.ttl_12h_tokens or 0) if lifetimes else 0


class _Named(Struct):
    name: str | None = None


class Block(Struct):
    type: str = ""
    id: str | None = None
    call_id: str | None = None
    name: str | None = None
    function: _Named | None = None
    custom: _Named | None = None
    input: Raw = ABSENT
    text: Raw = ABSENT
    # Those of a result, in a user's message.
    tool_use_id: str | None = None
    content: Raw = ABSENT

    @property
    def tool_name(self) -> str | None:
        return (self.function or self.custom or self).name


class _ChatMessage(Struct):
    tool_calls: list[Block] | None = None
    function_call: _Named | None = None


class _Choice(Struct):
    message: _ChatMessage | None = None
    delta: _ChatMessage | None = None


class Response(Struct):
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    service_tier: str | None = None
    stop_reason: str | None = ""
    """Null while the reply is still streaming."""
    content: list[Block] | str | None = None
    output: list[Block] | str | None = None
    choices: list[_Choice] | None = None


def record(response: Response, call: LoggedCall, log: UsageLog, fallback_id: str | None = None) -> LoggedCall:
    """Completes the call with what the response says, and enters it."""
    usage = response.usage or Usage()
    call.model = intern(response.model or call.model)
    call.tokens = _tokens(usage, log)
    call.tier = tier_of(usage.service_tier or response.service_tier, usage.speed) or call.tier
    call.us_only = usage.inference_geo == "us"
    if call.tokens.cache_write_long and usage.written_for_12_hours:
        call.long_lifetime = 12 * HOUR
    call.tool_calls = tool_calls_of(response)
    has_content = isinstance(response.content, list) or isinstance(response.output, list)
    call.hides_tool_calls = not (has_content or any(choice.message for choice in response.choices or ()))
    identity = response.id or fallback_id
    for index, step in enumerate(usage.iterations or ()):
        # These two are billed, but left out of the response's own totals.
        if step.type in ("advisor_message", "compaction"):
            extra = LoggedCall(
                model=step.model or call.model,
                tokens=_tokens(step, log),
                time=call.time,
                session=call.session,
                thread=f"{call.thread} {step.type}",
                us_only=call.us_only,
                is_summary=step.type == "compaction",
            )
            entered = log.add(identity and f"{identity} {index}", extra)
            if entered is extra and extra.is_summary and call.time is not None:
                log.boundaries.add(Boundary(call.session, call.thread, call.time, "server"))
    return log.add(identity, call)


def tier_of(service_tier: str | None, speed: str | None = None) -> tuple[tuple[str, str], ...]:
    if service_tier == "batch":
        return (BATCH,)
    if speed == "fast":
        return (("speed", "fast"),)
    return () if service_tier in (None, "standard", "default", "auto") else (("service_tier", str(service_tier)),)


def toolset_of(tools: bytes, log: UsageLog) -> LoggedToolset:
    """For a JSON list of tools, in any provider's shape."""

    def definitions() -> Iterator[Definition]:
        if body := read_body({"tools": msgspec.json.decode(tools)}):
            yield from body.payload.tools

    return log.toolset(tools, definitions())


def seconds(written: str | float | None) -> float | None:
    """An ISO time, which is UTC unless it says otherwise, or seconds or milliseconds since 1970."""
    if isinstance(written, str):
        try:
            moment = datetime.fromisoformat(written)
        except ValueError:
            return None
        written = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif written and written > LATEST_TIME:
        written /= 1000
    return written if written and 0 < written < LATEST_TIME else None


def _tokens(usage: Usage, log: UsageLog) -> Tokens:
    if usage.total_input_tokens is not None:
        total = usage.total_input_tokens + (usage.total_tool_use_tokens or 0)
        output = (usage.total_output_tokens or 0) + (usage.total_thought_tokens or 0)
        return log.split_input(total, usage.total_cached_tokens or 0, 0, 0, output)
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    long = (usage.cache_creation and usage.cache_creation.ephemeral_1h_input_tokens) or 0
    output = usage.output_tokens or usage.completion_tokens or 0
    details = usage.input_tokens_details or usage.prompt_tokens_details
    if details is None and usage.prompt_tokens is None:
        # Anthropic's input count leaves out what was cached. OpenAI's includes it.
        return Tokens(usage.input_tokens or 0, read, max(written - long, 0), long, output)
    if details:
        read, written = details.cached_tokens or read, details.cache_write_tokens or written
        long = usage.written_for_12_hours or long
    return log.split_input(usage.prompt_tokens or usage.input_tokens or 0, read, written, long, output)


def tool_calls_of(response: Response) -> tuple[tuple[str, str], ...]:
    blocks = response.content or response.output
    calls: list[tuple[str, str]] = []
    for block in blocks if isinstance(blocks, list) else ():
        if block.type.endswith(("tool_use", "_call")):
            calls.append(_id_and_name(block, len(calls)))
    for choice in response.choices or ():
        if message := choice.message:
            for block in message.tool_calls or ():
                calls.append(_id_and_name(block, len(calls)))
            if message.function_call:
                calls.append(_id_and_name(Block(function=message.function_call), len(calls)))
    return tuple(calls)


def _id_and_name(call: Block, index: int) -> tuple[str, str]:
    # A tool that OpenAI hosts has no name but the type of its call.
    return call.call_id or call.id or str(index), intern(call.tool_name or call.type.removesuffix("_call"))
