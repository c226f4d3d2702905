"""The part of the logs that linting needs, small enough to keep in the cache."""

from msgspec import Struct

from promptlint.model.usage import RequestUsage, SessionShape

# A daily file falls a little short of a day.
SHORTEST_SPAN_IN_DAYS = 0.95


class RequestGroup(Struct, frozen=True):
    """The logged requests that look alike."""

    tools: tuple[str, ...] | None
    """None if the log does not list them. Such requests are grouped by the tools that their conversation called."""
    system: str
    usage: RequestUsage


class UsageSummary(Struct, frozen=True, kw_only=True):
    requests: int
    skipped_lines: int
    groups: tuple[RequestGroup, ...]
    session: SessionShape | None


def days_between(start: float | None, end: float | None) -> float | None:
    """None if that is too short to say anything about a day."""
    days = (end - start) / 86_400 if start and end else 0
    return days if days >= SHORTEST_SPAN_IN_DAYS else None
