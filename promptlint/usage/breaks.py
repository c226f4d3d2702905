"""The moments at which a history is paid for anew: compactions, and returns after the cache has expired."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal

from msgspec import Struct

from promptlint.cost.prices import Rates
from promptlint.usage.log import Boundary, LoggedCall, Tokens, UsageLog
from promptlint.usage.pricing import Pricer, cost_of


class HistoryBreak(Struct, frozen=True, kw_only=True):
    """Money is None where the model has no price."""

    kind: Literal["compaction", "resumption"]
    session: str
    time: float
    trigger: str = ""
    idle: float
    """Seconds since the request before."""
    context_before: int
    context_after: int | None
    """None if the session ends here."""
    warm: bool
    """The old history was still read from the cache."""
    cost: float | None
    """Of the summary, if there is one, and of the input of the next request."""
    cost_if_cleared: float | None
    """Of that request's input, had it held no more than the smallest request of its history."""
    lacks_summary: bool = False
    """The log lacks the request that wrote the summary, so its input is estimated and its output left out."""

    @property
    def is_lower_bound(self) -> bool:
        return self.lacks_summary or self.context_after is None


def find_breaks(log: UsageLog, threads: dict[tuple[str, str], list[LoggedCall]], pricer: Pricer) -> list[HistoryBreak]:
    """In the order of time."""
    boundaries: dict[tuple[str, str], list[Boundary]] = {}
    for boundary in sorted(log.boundaries, key=lambda event: event.time):
        boundaries.setdefault((boundary.session, boundary.thread), []).append(boundary)
    summaries: dict[str, list[LoggedCall]] = {}
    for call in sorted((call for call in log.calls.values() if call.is_summary), key=_time):
        summaries.setdefault(call.session, []).append(call)
    found: list[HistoryBreak] = []
    for key, calls in threads.items():
        if (len(calls) > 1 or key in boundaries) and all(call.time and not call.is_summary for call in calls):
            found += _breaks(calls, boundaries.get(key, []), summaries.get(key[0], []), pricer)
    return sorted(found, key=lambda event: event.time)


def _breaks(
    calls: list[LoggedCall], boundaries: list[Boundary], summaries: list[LoggedCall], pricer: Pricer
) -> Iterator[HistoryBreak]:
    floor = min(call.tokens.input for call in calls)
    compacted_before = {bisect_left(calls, boundary.time, key=_time): boundary for boundary in boundaries}
    lifetime = pricer.lifetime(calls[0])
    for index, (before, after) in enumerate(zip_longest(calls, calls[1:]), start=1):
        if before.tokens.cache_write or before.tokens.cache_write_long:
            lifetime = pricer.lifetime(before)
        if boundary := compacted_before.get(index):
            start, end = (bisect_right(summaries, time, key=_time) for time in (_time(before), boundary.time))
            yield _compaction(boundary, before, summaries[start:end], after, floor, lifetime, pricer)
        elif after and _time(after) - _time(before) > lifetime and before.tokens.input > before.tokens.uncached:
            rates = pricer.rates(after)
            yield HistoryBreak(
                kind="resumption",
                session=after.session,
                time=_time(after),
                idle=_time(after) - _time(before),
                context_before=before.tokens.input,
                context_after=after.tokens.input,
                warm=_is_warm(after.tokens, before.tokens.input, floor),
                cost=_input_cost(after, rates) if rates else None,
                cost_if_cleared=cost_of(after.tokens.first(floor), rates) if rates else None,
            )


def _compaction(
    boundary: Boundary,
    before: LoggedCall,
    summaries: list[LoggedCall],
    after: LoggedCall | None,
    floor: int,
    lifetime: int,
    pricer: Pricer,
) -> HistoryBreak:
    idle, context = boundary.time - _time(before), before.tokens.input
    steps = [(call.tokens, pricer.rates(call)) for call in summaries]
    if not steps:
        is_cached = idle <= lifetime and context > before.tokens.uncached
        steps = [(Tokens(cache_read=context) if is_cached else Tokens(uncached=context), pricer.rates(before))]
    warm = _is_warm(steps[0][0], context, floor)
    rates = pricer.rates(after) if after else None
    if after:
        steps.append((after.tokens.first(after.tokens.input), rates))
    costs = [cost_of(tokens, step_rates) for tokens, step_rates in steps if step_rates]
    return HistoryBreak(
        kind="compaction",
        session=boundary.session,
        time=boundary.time,
        trigger=boundary.trigger,
        idle=idle,
        context_before=context,
        context_after=after.tokens.input if after else None,
        warm=warm,
        cost=sum(costs) if len(costs) == len(steps) else None,
        cost_if_cleared=cost_of(after.tokens.first(floor), rates) if after and rates else None,
        lacks_summary=not summaries,
    )


def _is_warm(tokens: Tokens, context: int, floor: int) -> bool:
    """Other sessions keep the shared start of a history warm, so it is the rest that tells."""
    shared = floor if context > floor else 0
    return 2 * (tokens.cache_read - shared) >= min(context, tokens.input) - shared and tokens.cache_read > 0


def _input_cost(call: LoggedCall, rates: Rates) -> float:
    return cost_of(call.tokens.first(call.tokens.input), rates)


def _time(call: LoggedCall) -> float:
    return call.time or 0
