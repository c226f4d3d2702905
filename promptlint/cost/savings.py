"""What caching a request would save, which is money but no tokens."""

from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.model import Cost, Rate, Request


def stable_start(request: Request) -> Request:
    """Its tools, and its system blocks as far as the first that holds a run-time value."""
    blocks = next((index for index, text in enumerate(request.system) if text.holes), len(request.system))
    return replace(request, system=request.system[:blocks])


def saved_by_caching(scale: Scale, request: Request, tokens: int, instead_of: Rate = "uncached") -> Cost | None:
    """While the cache stays warm."""
    now, cached = scale.cost(tokens, request, instead_of), scale.cost(tokens, request, "cache read")
    if now is None or cached is None:
        return None
    share = 1 - cached.per_1000_requests / now.per_1000_requests if now.per_1000_requests else 0
    return replace(now.scaled(share), tokens_per_day=None)
