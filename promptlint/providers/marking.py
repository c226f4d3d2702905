"""How a cache marker is written in each API."""

from msgspec import Struct

from promptlint.model import Api, Json


class Marking(Struct, frozen=True, kw_only=True):
    block_type: str | None
    """The `type` of a block of text, if blocks have one."""
    name: str
    value: dict[str, Json]
    is_own_block: bool = False
    """The marker is an item that follows the block, and not one of the block's keys."""
    refuses_empty_blocks: bool = False
    marks_requests: bool = False
    """As an argument of the request it marks the last block, and so moves along with a conversation."""
    hosts_without_request_marker: tuple[str, ...] = ()
    sdk: tuple[str, str] | None = None
    """The SDK, and its first version that takes the cache's arguments to a request."""

    @property
    def marker(self) -> dict[str, Json]:
        return {self.name: self.value}

    def block(self, text: Json) -> dict[str, Json]:
        return {"type": self.block_type, "text": text} if self.block_type else {"text": text}


def _openai(block_type: str) -> Marking:
    return Marking(
        block_type=block_type, name="prompt_cache_breakpoint", value={"mode": "explicit"}, sdk=("openai", "2.45")
    )


MARKINGS: dict[Api, Marking] = {
    "anthropic": Marking(
        block_type="text",
        name="cache_control",
        value={"type": "ephemeral"},
        refuses_empty_blocks=True,
        marks_requests=True,
        hosts_without_request_marker=("aws", "vertex"),
        sdk=("anthropic", "0.83"),
    ),
    "litellm": Marking(block_type="text", name="cache_control", value={"type": "ephemeral"}, refuses_empty_blocks=True),
    "bedrock": Marking(
        block_type=None, name="cachePoint", value={"type": "default"}, is_own_block=True, refuses_empty_blocks=True
    ),
    "openai-chat": _openai("text"),
    "openai-responses": _openai("input_text"),
}
