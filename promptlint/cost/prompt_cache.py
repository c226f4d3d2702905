"""What a provider's cache does with one request. Positions are in tokens from the start of the request."""

from collections.abc import Sequence

from msgspec import Struct

from promptlint.cost.prices import Rates


class Breakpoint(Struct, frozen=True):
    """A place where an entry is written."""

    position: int
    is_long: bool = False
    """The entry lasts an hour or more, which is dearer to write."""


class Split(Struct, frozen=True):
    """Input tokens by the rate at which they are billed. No token is in two of the fields."""

    uncached: int = 0
    read: int = 0
    written_short: int = 0
    written_long: int = 0

    @property
    def written(self) -> int:
        return self.written_short + self.written_long

    @property
    def total(self) -> int:
        return self.uncached + self.read + self.written

    def __add__(self, other: "Split") -> "Split":
        return Split(
            self.uncached + other.uncached,
            self.read + other.read,
            self.written_short + other.written_short,
            self.written_long + other.written_long,
        )

    def dollars(self, rates: Rates) -> float:
        return rates.dollars(
            uncached=self.uncached,
            cache_read=self.read,
            cache_write=self.written_short,
            cache_write_1h=self.written_long,
        )


def _clamped(position: int, start: int, end: int) -> int:
    # Several times quicker than `min` and `max`.
    position = start if position < start else position
    return end if position > end else position


class Reach(Struct, frozen=True):
    """How far a request is read, then written for long, then written. The rest is paid in full."""

    read_to: int = 0
    long_to: int = 0
    written_to: int = 0

    def split(self, start: int, end: int) -> Split:
        """How the tokens between two positions are billed."""
        read = _clamped(self.read_to, start, end)
        long = _clamped(self.long_to, read, end)
        written = _clamped(self.written_to, long, end)
        return Split(end - written, read - start, written - long, long - read)


class PromptCache(Struct, frozen=True, kw_only=True):
    """One model's cache, as one request has set it up. The defaults are no cache at all."""

    minimum: int | None = None
    """The shortest prefix that is kept."""
    step: int = 0
    """It keeps every prefix unasked and for free, in steps of this many tokens. Zero if it needs breakpoints."""
    marks_end: bool = False
    """It puts a breakpoint of its own at the end of each request."""
    most_writes: int | None = None
    """Only this many of a request's breakpoints, the last ones, are written."""

    def entries(self, size: int, markers: Sequence[Breakpoint]) -> list[Breakpoint]:
        """The breakpoints at which a request of this size leaves an entry."""
        if self.minimum is None or self.step:
            return []
        points = [*markers, Breakpoint(size)] if self.marks_end else markers
        latest = points[-self.most_writes :] if self.most_writes else points
        return [point for point in latest if point.position >= self.minimum]

    def serve(self, entries: Sequence[Breakpoint], shared: int, stored: Sequence[Breakpoint]) -> Reach:
        """A request starts with the same `shared` tokens as the one before it, whose entries are `stored`."""
        if self.step and self.minimum is not None and shared >= self.minimum:
            return Reach(shared - (shared - self.minimum) % self.step)
        if not entries:
            return Reach()
        end = entries[-1].position
        read_to = max([point.position for point in stored if point.position <= min(shared, end)], default=0)
        return Reach(read_to, max([point.position for point in entries if point.is_long], default=0), end)
