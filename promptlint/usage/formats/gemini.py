"""A response of Gemini's `generateContent`, as the REST API or the Python SDK spells it."""

import re

import msgspec
from msgspec import Struct

from promptlint.model import Json
from promptlint.usage.formats.response import Block, Response, Usage, UsageDetails
from promptlint.usage.log import TokenCount

# Deeper down are the arguments of calls, which are not read.
DEPTH = 7


class _Call(Struct):
    name: str = ""
    id: str | None = None


class _Part(Struct):
    function_call: _Call | None = None


class _Content(Struct):
    parts: list[_Part] | None = None


class _Candidate(Struct):
    content: _Content | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_token_count: TokenCount | None = None
    cached_content_token_count: TokenCount | None = None
    tool_use_prompt_token_count: TokenCount | None = None
    candidates_token_count: TokenCount | None = None
    thoughts_token_count: TokenCount | None = None


class _Response(Struct):
    response_id: str | None = None
    model_version: str | None = None
    candidates: list[_Candidate] | None = None
    usage_metadata: _Usage | None = None


def read_gemini(written: bytes | msgspec.Raw) -> tuple[Response, bool]:
    """The response or a chunk of one, and whether more of it may follow."""
    given = msgspec.convert(_snake_case(msgspec.json.decode(written), DEPTH), _Response, strict=False)
    response = Response(id=given.response_id, model=(given.model_version or "").removeprefix("models/"))
    candidates = given.candidates or []
    if candidates:
        parts = (part for candidate in candidates if candidate.content for part in candidate.content.parts or ())
        calls = (part.function_call for part in parts if part.function_call)
        response.content = [Block(type="tool_use", id=call.id, name=call.name) for call in calls]
    if (counts := given.usage_metadata) and counts.prompt_token_count is not None:
        # The prompt's count includes what was cached, but the reply's leaves out the thinking.
        response.usage = Usage(
            prompt_tokens=counts.prompt_token_count + (counts.tool_use_prompt_token_count or 0),
            prompt_tokens_details=UsageDetails(cached_tokens=counts.cached_content_token_count),
            completion_tokens=(counts.candidates_token_count or 0) + (counts.thoughts_token_count or 0),
        )
    return response, bool(candidates) and not any(candidate.finish_reason for candidate in candidates)


def _snake_case(value: Json, depth: int) -> Json:
    if isinstance(value, list) and depth:
        return [_snake_case(item, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        return {re.sub("(?=[A-Z])", "_", key).lower(): _snake_case(item, depth - 1) for key, item in value.items()}
    return value
