"""What a rule is given: the project as a model, and ways to weigh it and to report on it."""

from collections.abc import Callable, Mapping
from typing import TypedDict, Unpack, cast

from msgspec import Struct

from promptlint.cost.agent_context import main_agent
from promptlint.cost.scale import Scale
from promptlint.languages.registry import LANGUAGES
from promptlint.model import (
    Change,
    ContextFile,
    Cost,
    Count,
    Difference,
    Finding,
    Inventory,
    Overlap,
    Prompt,
    Request,
    Scope,
    Severity,
    Span,
    Tool,
)
from promptlint.project.cache import Cache
from promptlint.project.settings import Settings
from promptlint.rule.costs import Agents, Caching
from promptlint.rule.memo import T, remember
from promptlint.rule.trims import Trims

Item = Prompt | Tool | Request | ContextFile


class IdleSuppression(Struct, frozen=True):
    """A suppression comment that silences nothing."""

    span: Span
    reason: str


class FindingFields(TypedDict, total=False):
    """The fields of `Finding` that a rule may pass to `Context.finding`."""

    span: Span
    owner: Span
    subject: str
    count: Count
    saving: int
    saving_usd: float | None
    cost: Cost | None
    notes: tuple[str, ...]
    help: str
    changes: tuple[Change, ...]
    removable: tuple[Span, ...]
    is_minor: bool
    assumes_as_written: bool
    scope: Scope
    overlap: Overlap


class Context(Struct, frozen=True, kw_only=True):
    """All that a rule may look at."""

    inventory: Inventory
    scale: Scale
    settings: Settings
    cache: Cache
    limits: Mapping[str, int]
    """Every rule's thresholds, with the user's overrides."""
    selected: frozenset[str] = frozenset()
    """The rules of this run, so that one can leave a finding to another."""
    differences: tuple[Difference, ...] = ()
    """With `--since`: everything as it was then and is now."""
    idle_suppressions: tuple[IdleSuppression, ...] = ()
    """Known only to a rule that `runs_last`."""
    _shared: dict[object, object] = {}

    @property
    def trims(self) -> Trims:
        return Trims(self.scale, self.cache)

    @property
    def caching(self) -> Caching:
        return Caching(self.scale, self.cache)

    @property
    def agents(self) -> Agents:
        return Agents(self.inventory, self.scale)

    def finding(self, item: Item, severity: Severity, message: str, **fields: Unpack[FindingFields]) -> Finding:
        """A finding about the item. By default it points at the item, counts all of it, and prices its count."""
        name_span = item.name_span if isinstance(item, Tool) else None
        fields.setdefault("span", name_span or item.span)
        fields.setdefault("owner", item.span)
        fields.setdefault("subject", item.name)
        if "count" not in fields:
            fields["count"] = self._count(item)
        if "cost" not in fields:
            fields["cost"] = self._cost(fields["count"].tokens, item)
        return Finding(severity=severity, message=message, **fields)

    def remember(self, table: str, kind: type[T], key: object, compute: Callable[[], T]) -> T:
        """Keeps a slow result between runs. `key` is all that it depends on, and the result is never None."""
        return remember(self.cache, table, kind, key, compute)

    def once(self, compute: "Callable[[Context], T]") -> T:
        """`compute(context)`, worked out once in a run for all the rules that ask."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return cast(T, self._shared[compute])

    def is_code(self, path: str) -> bool:
        """Whether the file is a program, rather than data or prose."""
        return LANGUAGES.read_as(path).is_code

    def _count(self, item: Item) -> Count:
        if isinstance(item, Prompt):
            return self.scale.prompt(item)
        if isinstance(item, Tool):
            return self.scale.tool(item)
        return self.scale.request(item).total if isinstance(item, Request) else self.agents.weigh(item)

    def _cost(self, tokens: int, item: Item) -> Cost | None:
        if isinstance(item, ContextFile):
            return self.agents.request_cost(tokens, main_agent(item))
        return self.scale.cost(tokens, item)
