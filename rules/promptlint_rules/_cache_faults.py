"""Finds why a request pays more than its cache would let it. The cache rules share this, so one cause is one finding.

Each fault is found by pricing the request with one thing changed.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Hole, Request
from promptlint.rule import Context, Forecast, Layout

Kind = Literal["buster", "late text", "window", "unread", "no breakpoint", "instructions", "unmarked", "history"]

# The fewest tokens that are worth bringing into the cache.
CACHE_LIMITS = {"cache-buster": 200}
# A change that leaves more of the cost than this is not worth making.
WORTHWHILE = 0.95
RESTLESS = ("clock", "random", "counter")


class Fault(Struct, frozen=True, kw_only=True):
    kind: Kind
    request: Request
    now: Forecast
    cured: Forecast
    holes: tuple[Hole, ...] = ()
    """The values that have to move, the one to blame first."""
    doubt: str = ""
    """What has to hold for it to be a fault, as a clause that starts with `if` or `unless`."""
    is_asked: bool = False
    """The program asks for the cache that it does not get."""

    @property
    def tokens(self) -> int:
        """The fixed tokens that the cure reads from the cache."""
        return self.cured.fixed.read - self.now.fixed.read

    @property
    def saving_usd(self) -> float | None:
        """On 1,000 requests."""
        if self.now.dollars is None or self.cured.dollars is None:
            return None
        return 1000 * (self.now.dollars - self.cured.dollars)


def faults_of(context: Context, *kinds: Kind) -> list[Fault]:
    """The project's faults of these kinds, the dearest first."""
    return [fault for fault in context.once(_all_faults) if fault.kind in kinds]


def _all_faults(context: Context) -> list[Fault]:
    found = [fault for request in context.inventory.requests for fault in _Diagnosis(request, context).faults()]
    return sorted(found, key=lambda fault: -(fault.saving_usd or 0))


