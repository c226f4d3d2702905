"""Pairs each logged request with the one before it in its history."""

from bisect import bisect_right
from collections.abc import Iterator

from msgspec import Struct

from promptlint.cost.prices import Rates
from promptlint.usage.log import LoggedCall
from promptlint.usage.pricing import Pricer

# One history weighs up to this much more in one model's vocabulary than in another's.
VOCABULARY_SPREAD = 1.4


class Step(Struct, gc=False):
    call: LoggedCall
    rates: Rates | None
    input: int
    before: "Step | None"
    """None if it starts a history, or starts one anew after a compaction."""
    lifetime: int
    """For how many seconds the cache keeps this history after the request."""


def steps_of(calls: list[LoggedCall], compactions: list[float], pricer: Pricer) -> Iterator[Step]:
    """For the calls of one thread, and the times of its compactions, both in order."""
    by_call: dict[int, Step] = {}
    by_model: dict[str, Step] = {}
    last: Step | None = None
    for call in calls:
        size = call.tokens.input
        if call.comparison:
            before = by_call.pop(id(call.comparison.previous), None) if call.comparison.continues else None
        else:
            before = last if last is None or last.call.model == call.model else _across_models(call, last, by_model)
        if before and (2 * size < before.input or (compactions and _is_compacted(before.call, call, compactions))):
            before = None
        # A read renews an entry for as long as it was written for.
        lifetime = before.lifetime if before and not call.tokens.written else pricer.lifetime(call)
        last = by_model[call.model] = by_call[id(call)] = Step(call, pricer.rates(call), size, before, lifetime)
        yield last
        # Nothing looks further back than one step, and a long chain would be freed by deep recursion.
        last.before = None


def _across_models(call: LoggedCall, last: Step, by_model: dict[str, Step]) -> Step | None:
    """Agents ask a second model on the side, for a title or a check. That is no step in their history."""
    size = call.tokens.input
    is_like_last = last.input <= VOCABULARY_SPREAD * size and size <= 2 * VOCABULARY_SPREAD * last.input
    return last if is_like_last else by_model.get(call.model)


def _is_compacted(before: LoggedCall, call: LoggedCall, compactions: list[float]) -> bool:
    return bisect_right(compactions, before.time or 0) < bisect_right(compactions, call.time or 0)
