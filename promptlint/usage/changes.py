"""The few changes that would have saved most on a log."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from promptlint.model import Span
from promptlint.usage.breaks import HistoryBreak
from promptlint.usage.differences import Difference
from promptlint.usage.log import HOUR, LoggedCall, UsageLog
from promptlint.usage.misses import CacheMiss, Unmarked
from promptlint.usage.pricing import Pricer
from promptlint.usage.tools import ToolUse

SHOWN = 5
LEAST_SHARE = 0.01

ChangeKind = Literal["cache", "stop-misses", "longer-lifetime", "start-afresh", "cap-results", "remove-tools"]


class Change(Struct, frozen=True, kw_only=True):
    """Each is priced alone, so the savings of two may overlap."""

    kind: ChangeKind
    saving: float
    times: int
    """How many requests, results or tools it is about."""
    call: LoggedCall | None = None
    """One of those requests."""
    difference: Difference | None = None
    tools: tuple[str, ...] = ()
    source: Span | None = None


def best_changes(
    log: UsageLog,
    misses: list[CacheMiss],
    unmarked: list[Unmarked],
    breaks: list[HistoryBreak],
    tools: list[ToolUse],
    pricer: Pricer,
    total_cost: float,
) -> list[Change]:
    every = [
        *map(_cache, unmarked),
        *_stop_misses([miss for miss in misses if _can_be_stopped(miss, log)]),
        _longer_lifetime(log, misses, pricer),
        _start_afresh(breaks),
        *_lighten_tools(tools),
    ]
    worthwhile = (change for change in every if change.saving > LEAST_SHARE * total_cost)
    return sorted(worthwhile, key=lambda change: -change.saving)[:SHOWN]


def _cache(unmarked: Unmarked) -> Change:
    return Change(
        kind="cache",
        saving=unmarked.saving,
        times=unmarked.requests,
        call=unmarked.call,
        difference=unmarked.obstacle,
        source=unmarked.source,
    )


def _can_be_stopped(miss: CacheMiss, log: UsageLog) -> bool:
    """The user of a coding agent chooses its model and its servers, but not how it keeps its history."""
    return miss.cause in ("model", "tools") or (
        miss.cause in ("system", "history") and miss.call.session not in log.agents
    )


def _stop_misses(misses: list[CacheMiss]) -> Iterator[Change]:
    groups: dict[object, list[CacheMiss]] = {}
    for miss in misses:
        if miss.cost:
            prompt = miss.call.prompt if miss.cause == "system" else None
            groups.setdefault((miss.difference.reason, prompt and prompt.family), []).append(miss)
    for group in groups.values():
        first = group[0]
        yield Change(
            kind="stop-misses",
            saving=sum(miss.cost or 0 for miss in group),
            times=len(group),
            call=first.call,
            difference=first.difference,
            source=first.source,
        )


def _longer_lifetime(log: UsageLog, misses: list[CacheMiss], pricer: Pricer) -> Change:
    """The misses that an hour would have spared, less the higher price of every other write to those models."""
    spared = [
        miss
        for miss in misses
        if miss.cause == "expired" and miss.lifetime < (miss.idle or 0) <= HOUR and _surcharge(miss.call, pricer) > 0
    ]
    models = {miss.call.model for miss in spared}
    saving = sum(
        (miss.cost or 0) + min(miss.tokens, miss.call.tokens.cache_write) * _surcharge(miss.call, pricer)
        for miss in spared
    )
    writers = (call for call in log.calls.values() if call.model in models) if models else ()
    saving -= sum(call.tokens.cache_write * _surcharge(call, pricer) for call in writers)
    first = spared[0] if spared else None
    return Change(kind="longer-lifetime", saving=saving, times=len(spared), source=first.source if first else None)


def _surcharge(call: LoggedCall, pricer: Pricer) -> float:
    """On writing one token for an hour."""
    rates = pricer.rates(call)
    return (rates.cache_write_1h - rates.cache_write) / 1e6 if rates else 0


def _start_afresh(breaks: list[HistoryBreak]) -> Change:
    cold = [event for event in breaks if event.kind == "resumption" and not event.warm]
    savings = [saving for event in cold if (saving := (event.cost or 0) - (event.cost_if_cleared or 0)) > 0]
    return Change(kind="start-afresh", saving=sum(savings), times=len(savings))


def _lighten_tools(tools: list[ToolUse]) -> Iterator[Change]:
    for tool in tools:
        yield Change(
            kind="cap-results", saving=tool.results.cost_over_cap, times=tool.results.over_cap, tools=(tool.name,)
        )
    idle = [tool for tool in tools if tool.never_called]
    names = tuple(tool.name for tool in idle)
    yield Change(kind="remove-tools", saving=sum(tool.cost or 0 for tool in idle), times=len(idle), tools=names)
