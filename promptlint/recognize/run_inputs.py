"""Adds to an agent's request what the agent is run on."""

from msgspec.structs import replace

from promptlint.model import Hole, Message, Request, Span, Text
from promptlint.recognize.turn import Turn


def with_heaviest_input(request: Request, turns: list[Turn], run_input: Span | None) -> Request:
    """An agent is one request wherever it is run, so it is weighed with the input that has the most fixed text."""
    if not turns:
        return request
    heaviest = max(turns, key=lambda turn: sum(len(text.literal) for text in _texts(turn)))
    messages = heaviest.messages
    holes = [hole for turn in turns for text in _texts(turn) for hole in text.holes]
    if holes and not any(text.holes for text in _texts(heaviest)):
        messages = [*messages, _unknown_input(holes[0])]
    earlier = {"system": len(request.system), "messages": len(request.messages)}
    markers = [replace(marker, index=marker.index + earlier[marker.on]) for marker in heaviest.markers]
    return replace(
        request,
        cache_markers=(*request.cache_markers, *markers),
        run_input=run_input,
        input_start=len(request.messages),
        system=(*request.system, *heaviest.system),
        messages=(*request.messages, *messages),
        prompts=tuple(dict.fromkeys((*request.prompts, *(span for turn in turns for span in turn.prompts)))),
    )


def _texts(turn: Turn) -> list[Text]:
    return [*turn.system, *(block for message in turn.messages for block in message.blocks)]


def _unknown_input(hole: Hole) -> Message:
    return Message("user", (Text((hole,)),), hole.span, is_history=True)
