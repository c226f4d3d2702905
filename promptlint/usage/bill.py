"""Adds up the requests of a log: by rate, by model, by day and by session."""

import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from math import ceil
from operator import add
from typing import TypeVar

from msgspec import Struct, field

from promptlint.cost.prices import Rates
from promptlint.cost.scale import Scale
from promptlint.model import Inventory
from promptlint.project.cache import Cache
from promptlint.project.config import Config
from promptlint.project.meanwhile import meanwhile
from promptlint.usage.breaks import HistoryBreak, find_breaks
from promptlint.usage.changes import Change, best_changes
from promptlint.usage.log import HOUR, LoggedCall, Tokens, UsageLog
from promptlint.usage.misses import CacheMiss, MissFinder, Unmarked
from promptlint.usage.places import Places
from promptlint.usage.pricing import SECONDS_PER_DAY, Pricer
from promptlint.usage.results import weigh_results
from promptlint.usage.steps import Step, steps_of
from promptlint.usage.summary import days_between
from promptlint.usage.tools import ToolUse, tool_uses

KINDS = ("uncached", "cache write", "cache read", "output")
LONGEST_SHARE = 0.1
# With this many, it pays to weigh the results of tools in another process.
MANY_REQUESTS = 10_000
Key = TypeVar("Key")


class Tally(Struct):
    """`tokens` and `dollars` are in the order of `KINDS`."""

    requests: int = 0
    unpriced: int = 0
    """How many of the requests have no price. Their tokens are counted, but no money."""
    tokens: list[int] = field(default_factory=lambda: [0, 0, 0, 0])
    dollars: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0, 0.0])
    written_1h: int = 0
    written_12h: int = 0
    unfinished: int = 0
    """How many of the requests had their output counted before it had ended."""
    at_full_rate: float = 0.0
    """What the same tokens would cost if none were cached."""

    @property
    def cost(self) -> float | None:
        return None if self.unpriced and self.unpriced == self.requests else sum(self.dollars)

    @property
    def input(self) -> int:
        return sum(self.tokens[:3])

    def add(self, used: Tokens, rates: Rates | None, long_lifetime: int = HOUR) -> None:
        self.requests += 1
        if long_lifetime == HOUR:
            self.written_1h += used.cache_write_long
        else:
            self.written_12h += used.cache_write_long
        tokens, dollars = self.tokens, self.dollars
        tokens[0] += used.uncached
        tokens[1] += used.written
        tokens[2] += used.cache_read
        tokens[3] += used.output
        if rates is None:
            self.unpriced += 1
            return
        dollars[0] += used.uncached * rates.uncached / 1e6
        dollars[1] += (used.cache_write * rates.cache_write + used.cache_write_long * rates.cache_write_1h) / 1e6
        dollars[2] += used.cache_read * rates.cache_read / 1e6
        dollars[3] += used.output * rates.output / 1e6
        self.at_full_rate += (used.input * rates.uncached + used.output * rates.output) / 1e6

    def include(self, other: "Tally") -> "Tally":
        self.requests += other.requests
        self.unpriced += other.unpriced
        self.unfinished += other.unfinished
        self.written_1h += other.written_1h
        self.written_12h += other.written_12h
        self.at_full_rate += other.at_full_rate
        self.tokens = list(map(add, self.tokens, other.tokens))
        self.dollars = list(map(add, self.dollars, other.dollars))
        return self


class BilledSession(Struct, kw_only=True):
    name: str
    folder: str
    tally: Tally = field(default_factory=Tally)
    start: float | None = None
    end: float | None = None
    tool_calls: int = 0
    compactions: int = 0
    context: list[int] = []
    """The input tokens of each request in its main history."""

    @property
    def growth(self) -> int:
        """The tokens that the history gains with a request, on average, leaving out the times that it shrank."""
        steps = [after - before for before, after in pairwise(self.context) if after >= before]
        return round(sum(steps) / len(steps)) if steps else 0


class Bill(Struct, kw_only=True):
    log: UsageLog
    priced_as: str | None = None
    """The model whose prices stand in for each request's own, if `--model` names one."""
    total: Tally = field(default_factory=Tally)
    reread: Tally = field(default_factory=Tally)
    """What requests that return a tool's result sent again of the request before them."""
    models: dict[str, Tally] = {}
    days: dict[str, Tally] = {}
    """By date in UTC, oldest first."""
    sessions: list[BilledSession] = []
    """The most costly first."""
    breaks: list[HistoryBreak] = []
    tools: list[ToolUse] = []
    results_include_replies: bool = False
    misses: list[CacheMiss] = []
    changes: list[Change] = []
    """Those that would have saved most, best first."""
    start: float | None = None
    end: float | None = None

    @property
    def is_lower_bound(self) -> bool:
        """Something was billed that the log does not count, or that has no price."""
        lacks_summaries = any(event.lacks_summary for event in self.breaks)
        return bool(self.total.unpriced or self.total.unfinished or self.log.streams_without_usage or lacks_summaries)

    @property
    def caches_nothing(self) -> bool:
        return self.total.requests > 1 and self.total.input == self.total.tokens[0]

    @property
    def span_in_days(self) -> float | None:
        return days_between(self.start, self.end)

    @property
    def longest(self) -> list[BilledSession]:
        """The tenth of the sessions with the most requests."""
        return sorted(self.sessions, key=lambda session: -session.tally.requests)[
            : ceil(LONGEST_SHARE * len(self.sessions))
        ]

    def share(self, cost: float | None) -> float | None:
        return cost / self.total.cost if cost is not None and self.total.cost else None


