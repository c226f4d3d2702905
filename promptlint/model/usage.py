"""What logs show of the requests that a piece of source sends."""

from msgspec import Struct

from promptlint.model.text import Span


class Conversations(Struct, frozen=True, array_like=True):
    """The conversations that called exactly these tools."""

    tools: tuple[str, ...]
    number: int


class RequestUsage(Struct, frozen=True, kw_only=True):
    requests: int
    days: float | None = None
    """How long the logs last. None if that is too short to tell a day's traffic."""
    model: str = ""
    """The one that served most of the requests."""
    cache_reads: int = 0
    """On how many requests the start of the input, where tools and system prompt stand, was read from the cache."""
    cache_writes: int = 0
    with_tool_calls: int = 0
    sent: dict[str, int] = {}
    """On how many requests each tool was."""
    calls: dict[str, int] = {}
    conversations: tuple[Conversations, ...] = ()
    hides_tool_calls: bool = False
    """Some requests called tools that the logs do not name."""
    inferred: bool = False
    """The logs do not list the tools of some requests, which are taken to have sent those in the source."""

    @property
    def conversation_count(self) -> int:
        return sum(group.number for group in self.conversations)

    def per_day(self, requests: int) -> float | None:
        return requests / self.days if self.days else None


class SessionShape(Struct, frozen=True, kw_only=True):
    """The average Claude Code session in this project."""

    sessions: int
    requests: float
    cold_loads: float
    """How often the start of the context is written to the cache: at the start, and when it has expired."""
    compactions: float
    long_lived: bool
    """Most writes are to the one-hour cache."""
    model: str
    per_day: float | None


class UsageMatch(Struct, frozen=True, kw_only=True):
    """Some logs, matched with the source."""

    requests: int
    matched: int
    """How many of the logged requests were sent by a request in the source."""
    skipped_lines: int
    by_request: dict[tuple[Span, str], RequestUsage]
    """By the request's span and name."""
    session: SessionShape | None
