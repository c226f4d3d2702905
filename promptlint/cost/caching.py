"""Works out how much of a request's fixed overhead is read from the provider's cache."""

from collections.abc import Callable

from msgspec import Struct

from promptlint.model import Hole, Request, Text
from promptlint.providers.payload import RequestWeight
from promptlint.providers.target import Target


class Prefix(Struct, frozen=True):
    """The start of a request, in the order in which providers cache it: tools, then system blocks."""

    tools: int
    """How many of `Request.tools` it holds."""
    system: tuple[Text, ...]
    whole: bool
    """It holds all of the fixed overhead."""
    tokens: int = 0

    def holds_text(self, text: Text) -> bool:
        """Whether most of the text lies inside."""
        spans = {piece.span for piece in text.pieces}
        inside = sum(len(piece.text) for block in self.system for piece in block.pieces if piece.span in spans)
        return 2 * inside > len(text.literal)


def cached_prefix(request: Request, target: Target, weigh: Callable[[Prefix], RequestWeight]) -> Prefix | None:
    """The longest prefix that is marked or cached unasked, stays the same, and reaches the model's minimum."""
    minimum = target.facts.cache_minimum
    if minimum is None or request.unordered_tools or request.kind == "server":
        return None
    prefixes = _marked(request) if _counts_on_markers(target) else []
    if target.caches_unasked(request):
        prefixes.append(_unchanging(request))
    working = []
    for prefix in prefixes:
        weight = weigh(prefix)
        tokens = (weight.total if prefix.whole else weight.total - weight.frame).tokens
        if tokens >= minimum:
            working.append(Prefix(prefix.tools, prefix.system, prefix.whole, tokens))
    return max(working, key=lambda prefix: prefix.tokens, default=None)


def _counts_on_markers(target: Target) -> bool:
    """An API that other makers share may ignore markers, unless the model is known."""
    return bool(target.provider.cache.marker_names) and not (target.assumed and target.provider.shares_apis)


def _marked(request: Request) -> list[Prefix]:
    prefixes = []
    for marker in request.cache_markers:
        tools = marker.index + 1 if marker.on == "tools" else len(request.tools)
        blocks = {"tools": 0, "system": marker.index + 1}.get(marker.on, len(request.system))
        system = request.system[:blocks]
        if not any(hole.volatile for text in system for hole in text.holes):
            prefixes.append(Prefix(tools, system, tools >= len(request.tools) and system == request.system))
    return prefixes


def _unchanging(request: Request) -> Prefix:
    """Everything before the first run-time value, which may differ between requests."""
    for index, text in enumerate(request.system):
        for position, part in enumerate(text.parts):
            if isinstance(part, Hole):
                return Prefix(len(request.tools), (*request.system[:index], Text(text.parts[:position])), False)
    return Prefix(len(request.tools), request.system, True)
