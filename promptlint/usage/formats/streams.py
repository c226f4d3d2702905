"""Puts a streamed response together from its events."""

import msgspec
from msgspec import Raw
from msgspec.structs import asdict, replace

from promptlint.usage.formats.gemini import read_gemini
from promptlint.usage.formats.response import Block, Response, Usage

ANTHROPIC_EVENTS = frozenset(
    {
        *("message_start", "message_delta", "message_stop", "ping"),
        *("content_block_start", "content_block_delta", "content_block_stop"),
    }
)
CHAT_CHUNK = "chat.completion.chunk"


class _Event(Response):
    type: str | None = None
    message: Response | None = None
    content_block: Block | None = None


class Piece(msgspec.Struct):
    """What one event tells of its response."""

    response: Response
    is_first: bool = False
    is_last: bool = False
    has_final_counts: bool = False


def read_event(written: bytes | Raw, *, is_gemini: bool) -> Piece:
    if is_gemini:
        response, goes_on = read_gemini(written)
        return Piece(response, is_last=not goes_on, has_final_counts=True)
    event = msgspec.json.decode(written, type=_Event, strict=False)
    if event.message:
        return Piece(event.message, is_first=True)
    blocks = [event.content_block] if event.content_block else []
    for delta in (choice.delta for choice in event.choices or () if choice.delta):
        # Only the first chunk of a call names the tool.
        calls = (call for call in delta.tool_calls or () if call.tool_name)
        blocks += [replace(call, type="tool_use") for call in calls]
    response = Response(
        id=event.id, model=event.model, usage=event.usage, service_tier=event.service_tier, content=blocks
    )
    return Piece(response, is_last=event.type == "message_stop", has_final_counts=event.usage is not None)


class Stream:
    def __init__(self) -> None:
        self.response = Response()
        self.has_final_counts = False
        self._blocks: list[Block] = []

    def goes_on_with(self, piece: Piece) -> bool:
        own, other = self.response, piece.response
        if piece.is_first or (own.id and other.id):
            return bool(own.id) and own.id == other.id
        # Gemini's chunks need not have an id, but each repeats the size of the prompt.
        return not (own.usage and other.usage) or own.usage.prompt_tokens == other.usage.prompt_tokens

    def add(self, piece: Piece) -> None:
        whole, part = self.response, piece.response
        whole.id, whole.model = whole.id or part.id, whole.model or part.model
        whole.service_tier = whole.service_tier or part.service_tier
        if isinstance(part.content, list):
            self._blocks += (Block(type=block.type, id=block.id, name=block.tool_name) for block in part.content)
            whole.content = self._blocks
        if part.usage:
            # Counts are running totals, and a later event may leave out those that have not changed.
            given = {name: count for name, count in asdict(part.usage).items() if count is not None}
            whole.usage = replace(whole.usage or Usage(), **given)
        self.has_final_counts |= piece.has_final_counts