class _Diagnosis:
    def __init__(self, request: Request, context: Context) -> None:
        self._request = request
        self._context = context
        self._forecast = context.caching.forecast
        self._least = context.limits["cache-buster"]
        self._layout = context.scale.layout(request).counting_on_hits().without_repeats()

    def faults(self) -> Iterator[Fault]:
        layout, minimum = self._layout, self._layout.cache.minimum
        size = self._context.scale.request(self._request).total.tokens
        if minimum is None or (size < minimum and layout.conversation is None):
            return
        blocked = self._blocked()
        if blocked and (blocked.is_asked or not self._needs_markers):
            yield blocked
        elif sliding := self._sliding():
            yield sliding
        else:
            unmarked = self._badly_marked()
            if unmarked:
                yield unmarked
            if blocked and not (unmarked and blocked.doubt and unmarked.doubt):
                # What marking alone saves is the other finding's.
                yield replace(blocked, now=unmarked.cured) if unmarked and not unmarked.doubt else blocked

    @property
    def _needs_markers(self) -> bool:
        return not (self._layout.cache.step or self._layout.cache.marks_end)

    def _blocked(self) -> Fault | None:
        """A value that changes stands before what could be read, or inside what is marked."""
        layout = self._layout.assuming()
        indexes = self._misplaced(layout)
        if not indexes:
            return None
        known = [index for index in indexes if self._surely_changes(index)]
        blamed = (known or indexes)[0]
        holes = tuple(hole for index in (blamed, *indexes) if (hole := layout.parts[index].hole))
        is_asked = layout.is_before_marker(blamed)
        now, moved = self._forecast(layout), self._forecast(layout.with_last(holes))
        cured = moved if is_asked and self._gains(now, moved) else self._best_marked(moved.layout)
        if not self._gains(now if cured is moved else self._best_marked(layout), cured):
            return None
        frees_text = cured.fixed.read - self._best_marked(layout).fixed.read >= self._least
        # After the last marker is where we tell people to put it.
        frees_history = self._has_history and not layout.is_marked
        section, is_cached = layout.parts[blamed].section, is_asked or not self._needs_markers
        if not (is_asked or frees_text or frees_history) or (section == "tools" and not is_cached):
            return None
        # Content, such as a document, belongs after the fixed text. A clock or the like spoils a cache that is there.
        is_content = section == "messages" or (section == "system" and not (is_asked or layout.conversation))
        is_buster = not frees_text or (is_cached and (holes[0].cause in RESTLESS or not is_content))
        return Fault(
            kind="buster" if is_buster else "late text",
            request=self._request,
            now=now,
            cured=cured,
            holes=tuple(dict.fromkeys(holes)),
            doubt="" if known else f"if {holes[0].label} changes between calls",
            is_asked=is_asked,
        )

    def _misplaced(self, layout: Layout) -> list[int]:
        """The values that change and need not be where they are. The question itself has to go somewhere."""
        texts = [index for index, part in enumerate(layout.parts) if part.pieces and part.tokens >= self._least]
        return [
            index
            for index, part in enumerate(layout.parts)
            if part.hole
            and part.lifetime == "call"
            and (part.section != "messages" or layout.conversation or index < max(texts, default=0))
        ]

    def _surely_changes(self, index: int) -> bool:
        """What is worked out from a question may have few outcomes, such as a language, if it is in a system prompt."""
        part = self._layout.parts[index]
        if part.hole is None or part.hole.lifetime != "call":
            return False
        return part.section != "system" or part.hole.cause != "other"

    def _sliding(self) -> Fault | None:
        """A window that moves on every turn, under a cache that would keep the history."""
        layout, history = self._layout.assuming(), self._request.history
        if history is None or history.drops != "window" or layout.conversation is None:
            return None
        window = layout.conversation.window
        if not window or (self._needs_markers and layout.end_marker is None):
            return None
        stepped = layout.windowed(window, max(window, 2))
        now, cured = self._forecast(layout), min(self._forecast(stepped), self._best_marked(stepped), key=cost_of)
        if not self._gains(now, cured):
            return None
        # A window whose size we cannot tell may be the whole context, which few conversations fill.
        doubt = "" if history.size else "if conversations get that long"
        is_asked = layout.end_marker is not None
        return Fault(kind="window", request=self._request, now=now, cured=cured, doubt=doubt, is_asked=is_asked)

    def _badly_marked(self) -> Fault | None:
        """The request is in a good order, and its markers are missing or in the wrong place."""
        request, logged = self._request, self._context.scale.logged(self._request)
        if self._layout.cache.step or request.more_markers or (logged and logged.cache_reads):
            return None
        unknown = [part.hole for part in self._layout.parts if part.hole and part.lifetime == "unknown"]
        fault = self._remarked(self._layout.assuming("stable"))
        if fault and unknown:
            surely = self._remarked(self._layout.assuming("changing"))
            # Where the markers are right for one possibility, the author knows best which one holds.
            is_sure = surely is not None and surely.kind == fault.kind
            fault = surely if is_sure else replace(fault, doubt=f"if {unknown[0].label} stays the same")
        if fault and request.more_arguments:
            return replace(fault, doubt=fault.doubt or "unless an argument that cannot be read marks it")
        return fault

    def _remarked(self, layout: Layout) -> Fault | None:
        now, cured = self._forecast(layout), self._best_marked(layout)
        reads_text = cured.fixed.read - now.fixed.read >= self._least
        kind: Kind
        if cost_of(cured) > WORTHWHILE * cost_of(now):
            return None
        if layout.late and reads_text:
            kind = "instructions"
        elif now.fixed.written - cured.fixed.written >= self._least:
            kind = "unread"
        elif self._context.scale.target(self._request).cache.is_explicit(self._request) and not layout.is_marked:
            kind = "no breakpoint"
        elif reads_text and cured.fixed.read > (layout.cache.minimum or 0):
            kind = "unmarked"
        elif self._has_history and self._needs_markers and cured.layout.end_marker and not layout.end_marker:
            kind = "history"
        else:
            return None
        is_asked = kind == "no breakpoint" or (kind == "unread" and layout.is_marked)
        return Fault(kind=kind, request=self._request, now=now, cured=cured, is_asked=is_asked)

    @property
    def _has_history(self) -> bool:
        return self._request.history is not None

    def _best_marked(self, layout: Layout) -> Forecast:
        """The cheapest that the request can be made without moving any of its words."""
        if layout.cache.step:
            return self._forecast(layout)
        layout = layout.with_instructions_first()
        ways = [layout.unmarked(), layout.marked(), *([layout.marked(history=True)] if layout.conversation else [])]
        return min(map(self._forecast, ways), key=cost_of)

    def _gains(self, before: Forecast, after: Forecast) -> bool:
        more_read = (after.total.read - before.total.read) / after.requests
        return more_read >= self._least and cost_of(after) <= WORTHWHILE * cost_of(before)


def cost_of(forecast: Forecast) -> float:
    """A model with no price is judged by the rates that are usual."""
    total = forecast.total
    return total.uncached + 0.1 * total.read + 1.25 * total.written if forecast.dollars is None else forecast.dollars
