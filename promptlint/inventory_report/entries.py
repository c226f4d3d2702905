"""What a report holds. Each list is ranked, heaviest first."""

from typing import Generic, TypeVar

from msgspec import Struct

from promptlint.cost.forecast import Forecast
from promptlint.cost.scale import Item
from promptlint.inventory_report.context import AgentEntry, ContextEntry, ServerEntry
from promptlint.inventory_report.savings import PlanStep, Saving
from promptlint.lint.engine import Result
from promptlint.model import (
    Cost,
    Count,
    Finding,
    NotRead,
    Prompt,
    Request,
    RequestUsage,
    Span,
    Tool,
    Unreadable,
    UsageMatch,
)
from promptlint.providers.target import Target
from promptlint.usage.bill import Bill

T = TypeVar("T")


class ReportPart(Struct, frozen=True):
    """A weight, and what it is made of. Parts are counted apart, so their sum can be a few tokens off."""

    name: str
    kind: str
    count: Count
    parts: list["ReportPart"] = []
    span: Span | None = None
    """Where it starts in the source. None for a group, and for what the provider adds."""
    item: Item | None = None
    """The request, prompt or tool that it is the whole of."""


class ReportEntry(Struct, Generic[T], frozen=True, kw_only=True):
    item: T
    target: Target
    part: ReportPart
    cost: Cost | None
    saving: int
    """Tokens on each request, if the findings about it are acted on."""
    findings: list[Finding]
    """Hints included. A request's own come first, then those of its prompts and tools."""
    senders: list[Request]
    """The requests that can send a prompt or tool."""
    forecast: Forecast | None = None
    """A request's."""
    usage: RequestUsage | None = None
    output_schema: Count | None = None
    """A tool's, which is not part of its weight because most hosts do not send it."""

    @property
    def logged_calls(self) -> int | None:
        """How often a tool was called, in the logs of the busiest request that sends it."""
        if self.usage and isinstance(self.item, Tool) and not self.usage.hides_tool_calls:
            return self.usage.calls.get(self.item.name, 0)
        return None


AnyEntry = ReportEntry[Request] | ReportEntry[Prompt] | ReportEntry[Tool]


class ModelComparison(Struct, frozen=True, kw_only=True):
    """The fixed overhead on one model, in US dollars per 1,000 of each request. None where no rate applies."""

    model: str
    count: Count
    uncached: float | None
    cache_write: float | None
    cache_read: float | None
    batch: float | None
    unpriced: list[str]
    """The models without a price, whose requests the money leaves out."""


class Report(Struct, frozen=True, kw_only=True):
    result: Result
    """What it was made from."""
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
    other_user_prompts: ReportPart
    """Those that no request's count holds."""
    savings: list[Saving]
    plan: list[PlanStep]
    models: list[ModelComparison]
    not_read: list[NotRead]
    unreadable: list[Unreadable]
