"""The requests that paid for what they could have read from the cache, and why."""

from msgspec import Struct

from promptlint.cost.prices import Rates
from promptlint.model import Span
from promptlint.usage.differences import CAUSES, Cause, Difference, Overlaps, first_difference
from promptlint.usage.log import LoggedCall
from promptlint.usage.pricing import Pricer, cost_between
from promptlint.usage.steps import Step

# Providers cache in blocks, and our sizes are estimates. With no cause in sight, more must be lost to count.
LEAST_LOST = 200
LEAST_UNEXPLAINED = 1024
LEAST_UNEXPLAINED_SHARE = 0.1


class CacheMiss(Struct, kw_only=True):
    call: LoggedCall
    difference: Difference
    tokens: int
    """That could have been read."""
    cost: float | None
    """What they cost, less what reading them would have. None if the model has no price."""
    idle: float | None
    """Seconds since the request whose cache it could have used."""
    lifetime: int
    source: Span | None = None

    @property
    def cause(self) -> Cause:
        return CAUSES[self.difference.reason]


class Unmarked(Struct, kw_only=True):
    """The requests of one kind that sent tokens again and never asked for them to be cached."""

    call: LoggedCall
    """The first of them."""
    obstacle: Difference | None
    """What would have to be mended before a marker could work."""
    requests: int = 0
    tokens: int = 0
    saving: float = 0.0
    """Had they been cached, less what the writes would have cost."""
    source: Span | None = None


class MissFinder:
    def __init__(self, pricer: Pricer) -> None:
        self.misses: list[CacheMiss] = []
        self.unmarked: dict[object, Unmarked] = {}
        self._pricer = pricer
        self._overlaps = Overlaps()
        self._would_be_cached: set[int] = set()
        self._models_with_reads: set[str] = set()

    def add(self, step: Step) -> None:
        call, before = step.call, step.before
        if call.tokens.cache_read:
            self._models_with_reads.add(call.model)
        if before and call.tokens.cache_read < before.input - LEAST_LOST:
            self._compare(before.call, step, before.lifetime, continues=True)
        elif call.comparison and not call.comparison.continues and (alike := call.comparison.previous):
            self._compare(alike, step, self._pricer.lifetime(alike), continues=False)

    def finish(self) -> list[CacheMiss]:
        """In the order of time. A log that shows no read for a model may simply not record them."""
        shown = (
            miss
            for miss in self.misses
            if miss.cause not in ("unknown", "expired")
            or miss.call.tokens.written
            or miss.call.model in self._models_with_reads
        )
        return sorted(shown, key=lambda miss: miss.call.time or 0)

    def _compare(self, old: LoggedCall, step: Step, lifetime: int, *, continues: bool) -> None:
        call, target = step.call, self._pricer.target(step.call.model)
        minimum = target.facts.cache_minimum
        idle = call.time - old.time if call.time and old.time else None
        is_expired = idle is not None and idle > lifetime
        if (minimum is None and not old.tokens.cached) or (is_expired and not continues):
            return
        # Where writes are free they are not reported, and everything is written.
        reports_writes = old.tokens.written > 0 or _charges_for_writes(step.rates)
        held = old.tokens.cached if reports_writes else old.tokens.input
        repeated = self._overlaps.repeated(old, call)
        readable = min(held, repeated)
        if readable >= (minimum or 0) and readable - call.tokens.cache_read >= LEAST_LOST:
            difference = first_difference(old, call)
            # A free cache may keep an entry well past its lifetime, so there a change is the likelier cause.
            if is_expired and (reports_writes or difference is None or difference.reason == "history shrank"):
                difference = Difference("expired")
            if difference := difference or _unexplained(call, readable):
                self._add_miss(step, difference, readable, idle, lifetime, continues)
        if reports_writes and step.rates and not is_expired and repeated - call.tokens.cached >= LEAST_LOST:
            self._add_unmarked(old, call, step.rates, minimum or 0, held, repeated)

    def _add_miss(
        self, step: Step, difference: Difference, readable: int, idle: float | None, lifetime: int, continues: bool
    ) -> None:
        call, rates, read = step.call, step.rates, step.call.tokens.cache_read
        # The first write of a conversation is no miss, as long as its later turns read it.
        is_first_write = call.results is not None and CAUSES[difference.reason] not in ("system", "tools")
        if not continues and (is_first_write or 2 * read > readable):
            return
        lost = readable - read
        cost = cost_between(call.tokens, read, readable, rates) - lost * rates.cache_read / 1e6 if rates else None
        self.misses.append(
            CacheMiss(call=call, difference=difference, tokens=lost, cost=cost, idle=idle, lifetime=lifetime)
        )

    def _add_unmarked(
        self, old: LoggedCall, call: LoggedCall, rates: Rates, minimum: int, held: int, repeated: int
    ) -> None:
        obstacle = first_difference(old, call)
        if obstacle and obstacle.reason in ("model", "tools changed", "history shrank"):
            return
        is_edited = obstacle is not None and obstacle.reason == "history edited"
        readable = self._overlaps.repeated(old, call, in_place=True) if is_edited else repeated
        gained = readable - max(call.tokens.cached, held)
        if readable < minimum or gained < LEAST_LOST:
            return
        # A growing history is also written up to its end each time, and someone has to write the start.
        is_growing = (call.comparison is None or call.comparison.continues) and not is_edited
        writes = call.tokens.input - readable if is_growing else 0
        writes += 0 if id(old) in self._would_be_cached else gained
        self._would_be_cached.add(id(call))
        obstacle = None if is_edited else obstacle
        kind = call.prompt and call.prompt.family, obstacle and obstacle.reason
        unmarked = self.unmarked.setdefault(kind, Unmarked(call=call, obstacle=obstacle))
        unmarked.requests += 1
        unmarked.tokens += gained
        saved = gained * (rates.uncached - rates.cache_read) - writes * (rates.cache_write - rates.uncached)
        unmarked.saving += saved / 1e6


def _unexplained(call: LoggedCall, readable: int) -> Difference | None:
    comparison = call.comparison
    if comparison and not comparison.continues and call.tokens.written and not comparison.marks_system:
        # An entry is found only where it ends, which here is after what the two requests share.
        return Difference("no breakpoint")
    lost = readable - call.tokens.cache_read
    return Difference("unknown") if lost >= max(LEAST_UNEXPLAINED, LEAST_UNEXPLAINED_SHARE * readable) else None


def _charges_for_writes(rates: Rates | None) -> bool:
    return rates is not None and rates.cache_write > rates.uncached
