"""What a conversation costs, turn by turn, under each way of keeping its history."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct

from promptlint.cost.prices import Price
from promptlint.cost.prompt_cache import Breakpoint, PromptCache, Reach

Keeping = Literal["full", "window", "summary"]
KEEPINGS: tuple[Keeping, ...] = ("full", "window", "summary")

# The request to the summarising model, apart from the text that it summarises.
SUMMARY_INSTRUCTION = 50
HOUR = 60


class Conversation(Struct, frozen=True, kw_only=True):
    """Sizes are in tokens, and times in minutes."""

    fixed: int = 0
    """What comes before the history: the tools, the system prompt and any opening messages."""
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
    step: int = 1
    """How many turns a window drops at once. It grows by as many before it does."""
    summary: int = 150
    pause: float = 0
    """Between turns."""
    ttl: int = 5


class Sending(Struct, frozen=True, kw_only=True):
    """How a program sends its conversation, as far as that decides the bill. The defaults cache nothing."""

    keeping: Keeping = "full"
    cache: PromptCache = PromptCache()
    markers: tuple[Breakpoint, ...] = ()
    """Those within the fixed part, in order."""
    end_marker: Literal["short", "long"] | None = None
    """A marker that moves with the end of the request."""
    changes_at: int | None = None
    """The position of the first value that is new on each request."""
    warm_to: int = 0
    """How much of the first request an earlier conversation has sent too."""
    added: int = 0
    """What each turn appends besides the user's message."""
    embeds_history: bool = False
    """Each turn's message holds the words of the earlier turns."""
    late: int = 0
    """What is sent after the last place where a breakpoint can stand."""


class Sent(Struct, frozen=True):
    """One request of a conversation."""

    turn: int
    size: int
    reach: Reach
    output: int
    reread: int
    """The part of it that is earlier turns, sent again because of a tool call."""
    summarised: int
    """The size of the request to the summarising model that comes before it, if there is one."""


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


class Outcome(Struct, frozen=True, dict=True):
    keeping: Keeping
    cached: bool
    turns: list[Turn]

    @property
    def name(self) -> str:
        kept = {"full": "full history", "window": "sliding window", "summary": "window + summary"}[self.keeping]
        return f"{kept}, {'cached' if self.cached else 'uncached'}"

    @cached_property
    def total(self) -> Turn:
        return Turn(**{name: sum(getattr(turn, name) for turn in self.turns) for name in Turn.__struct_fields__})

    def break_even(self, baseline: "Outcome") -> int | None:
        """The turn from which the running cost stays below that of `baseline`."""
        saved, since = 0.0, None
        for number, (ours, theirs) in enumerate(zip(self.turns, baseline.turns, strict=True), 1):
            saved += theirs.dollars - ours.dollars
            since = (since or number) if saved > 1e-12 else None
        return since


def play(conversation: Conversation, sending: Sending) -> Iterator[Sent]:
    """Each request of the conversation, with what the cache does for it. Every price of a request comes from here."""
    cache, fixed = sending.cache, conversation.fixed
    kept = deque([conversation.history] if conversation.history else [])
    history, summary = conversation.history, 0
    tool_round = conversation.call + conversation.result
    shared, stored = sending.warm_to, _entries(sending, fixed + conversation.user + sending.added)
    for turn in range(conversation.turns):
        summarised = 0
        if sending.keeping != "full" and len(kept) >= conversation.window + conversation.step:
            dropped = sum(kept.popleft() for _ in range(conversation.step))
            history -= dropped
            shared = min(shared, fixed)
            if sending.keeping == "summary":
                summarised, summary = SUMMARY_INSTRUCTION + summary + dropped, conversation.summary
        if conversation.pause > conversation.ttl:
            shared = 0
        message = conversation.user + sending.added
        if sending.embeds_history:
            message += len(kept) * (conversation.user + conversation.reply)
        for calls in range(conversation.tool_calls + 1):
            size = fixed + summary + history + message + calls * tool_round
            entries = _entries(sending, size)
            yield Sent(
                turn,
                size + sending.late,
                cache.serve(entries, shared, stored),
                output=conversation.call if calls < conversation.tool_calls else conversation.reply,
                reread=summary + history if calls else 0,
                summarised=0 if calls else summarised,
            )
            shared, stored = size if sending.changes_at is None else sending.changes_at, entries
        kept.append(message + conversation.tool_calls * tool_round + conversation.reply)
        history += kept[-1]


def _entries(sending: Sending, size: int) -> list[Breakpoint]:
    end = [Breakpoint(size, sending.end_marker == "long")] if sending.end_marker else []
    return sending.cache.entries(size, [*sending.markers, *end])


def outcome_of(
    conversation: Conversation, sending: Sending, price: Price | None, summariser: Price | None = None
) -> Outcome:
    """The conversation's tokens and money, output included. Without a price, money stays at zero."""
    turns = [Turn() for _ in range(conversation.turns)]
    summariser = summariser or price
    for sent in play(conversation, sending):
        turn, split = turns[sent.turn], sent.reach.split(0, sent.size)
        turn.uncached += split.uncached
        turn.cache_read += split.read
        turn.cache_write += split.written
        turn.output += sent.output
        turn.reread += sent.reread
        if price:
            rates = price.at(sent.size)
            turn.dollars += split.dollars(rates) + rates.dollars(output=sent.output)
        if sent.summarised:
            turn.summariser_input, turn.summariser_output = sent.summarised, conversation.summary
        if sent.summarised and summariser:
            rates = summariser.at(sent.summarised)
            turn.summariser_dollars = rates.dollars(uncached=sent.summarised, output=conversation.summary)
            turn.dollars += turn.summariser_dollars
    return Outcome(sending.keeping, sending.cache.minimum is not None, turns)


def simulate(
    conversation: Conversation, price: Price | None, cache: PromptCache, summariser: Price | None = None
) -> list[Outcome]:
    """Every strategy, starting with the full history uncached. A cached one marks the fixed part and the end."""
    is_long = conversation.ttl >= HOUR
    sendings = [Sending(keeping=keeping) for keeping in KEEPINGS]
    if cache.minimum is not None:
        markers = (Breakpoint(conversation.fixed, is_long),)
        sendings += [
            Sending(keeping=keeping, cache=cache, markers=markers, end_marker="long" if is_long else "short")
            for keeping in KEEPINGS
        ]
    return [outcome_of(conversation, sending, price, summariser) for sending in sendings]
