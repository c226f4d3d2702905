"""What the results of each tool weigh, and what they cost for as long as they stay in the history."""

from collections.abc import Iterable

from msgspec import Struct

from promptlint.usage.differences import DENSEST, SPARSEST
from promptlint.usage.log import OTHER_CONTENT, LoggedCall
from promptlint.usage.pricing import cost_between
from promptlint.usage.steps import Step

CHARACTERS_PER_TOKEN = 4
# The id and framing around a result, in characters.
FRAME = 40
EMPTY = len('""')
# What is worth saying is how much it would save to cut results off at this many tokens.
RESULT_CAP = 2000


class ToolResults(Struct, gc=False):
    tokens: int = 0
    """Each result counted once."""
    cost: float | None = None
    """With every later reread. None if no request that held one has a price."""
    over_cap: int = 0
    """How many were longer than `RESULT_CAP`."""
    cost_over_cap: float = 0.0


class _Held(Struct, gc=False):
    """A result in a history."""

    call_id: str
    tool: ToolResults
    tokens: int
    is_over_cap: bool
    end: int
    """Its place in the input."""
    cost: float
    """Less the history's `paid_per_token` when it came, times its tokens."""


class _History(Struct):
    held: list[_Held] = []
    paid_per_token: float = 0.0
    """Summed over its requests, at the rate of the oldest result. So a request need not visit every result."""
    has_price: bool = False


class ResultMeter:
    def __init__(self) -> None:
        self.tools: dict[str, ToolResults] = {}
        self.include_replies = False
        """Some results could not be told from the replies that called them."""
        self._histories: dict[int, _History] = {}
        """By the identity of the latest call in each."""

    def add(self, step: Step) -> None:
        before = step.before
        if before is None:
            return
        history = self._histories.pop(id(before.call), None) or _History()
        comparison = step.call.comparison
        is_edited = comparison is not None and comparison.edited is not None
        if is_edited or step.input < before.input:
            _drop(history, step, before)
        if before.call.tool_calls:
            self._add_results(history, before.call, None if is_edited else step.input - before.input, step.input)
        if history.held:
            self._histories[id(step.call)] = history
            _pay(history, step)

    def end_thread(self) -> None:
        for history in self._histories.values():
            _settle(history, history.held)
        self._histories.clear()

    def _add_results(self, history: _History, caller: LoggedCall, growth: int | None, end: int) -> None:
        """The provider has counted them: they are what the history gained, less the reply that called them."""
        known = caller.results or {}
        other = known.get(OTHER_CONTENT, 0)
        has_text = len(known) > (OTHER_CONTENT in known)
        # A tool that the provider runs answers within the response, and so has no result in the next request.
        sizes = [
            (call_id, name, FRAME + known.get(call_id, known.get(name, 0)))
            for call_id, name in caller.tool_calls
            if call_id in known or name in known or not (has_text or other)
        ]
        total = other + sum([size for _, _, size in sizes])
        if growth is None or growth < 0:
            gained = total // CHARACTERS_PER_TOKEN if has_text else 0
        else:
            reply = max(caller.tokens.output, caller.reply_size // CHARACTERS_PER_TOKEN if caller.unfinished else 0)
            gained = max(growth - reply, min(growth, total // SPARSEST))
        # The reply's count is too low, so only the text can tell the result from the call's arguments and thinking.
        includes_reply = caller.unfinished and max(known.values(), default=0) <= EMPTY
        if caller.unfinished and not includes_reply:
            gained = min(gained, total // DENSEST)
        self.include_replies |= includes_reply
        gained = min(gained, end - (history.held[-1].end if history.held else 0))
        start = end - gained
        for call_id, name, size in sizes:
            tool = self.tools.get(name) or self.tools.setdefault(name, ToolResults())
            tokens = gained * size // total
            start += tokens
            tool.tokens += tokens
            is_long = tokens > RESULT_CAP and not includes_reply
            tool.over_cap += is_long
            history.held.append(_Held(call_id, tool, tokens, is_long, start, -tokens * history.paid_per_token))


def weigh_results(threads: Iterable[Iterable[Step]]) -> ResultMeter:
    meter = ResultMeter()
    for steps in threads:
        for step in steps:
            meter.add(step)
        meter.end_thread()
    return meter


def _drop(history: _History, step: Step, before: Step) -> None:
    """Where the log does not say what went, it is taken to be the oldest results, which agents clear first."""
    comparison, lost = step.call.comparison, before.input - step.input
    kept: list[_Held] = []
    dropped: list[_Held] = []
    limit = step.input
    for result in history.held:
        is_gone = result.call_id in comparison.dropped_results if comparison else lost > 0
        (dropped if is_gone else kept).append(result)
        lost -= result.tokens
    if comparison:
        limit -= (comparison.size - comparison.repeated) // CHARACTERS_PER_TOKEN
    history.held = []
    for result in reversed(kept):
        result.end = min(result.end, limit)
        limit = result.end - result.tokens
        (history.held if limit >= 0 else dropped).append(result)
    history.held.reverse()
    _settle(history, dropped)


def _pay(history: _History, step: Step) -> None:
    tokens, rates, oldest = step.call.tokens, step.rates, history.held[0]
    if rates is None:
        return
    start = oldest.end - oldest.tokens
    if start < tokens.cache_read:
        rate, rate_ends = rates.cache_read, tokens.cache_read
    elif start < tokens.cached:
        is_long = start < tokens.cache_read + tokens.cache_write_long
        rate = rates.cache_write_1h if is_long else rates.cache_write
        rate_ends = tokens.cache_read + tokens.cache_write_long if is_long else tokens.cached
    else:
        rate, rate_ends = rates.uncached, step.input
    history.has_price = True
    history.paid_per_token += rate / 1e6
    for result in reversed(history.held):
        if result.end <= rate_ends:
            break
        result.cost += cost_between(tokens, result.end - result.tokens, result.end, rates) - result.tokens * rate / 1e6


def _settle(history: _History, results: list[_Held]) -> None:
    for result in results if history.has_price else ():
        cost = max(result.cost + result.tokens * history.paid_per_token, 0)
        result.tool.cost = (result.tool.cost or 0) + cost
        if result.is_over_cap:
            result.tool.cost_over_cap += cost * (1 - RESULT_CAP / result.tokens)
