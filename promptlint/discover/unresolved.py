"""Lists what is not known of a request, once everything has been attached to it."""

from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.model import Hole, Message, Request, Text, Unresolved


def with_unresolved(request: Request) -> Request:
    if request.kind == "agent" and not request.messages:
        unseen = Text((Hole(f"what {request.name} is run on", request.span),))
        request = replace(request, messages=(Message("user", (unseen,), request.span),))
    return replace(
        request, unresolved=tuple(dict.fromkeys((*_in_text(request), *request.unresolved, *_in_tools(request))))
    )


def _in_text(request: Request) -> Iterator[Unresolved]:
    for text in request.system:
        yield from (Unresolved("value" if text.pieces else "system", _name_of(hole), hole.span) for hole in text.holes)
    for message in request.messages:
        for block in message.blocks:
            for hole in block.holes:
                if message.is_history:
                    yield Unresolved("messages", _name_of(hole), hole.span)
                else:
                    yield Unresolved("value" if block.pieces else "input", _name_of(hole), hole.span)
    yield from (
        Unresolved("value", _name_of(hole), hole.span) for text in request.additions.texts for hole in text.holes
    )


def _in_tools(request: Request) -> Iterator[Unresolved]:
    """Those that are only partly known, or only sometimes sent."""
    for tool in (*(tool for tool in request.tools if tool.at_least), *request.optional_tools):
        yield Unresolved("tool", tool.name, request.listed_at.get(tool.name) or tool.name_span or tool.span)


def _name_of(hole: Hole) -> str:
    return Unresolved.VARYING_TEXT if hole.source == "…" else hole.source
