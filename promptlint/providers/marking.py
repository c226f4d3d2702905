"""How a cache marker is written in each API."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Api, Json, Request
from promptlint.providers.target import Target

# The frameworks that hand a list of blocks on to the provider as it is, markers included. An agent of theirs takes the
# list in a message of this class.
PASSING_BLOCKS = {"langchain": ("langchain_core.messages", "SystemMessage")}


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
    message_class: tuple[str, str] | None = None
    """The module and name of the class that has to hold the blocks."""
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
        sdk=("anthropic", "0.83"),
    ),
    "litellm": Marking(block_type="text", name="cache_control", value={"type": "ephemeral"}, refuses_empty_blocks=True),
    "bedrock": Marking(
        block_type=None, name="cachePoint", value={"type": "default"}, is_own_block=True, refuses_empty_blocks=True
    ),
    "openai-chat": _openai("text"),
    "openai-responses": _openai("input_text"),
}


def marking_for(request: Request, target: Target) -> Marking | None:
    """None if markers cannot be written into this request, or would mean nothing to its model."""
    api = request.api
    if api is None and request.framework in PASSING_BLOCKS and target.host != "aws":
        api = "anthropic" if "anthropic" in target.cache.marker_names else "openai-chat"
    message_class = PASSING_BLOCKS.get(request.framework or "") if request.kind == "agent" else None
    if (
        not (request.kind == "call" or message_class)
        or api is None
        or api not in target.cache.marker_names
        or api not in MARKINGS
    ):
        return None
    marking = replace(MARKINGS[api], message_class=message_class)
    if request.api is None or target.refuses_top_level_marker:
        marking = replace(marking, marks_requests=False)
    # A long-lived marker after a short-lived one is refused, so new ones live as long as those that are there.
    ttl = next((marker.ttl for marker in request.cache_markers if marker.ttl), None)
    return replace(marking, value=marking.value | {"ttl": ttl}) if ttl and not target.cache.explicit_mode else marking
