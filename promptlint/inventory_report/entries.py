"""What a report holds. Each list is ranked, heaviest first."""

from typing import Generic, TypeVar

from msgspec import Struct

from promptlint.inventory_report.context import AgentEntry, ContextEntry, ServerEntry
from promptlint.inventory_report.savings import Saving
from promptlint.model import Cost, Count, NotRead, Prompt, Request, RequestUsage, Tool, Unreadable, UsageMatch
from promptlint.providers.target import Target
from promptlint.usage.bill import Bill

T = TypeVar("T")


class ReportPart(Struct, frozen=True):
    """A weight, and what it is made of. Parts are counted apart, so their sum can be a few tokens off."""

    name: str
    kind: str
    count: Count
    parts: list["ReportPart"] = []


class ReportEntry(Struct, Generic[T], frozen=True):
    item: T
    target: Target
    part: ReportPart
    cost: Cost | None
    saving: int
    """Tokens on each request, if the findings about it are acted on."""
    usage: RequestUsage | None = None
    output_schema: Count | None = None
    """A tool's, which is not part of its weight because most hosts do not send it."""

    @property
    def logged_calls(self) -> int | None:
        """How often a tool was called, in the logs of the busiest request that sends it."""
        if self.usage and isinstance(self.item, Tool) and not self.usage.hides_tool_calls:
            return self.usage.calls.get(self.item.name, 0)
        return None


class ModelComparison(Struct, frozen=True):
    """The fixed overhead on one model, in US dollars per 1,000 of each request. None where no rate applies."""

    model: str
    count: Count
    uncached: float | None
    cache_write: float | None
    cache_read: float | None
    batch: float | None


class Report(Struct, frozen=True, kw_only=True):
    root: str
    requests: list[ReportEntry[Request]]
    prompts: list[ReportEntry[Prompt]]
    tools: list[ReportEntry[Tool]]
    context: list[ContextEntry]
    agents: list[AgentEntry]
    servers: list[ServerEntry]
    usage_match: UsageMatch | None
    bill: Bill | None
    """None if no logs are named."""
    overhead: ReportPart
    """Each request once, and each system prompt and tool that is in none."""
    savings: list[Saving]
    models: list[ModelComparison]
    not_read: list[NotRead]
    unreadable: list[Unreadable]
