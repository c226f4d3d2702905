"""Finds the place in the source that a cache miss comes from."""

from collections.abc import Iterator, Sequence

from promptlint.model import Hole, Inventory, Piece, Request, Span, Text
from promptlint.usage.differences import Difference
from promptlint.usage.log import LoggedCall

# Of the words of a prompt in the source, this share must be in the logged one.
LEAST_MATCH = 0.8
LEAST_WORDS = 40
# A shorter piece, such as a full stop, could be found inside a run-time value.
SHORTEST_ANCHOR = 8
Placed = list[tuple[int, int, Piece | Hole]]


class Places:
    def __init__(self, inventory: Inventory) -> None:
        self._requests = [request for request in inventory.requests if request.kind != "server"]
        prompts = [(prompt.whole or prompt.text,) for prompt in inventory.prompts if prompt.role == "system"]
        self._systems = [*(request.system for request in self._requests), *prompts]
        self._found: dict[object, Span | None] = {}

    def find(self, call: LoggedCall, difference: Difference | None) -> Span | None:
        """None if nothing in the source fits, or several places fit equally well."""
        key = call.prompt and call.prompt.family, call.toolset, call.model, difference
        if key not in self._found:
            self._found[key] = self._find(call, difference)
        return self._found[key]

    def _find(self, call: LoggedCall, difference: Difference | None) -> Span | None:
        reason = difference.reason if difference else None
        if difference and difference.offset is not None and call.prompt:
            return self._in_prompt(call.prompt.text, difference.offset)
        request = self._sender(call)
        if request is None:
            return None
        if reason in ("tools reordered", "tools changed"):
            return request.unordered_tools or request.arguments.get("tools", request.span)
        if reason in ("history edited", "history shrank") and request.history and request.history.cut:
            return request.history.cut
        if reason in ("history edited", "history shrank", "late fixed text"):
            return request.arguments.get("messages") or request.arguments.get("input", request.span)
        return request.arguments.get("model", request.span) if reason == "model" else request.span

    def _in_prompt(self, logged: str, offset: int) -> Span | None:
        placed = max((_lay_over(system, logged) for system in self._systems), key=_matched, default=[])
        at_offset = [part for start, end, part in placed if start <= offset <= end]
        holes = [part for part in at_offset if isinstance(part, Hole)]
        return next((part.span for part in holes or at_offset), None)

    def _sender(self, call: LoggedCall) -> Request | None:
        scores = [_likeness(request, call) for request in self._requests]
        best = max(scores, default=0)
        return self._requests[scores.index(best)] if best and scores.count(best) == 1 else None


def _likeness(request: Request, call: LoggedCall) -> int:
    """Zero if the request cannot have been the sender."""
    sent, own = set(call.toolset.names if call.toolset else ()), {tool.name for tool in request.tools}
    words = _matched(_lay_over(request.system, call.prompt.text)) if call.prompt else 0
    if words or sent & own:
        return words + LEAST_WORDS * (len(sent & own) + (request.model == call.model))
    is_bare = not (call.prompt or sent or own or request.system)
    return int(is_bare and call.comparison is not None and request.model == call.model)


def _lay_over(system: Sequence[Text], logged: str) -> Placed:
    """Where each part of a prompt in the source starts and ends in the logged one. Empty if they are not the same."""
    placed: Placed = []
    position, found, waiting = 0, 0, list[Piece | Hole]()
    for part in _parts(system):
        words = part.text.strip() if isinstance(part, Piece) else ""
        start = logged.find(words, position) if len(words) >= SHORTEST_ANCHOR else -1
        if start < 0:
            waiting.append(part)
            continue
        placed += [(position, start, between) for between in waiting]
        position, waiting = start + len(words), []
        placed.append((start, position, part))
        found += len(words)
    placed += [(position, len(logged), part) for part in waiting]
    literal = sum(len(part.text.strip()) for part in _parts(system) if isinstance(part, Piece))
    return placed if found >= max(LEAST_MATCH * literal, LEAST_WORDS) else []


def _parts(system: Sequence[Text]) -> Iterator[Piece | Hole]:
    return (part for text in system for part in text.parts)


def _matched(placed: Placed) -> int:
    return sum(end - start for start, end, part in placed if isinstance(part, Piece))
