"""How a cache marker is written in each API."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Api, Json, Request
from promptlint.providers.target import Target

# What a fix sends for a value that is blank, where a block of nothing but white space is refused.
BLANK = "(empty)"
# The frameworks that hand a list of blocks on to the provider as it is, markers included.
PASSING_BLOCKS = ("langchain",)
# The module and name of the class in which a framework's agent takes such a list.
MESSAGE_CLASSES = {"langchain": ("langchain_core.messages", "SystemMessage")}
# The frameworks whose agents take a list of blocks in this API's shape, whichever provider they call.
AGENT_BLOCKS: dict[str, Api] = {"strands": "bedrock"}
# The argument, and its module and class, in which a framework's agent takes the cache's arguments to a request.
AGENT_SETTINGS = {"openai-agents": ("model_settings", "agents", "ModelSettings")}

# It takes Claude's markers as `providerOptions`, on a block, a message or the call.
AI_SDK = "ai-sdk"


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
    api, framework = _api_of_blocks(request, target), request.framework or ""
    if api is None or api not in target.cache.marker_names:
        return None
    marking = MARKINGS[api]
    if request.kind == "agent":
        marking = replace(marking, message_class=MESSAGE_CLASSES.get(framework))
    # A body for Bedrock's `invoke_model` is in Claude's own format, but takes no marker at its top. Nor does Vertex.
    is_on_vertex = target.host == "vertex" or any("AnthropicVertex" in callee for callee in request.callees)
    # The program may choose among several clients.
    may_be_on_aws = any("AnthropicBedrock" in callee for callee in request.callees)
    is_refused = (replace(target, host="aws") if may_be_on_aws else target).refuses_top_level_marker
    if (request.api is None and framework != AI_SDK) or framework == "bedrock" or is_on_vertex or is_refused:
        marking = replace(marking, marks_requests=False)
    # A long-lived marker after a short-lived one is refused, so new ones live as long as those that are there.
    ttl = next((marker.ttl for marker in request.cache_markers if marker.ttl), None)
    if ttl and not target.cache.explicit_mode:
        marking = replace(marking, value=marking.value | {"ttl": ttl})
    if framework == AI_SDK:
        return replace(marking, name="providerOptions", value={"anthropic": {"cacheControl": marking.value}}, sdk=None)
    return marking


def _api_of_blocks(request: Request, target: Target) -> Api | None:
    if request.framework == AI_SDK:
        return "anthropic" if target.host != "aws" else None
    if request.framework in PASSING_BLOCKS and request.api is None:
        is_claude = "anthropic" in target.cache.marker_names
        return None if target.host == "aws" else "anthropic" if is_claude else "openai-chat"
    if request.kind == "call" and request.api == "litellm" and "openai-chat" in target.cache.marker_names:
        # LiteLLM hands OpenAI's own breakpoints on.
        return "openai-chat" if "messages" in request.arguments else None
    if request.kind == "call" and request.api == "openai-chat" and target.host == "anthropic":
        # Only a gateway takes a name such as `anthropic/claude-opus-4.6`, and it hands markers on as LiteLLM does.
        return "litellm"
    if request.kind == "call":
        return request.api
    # Instructions can go to the start of the input, if no later run is given that input again.
    is_run_alone = request.run_input and not (
        request.history or any(message.is_history for message in request.messages)
    )
    if request.framework in AGENT_SETTINGS and is_run_alone and not request.additions.tools:
        return request.api
    return AGENT_BLOCKS.get(request.framework or "")