def add_up(log: UsageLog, config: Config, cache: Cache, source: Callable[[], Inventory] | None = None) -> Bill:
    """`source` gives the project's code. It is only asked if there is something to point at."""
    pricer, threads, bill = Pricer(config, cache), log.threads(), Bill(log=log, priced_as=config.forced_model)
    finder = MissFinder(pricer)
    compactions: dict[tuple[str, str], list[float]] = {}
    for boundary in sorted(log.boundaries, key=lambda boundary: boundary.time):
        compactions.setdefault((boundary.session, boundary.thread), []).append(boundary.time)

    def steps(thread: tuple[str, str]) -> Iterator[Step]:
        return steps_of(threads[thread], compactions.get(thread, []), pricer)

    is_long = len(log.calls) >= MANY_REQUESTS
    if is_long:
        # Loads the prices once for both processes.
        pricer.rates(next(iter(log.calls.values())))
    with meanwhile(lambda: weigh_results(map(steps, threads)), is_worth_it=is_long) as weighed:
        _add_up_sessions(bill, threads, steps, finder)
        bill.breaks = find_breaks(log, threads, pricer)
        results = weighed()
    bill.tools = tool_uses(log.calls.values(), results.tools, pricer, Scale(config, cache, Inventory()))
    bill.results_include_replies = results.include_replies
    bill.misses, unmarked = finder.finish(), list(finder.unmarked.values())
    if source:
        _point_at_source([*bill.misses, *unmarked], log, source)
    bill.changes = best_changes(log, bill.misses, unmarked, bill.breaks, bill.tools, pricer, bill.total.cost or 0)
    return bill


def _add_up_sessions(
    bill: Bill,
    threads: dict[tuple[str, str], list[LoggedCall]],
    steps: Callable[[tuple[str, str]], Iterator[Step]],
    finder: MissFinder,
) -> None:
    log = bill.log
    sessions: dict[str, BilledSession] = {}
    by_model_and_day: dict[tuple[str, float | None], Tally] = {}
    for (name, thread), calls in threads.items():
        session = sessions[name] = sessions.get(name) or (BilledSession(name=name, folder=log.folders.get(name, "")))
        if not thread or ((name, "") not in threads and len(calls) > len(session.context)):
            session.context = [call.tokens.input for call in calls]
        tallies: dict[tuple[str, float | None], Tally] = {}
        for step in steps((name, thread)):
            _count(step, tallies, bill.reread)
            finder.add(step)
        for key, tally in tallies.items():
            _tally(by_model_and_day, key).include(tally)
            session.tally = session.tally.include(tally) if session.tally.requests else tally
        session.tool_calls += sum([len(call.tool_calls) for call in calls])
        if times := list(filter(None, [session.start, session.end, *(call.time for call in calls)])):
            session.start, session.end = min(times), max(times)
    for boundary in log.boundaries:
        if boundary.session in sessions:
            sessions[boundary.session].compactions += 1

    days: dict[float, Tally] = {}
    for (model, day), tally in by_model_and_day.items():
        bill.total.include(tally)
        _tally(bill.models, model).include(tally)
        if day is not None:
            _tally(days, day).include(tally)
    bill.models = dict(sorted(bill.models.items(), key=lambda item: -(item[1].cost or 0)))
    bill.days = {time.strftime("%Y-%m-%d", time.gmtime(day * SECONDS_PER_DAY)): days[day] for day in sorted(days)}
    bill.sessions = sorted(sessions.values(), key=lambda session: (-(session.tally.cost or 0), -session.tally.input))
    bill.start = min((session.start for session in bill.sessions if session.start), default=None)
    bill.end = max((session.end for session in bill.sessions if session.end), default=None)


def _count(step: Step, tallies: dict[tuple[str, float | None], Tally], reread: Tally) -> None:
    call, before = step.call, step.before
    tally = _tally(tallies, (call.model, call.time // SECONDS_PER_DAY if call.time else None))
    tally.add(call.tokens, step.rates, call.long_lifetime)
    tally.unfinished += call.unfinished
    # A history that has shrunk was cut, and what is sent then is new.
    if before and before.call.tool_calls and before.input <= step.input:
        reread.add(call.tokens.first(before.input), step.rates)


def _point_at_source(faults: list[CacheMiss | Unmarked], log: UsageLog, source: Callable[[], Inventory]) -> None:
    own = [
        fault for fault in faults if fault.call.session not in log.agents and (fault.call.prompt or fault.call.toolset)
    ]
    if own:
        places = Places(source())
        for fault in own:
            fault.source = places.find(fault.call, fault.difference if isinstance(fault, CacheMiss) else fault.obstacle)


def _tally(tallies: dict[Key, Tally], key: Key) -> Tally:
    return tallies.get(key) or tallies.setdefault(key, Tally())
