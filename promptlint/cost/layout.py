"""A request as a cache sees it: fixed text and run-time values in the order sent, with its markers."""

from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.conversation import Conversation, Keeping
from promptlint.cost.prices import Price
from promptlint.cost.prompt_cache import PromptCache
from promptlint.model import Hole, Lifetime, Piece, Tool

Section = Literal["tools", "system", "messages"]
Length = Literal["short", "long"]
Assumption = Literal["stable", "changing"]


class Part(Struct, frozen=True, kw_only=True):
    """A stretch of fixed text, or one run-time value."""

    section: Section
    tokens: int
    """For a value, a stand-in for its unknown size."""
    hole: Hole | None = None
    lifetime: Lifetime = "process"
    """How long it stays the same in this request, which may be more exact than the hole's own."""
    pieces: tuple[Piece, ...] = ()
    tools: tuple[Tool, ...] = ()
    marker: Length | None = None
    """A cache marker that follows it."""


class Layout(Struct, frozen=True, kw_only=True):
    """Its methods give the same request after a change, to be priced with `forecast`."""

    parts: tuple[Part, ...]
    """All that comes before the history. Without a history, the whole request."""
    cache: PromptCache
    is_cache_sure: bool = True
    """False if the provider promises no hits, or may not be the one that we assume."""
    price: Price | None = None
    end_marker: Length | None = None
    """A marker at the end of whatever is sent."""
    late: tuple[Part, ...] = ()
    """What the provider puts after the messages, where it is never cached."""
    conversation: Conversation | None = None
    """A typical one. None if each call stands alone."""
    unseen_history: Hole | None = None
    """The list of messages that we only take for a growing history."""
    keeping: Keeping = "full"
    turn_text: int = 0
    """The fixed text in each turn's own messages, which follow the history."""
    repeated: int = 0
    """The system text that each turn appends again."""
    embeds_history: bool = False

    def placed(self) -> Iterator[tuple[int, Part]]:
        """Each part with the position at which it starts."""
        position = 0
        for part in self.parts:
            yield position, part
            position += part.tokens

    @property
    def is_marked(self) -> bool:
        return self.end_marker is not None or any(part.marker for part in self.parts)

    def is_before_marker(self, index: int) -> bool:
        """Whether the program asks for this part to be cached."""
        return self.end_marker is not None or any(part.marker for part in self.parts[index:])

    def assuming(self, unknown: Assumption | None = None) -> "Layout":
        """With no lifetime unknown. By default a value stays the same in a conversation or before a marker."""

        def settled(index: int, part: Part) -> Part:
            is_likely_stable = self.conversation is not None or self.is_before_marker(index)
            is_stable = unknown == "stable" if unknown else is_likely_stable
            return replace(part, lifetime="process" if is_stable else "call")

        parts = [settled(index, part) if part.lifetime == "unknown" else part for index, part in enumerate(self.parts)]
        return replace(self, parts=tuple(parts))

    def counting_on_hits(self) -> "Layout":
        return replace(self, is_cache_sure=True)

    def with_last(self, holes: Collection[Hole]) -> "Layout":
        """With these values moved behind all the fixed text, into the user's latest message."""
        parts = [
            replace(part, tokens=0, hole=None, lifetime="process") if part.hole in holes else part
            for part in self.parts
        ]
        if self.conversation is None:
            parts += [replace(part, section="messages", marker=None) for part in self.parts if part.hole in holes]
        return replace(self, parts=tuple(parts))

    def unmarked(self) -> "Layout":
        """With no breakpoint, not even the provider's own."""
        parts = tuple(replace(part, marker=None) if part.marker else part for part in self.parts)
        return replace(self, parts=parts, end_marker=None, cache=replace(self.cache, marks_end=False))

    def marked(self, *, history: bool = False) -> "Layout":
        """With markers only where what is shared ends, and at the end if `history`. No lifetime may be unknown."""
        long = self.end_marker == "long" or any(part.marker == "long" for part in self.parts)
        length: Length = "long" if long else "short"
        parts = list(self.unmarked().parts)
        for changing in (("call", "conversation"), ("call",)):
            end = next((index for index, part in enumerate(parts) if part.lifetime in changing), len(parts))
            if end:
                parts[end - 1] = replace(parts[end - 1], marker=length)
        return replace(self.unmarked(), parts=tuple(parts), end_marker=length if history else None)

    def with_instructions_first(self) -> "Layout":
        """With what the provider puts late sent as the first message instead."""
        tools = [part for part in self.parts if part.section == "tools"]
        return replace(self, parts=(*tools, *self.late, *self.parts[len(tools) :]), late=())

    def lasting(self, turns: int) -> "Layout":
        return replace(self, conversation=self.conversation and replace(self.conversation, turns=turns))

    def windowed(self, window: int, step: int = 1) -> "Layout":
        """With a history that keeps this many turns, and drops `step` of them at a time."""
        conversation = self.conversation and replace(self.conversation, window=window, step=step)
        return replace(self, conversation=conversation, keeping="window")

    def without_repeats(self, *, system: bool = True, embedded: bool = True) -> "Layout":
        """With turns that add no copy of the system prompt, and none of the history."""
        return replace(
            self, repeated=0 if system else self.repeated, embeds_history=self.embeds_history and not embedded
        )
