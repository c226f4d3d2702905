"""One renderer for each provider. They reproduce the billed counts, not necessarily the provider's bytes."""

from importlib import import_module
from typing import Protocol, cast

from msgspec.structs import replace

from promptlint.cost.counter import Counter
from promptlint.model import Count
from promptlint.providers.payload import Definition, Payload, RequestWeight
from promptlint.providers.target import Target

# No recorded request has later turns or tool calls, so their framing is a round figure.
TOOL_BLOCK_TOKENS = {"anthropic": 25, "openai": 6, "gemini": 6, "other": 6}
CONVERSATION_ERROR = 0.1


class Renderer(Protocol):
    def tool(self, definition: Definition, target: Target, count: Counter) -> Count:
        """What one more tool adds to a request that has tools."""

    def request(self, payload: Payload, target: Target, count: Counter) -> RequestWeight: ...


def renderer(target: Target) -> Renderer:
    """Most models of other makers are served through OpenAI's API, and so are counted in its layout."""
    return cast(Renderer, import_module(f"{__package__}.{'openai' if target.provider == 'other' else target.provider}"))


def weigh(payload: Payload, target: Target, count: Counter) -> RequestWeight:
    weight = renderer(target).request(payload, target, count)
    blocks = sum(message.tool_blocks for message in payload.messages)
    messages = weight.messages + Count(blocks * TOOL_BLOCK_TOKENS[target.provider])
    if blocks or len(payload.messages) > 1:
        messages = messages.give_or_take(CONVERSATION_ERROR)
    return replace(weight, messages=messages.or_more(bool(payload.uncounted)))
