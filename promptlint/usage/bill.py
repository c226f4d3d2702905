"""Adds up the requests of a log: by rate, by model, by day and by session."""

import time
from itertools import pairwise
from math import ceil
from typing import TypeVar

from msgspec import Struct, field

from promptlint.cost.prices import Rates
from promptlint.cost.scale import Scale
from promptlint.model import Inventory
from promptlint.project.cache import Cache
from promptlint.project.config import Config
from promptlint.usage.breaks import HistoryBreak, find_breaks
from promptlint.usage.log import LoggedCall, Tokens, UsageLog
from promptlint.usage.pricing import SECONDS_PER_DAY, Pricer
from promptlint.usage.summary import days_between
from promptlint.usage.tools import ToolUse, tool_uses

KINDS = ("uncached", "cache write", "cache read", "output")
LONGEST_SHARE = 0.1
Key = TypeVar("Key")


class Tally(Struct):
    """`tokens` and `dollars` are in the order of `KINDS`."""

    requests: int = 0
    unpriced: int = 0
    """How many of the requests have no price. Their tokens are counted, but no money."""
    tokens: list[int] = field(default_factory=lambda: [0, 0, 0, 0])
    dollars: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0, 0.0])
    written_1h: int = 0
    at_full_rate: float = 0.0
    """What the same tokens would cost if none were cached."""

    @property
    def cost(self) -> float | None:
        return None if self.unpriced and self.unpriced == self.requests else sum(self.dollars)

    @property
    def input(self) -> int:
        return sum(self.tokens[:3])

    def add(self, used: Tokens, rates: Rates | None) -> None:
        self.requests += 1
        self.written_1h += used.cache_write_1h
        tokens, dollars = self.tokens, self.dollars
        tokens[0] += used.uncached
        tokens[1] += used.written
        tokens[2] += used.cache_read
        tokens[3] += used.output
        if rates is None:
            self.unpriced += 1
            return
        dollars[0] += used.uncached * rates.uncached / 1e6
        dollars[1] += (used.cache_write * rates.cache_write + used.cache_write_1h * rates.cache_write_1h) / 1e6
        dollars[2] += used.cache_read * rates.cache_read / 1e6
        dollars[3] += used.output * rates.output / 1e6
        self.at_full_rate += (used.input * rates.uncached + used.output * rates.output) / 1e6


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
    start: float | None = None
    end: float | None = None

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


def add_up(log: UsageLog, config: Config, cache: Cache) -> Bill:
    pricer, threads, bill = Pricer(config, cache), log.threads(), Bill(log=log, priced_as=config.forced_model)
    sessions: dict[str, BilledSession] = {}
    days: dict[float, Tally] = {}
    for (name, thread), calls in threads.items():
        session = sessions.setdefault(name, BilledSession(name=name, folder=log.folders.get(name, "")))
        if not thread or ((name, "") not in threads and len(calls) > len(session.context)):
            session.context = [call.tokens.input for call in calls]
        before: LoggedCall | None = None
        for call in calls:
            rates = pricer.rates(call)
            tallies = [bill.total, session.tally, _tally(bill.models, call.model)]
            if call.time:
                tallies.append(_tally(days, call.time // SECONDS_PER_DAY))
                session.start = min(session.start or call.time, call.time)
                session.end = max(session.end or call.time, call.time)
            for tally in tallies:
                tally.add(call.tokens, rates)
            session.tool_calls += len(call.tool_calls)
            # A history that has shrunk was compacted, and what is sent then is new.
            if before and before.tool_calls and before.tokens.input <= call.tokens.input:
                bill.reread.add(call.tokens.first(before.tokens.input), rates)
            before = call
    for boundary in log.boundaries:
        if boundary.session in sessions:
            sessions[boundary.session].compactions += 1

    bill.models = dict(sorted(bill.models.items(), key=lambda item: -(item[1].cost or 0)))
    bill.days = {time.strftime("%Y-%m-%d", time.gmtime(day * SECONDS_PER_DAY)): days[day] for day in sorted(days)}
    bill.sessions = sorted(sessions.values(), key=lambda session: (-(session.tally.cost or 0), -session.tally.input))
    bill.start = min((session.start for session in bill.sessions if session.start), default=None)
    bill.end = max((session.end for session in bill.sessions if session.end), default=None)
    bill.breaks = find_breaks(log, threads, pricer)
    bill.tools = tool_uses(log.calls.values(), pricer, Scale(config, cache, Inventory()))
    return bill


def _tally(tallies: dict[Key, Tally], key: Key) -> Tally:
    return tallies.get(key) or tallies.setdefault(key, Tally())
