"""A wrapper can reach several calls, such as one for each provider, and we may not know which a caller takes."""

from collections.abc import Sequence

from msgspec.structs import replace

from promptlint.model import Request


def as_one_request(readings: Sequence[Request]) -> Request:
    """The first of those that tell the most, less what the others dispute."""
    if len(readings) == 1:
        return readings[0]
    best = max(map(_standing, readings))
    request, *others = rivals = [reading for reading in readings if _standing(reading) == best]
    if not request.cache_markers and (marked := next((other for other in others if other.cache_markers), None)):
        request = _marked_like(request, marked)
    models = {rival.model for rival in rivals}
    # One SDK may have several APIs, but a body that is posted has only its API to go by.
    if len({rival.framework or rival.api for rival in rivals} - {None}) > 1:
        model = models.pop() if len(models) == 1 else None
        return replace(
            request,
            model=model,
            provider=None,
            api=None,
            framework=None,
            callees=(),
            cache_switch=None,
            defer_switch=None,
        )
    models.discard(None)
    return replace(request, model=models.pop() if len(models) == 1 else None)


def _marked_like(request: Request, other: Request) -> Request:
    """One of the calls that a wrapper can reach has markers, so they are sent on some paths."""
    if (len(request.system), len(request.tools)) != (len(other.system), len(other.tools)):
        return replace(request, more_markers=True)
    markers = tuple(replace(marker, is_optional=True) for marker in other.cache_markers if marker.on != "messages")
    return replace(request, cache_markers=markers, more_markers=len(markers) < len(other.cache_markers))


def _standing(request: Request) -> tuple[bool, bool, bool]:
    """At one place, a request read with a caller's arguments tells more, and an SDK's call more than its body."""
    texts = (*request.system, *(block for message in request.messages for block in message.blocks))
    # A wrapper that was matched by its method's name may lose the text which the call itself shows.
    return any(text.pieces for text in texts), request.sent_at is not None, request.framework is not None
