"""What a conversation costs, turn by turn, under each way of keeping its history."""

from collections import deque
from typing import Literal

from msgspec import Struct

from promptlint.cost.prices import Price
from promptlint.providers.target import Target

Keeping = Literal["full", "window", "summary"]
KEEPINGS: tuple[Keeping, ...] = ("full", "window", "summary")

# The request to the summarising model, apart from the text that it summarises.
SUMMARY_INSTRUCTION = 50
HOUR = 60


class Conversation(Struct, frozen=True, kw_only=True):
    """Sizes are in tokens, and times in minutes."""

    fixed: int = 0
    """The system prompt, tools and preamble."""
    history: int = 0
    """What is already there before the first turn. A window treats it as one turn."""
    turns: int = 20
    user: int = 100
    reply: int = 300
    tool_calls: int = 0
    """In each turn. Each is one more request."""
    call: int = 50
    result: int = 500
    window: int = 4
    """How many earlier turns a window keeps."""
    summary: int = 150
    pause: float = 0
    """Between turns."""
    ttl: int = 5


class Turn(Struct, kw_only=True):
    """The tokens and money of all the requests of one turn."""

    uncached: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    summariser_input: int = 0
    summariser_output: int = 0
    reread: int = 0
    """The part of the input that is earlier turns, sent again because of a tool call."""
    dollars: float = 0.0
    summariser_dollars: float = 0.0
    """The part of `dollars` that goes to the summarising model."""

    @property
    def input(self) -> int:
        return self.uncached + self.cache_read + self.cache_write + self.summariser_input

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.summariser_output


class Outcome(Struct, frozen=True):
    keeping: Keeping
    cached: bool
    turns: list[Turn]

    @property
    def name(self) -> str:
        kept = {"full": "full history", "window": "sliding window", "summary": "window + summary"}[self.keeping]
        return f"{kept}, {'cached' if self.cached else 'uncached'}"

    @property
    def total(self) -> Turn:
        return Turn(**{name: sum(getattr(turn, name) for turn in self.turns) for name in Turn.__struct_fields__})

    def break_even(self, baseline: "Outcome") -> int | None:
        """The turn from which the running cost stays below that of `baseline`."""
        saved, since = 0.0, None
        for number, (ours, theirs) in enumerate(zip(self.turns, baseline.turns, strict=True), 1):
            saved += theirs.dollars - ours.dollars
            since = (since or number) if saved > 1e-12 else None
        return since


def cache_lifetimes(target: Target, price: Price | None) -> tuple[int, ...]:
    """The minutes for which the model can keep a cache entry, the default first."""
    policy = target.provider.cache
    return policy.paid_lifetimes if policy.paid_lifetimes and price and price.charges_for_writes else policy.lifetimes


def usual_ttl(target: Target, price: Price | None) -> int:
    return cache_lifetimes(target, price)[0]


def simulate(
    conversation: Conversation, price: Price | None, cache_minimum: int | None, summariser: Price | None = None
) -> list[Outcome]:
    """Every strategy, starting with the full history uncached. Without a price, money stays at zero."""
    minimums = [None] if cache_minimum is None else [None, cache_minimum]
    return [
        Outcome(keeping, minimum is not None, _turns(conversation, keeping, minimum, price, summariser or price))
        for minimum in minimums
        for keeping in KEEPINGS
    ]


def _turns(
    conversation: Conversation, keeping: Keeping, minimum: int | None, price: Price | None, summariser: Price | None
) -> list[Turn]:
    kept = deque([conversation.history] if conversation.history else [])
    history = conversation.history
    summary = 0
    # How much of the next request was the start of the last one.
    unchanged = 0
    tool_round = conversation.call + conversation.result
    turns = []
    for _ in range(conversation.turns):
        turn = Turn()
        if keeping != "full" and len(kept) > conversation.window:
            dropped = kept.popleft()
            history -= dropped
            unchanged = min(unchanged, conversation.fixed)
            if keeping == "summary":
                _summarise(turn, SUMMARY_INSTRUCTION + summary + dropped, conversation.summary, summariser)
                summary = conversation.summary
        if conversation.pause > conversation.ttl:
            unchanged = 0
        for calls in range(conversation.tool_calls + 1):
            size = conversation.fixed + summary + history + conversation.user + calls * tool_round
            output = conversation.call if calls < conversation.tool_calls else conversation.reply
            cacheable = minimum is not None and size >= minimum
            read = unchanged if cacheable and unchanged >= (minimum or 0) else 0
            _send(turn, size, read, size - read if cacheable else 0, output, price, conversation.ttl >= HOUR)
            unchanged = size
        turn.reread = conversation.tool_calls * (summary + history)
        kept.append(conversation.user + conversation.tool_calls * tool_round + conversation.reply)
        history += kept[-1]
        turns.append(turn)
    return turns


def _send(turn: Turn, size: int, read: int, written: int, output: int, price: Price | None, for_hour: bool) -> None:
    uncached = size - read - written
    turn.uncached += uncached
    turn.cache_read += read
    turn.cache_write += written
    turn.output += output
    if price:
        writes = {"cache_write_1h" if for_hour else "cache_write": written}
        turn.dollars += price.at(size).dollars(uncached=uncached, cache_read=read, output=output, **writes)


def _summarise(turn: Turn, size: int, output: int, price: Price | None) -> None:
    turn.summariser_input, turn.summariser_output = size, output
    turn.summariser_dollars = price.at(size).dollars(uncached=size, output=output) if price else 0.0
    turn.dollars += turn.summariser_dollars
