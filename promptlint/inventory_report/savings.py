"""What following each finding would save, ranked by money."""

import os

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Item, Scale
from promptlint.lint.engine import Result
from promptlint.model import Cost, Finding, Request, Span, Tool

PATHS_NAMED = 3


class Saving(Struct, frozen=True):
    finding: Finding
    cost: Cost | None
    """The money saved, with the rate that is paid today."""
    request: Request | None = None
    """The dearest of the requests that it makes cheaper."""
    share: float | None = None
    """Of that request's input cost in steady use, history included."""

    @property
    def advice(self) -> str:
        """What to change. A finding whose fix says it all has no help of its own."""
        finding = self.finding
        return finding.help or next((change.title for change in finding.changes), "")

    @property
    def usd(self) -> float:
        """On 1,000 requests."""
        return self.cost.per_1000_requests if self.cost else 0


class FixRun(Struct, frozen=True, kw_only=True):
    """The arguments of a `promptlint --fix`."""

    rule: str
    paths: tuple[str, ...]
    unsafe: bool
    keep_words: bool


class PlanStep(Struct, frozen=True):
    """The savings of one rule on one request, or in one file, which a user would make together."""

    savings: list[Saving]
    """The largest first."""

    @property
    def usd(self) -> float:
        return sum(saving.usd for saving in self.savings)

    @property
    def tokens(self) -> int:
        return sum(saving.finding.saving for saving in self.savings)

    @property
    def is_error(self) -> bool:
        return any(saving.finding.severity == "error" for saving in self.savings)

    @property
    def share(self) -> float | None:
        shares = [saving.share for saving in self.savings if saving.share is not None]
        return min(sum(shares), 1) if shares else None

    @property
    def fix_run(self) -> FixRun | None:
        """The mildest one that makes every fix of the step. None if there is no fix."""
        fixable = [saving.finding for saving in self.savings if saving.finding.fixes]
        if not fixable:
            return None
        unsafe = [fix for finding in fixable for fix in finding.fixes if not fix.safe]
        keep_words = bool(unsafe) and all(fix.keeps_words for fix in unsafe)
        edited = [edit.span.path for finding in fixable for fix in finding.fixes for edit in fix.edits]
        paths = tuple(dict.fromkeys([*(finding.span.path for finding in fixable), *edited]))
        if len(paths) > PATHS_NAMED:
            paths = (os.path.commonpath(paths),)
        return FixRun(rule=fixable[0].rule, paths=paths, unsafe=bool(unsafe) and not keep_words, keep_words=keep_words)


def ranked_savings(result: Result) -> list[Saving]:
    """Those with no price come last, by their tokens."""
    savings = []
    items_by_project: dict[str, dict[Span, Item]] = {}
    for finding in result.findings:
        if finding.saving > 0 or (finding.saving_usd or 0) > 0:
            owner = result.owner_of(finding)
            if owner.project.root not in items_by_project:
                items: list[Item] = [*owner.inventory.requests, *owner.inventory.prompts, *owner.inventory.tools]
                items_by_project[owner.project.root] = {item.span: item for item in items}
            item = items_by_project[owner.project.root].get(finding.owner or finding.span)
            savings.append(_saving(finding, item, owner.scale))
    return sorted(savings, key=lambda saving: (-saving.usd, -saving.finding.saving))


def plan(savings: list[Saving]) -> list[PlanStep]:
    groups: dict[tuple[str, object], list[Saving]] = {}
    for saving in savings:
        about = (saving.request.span, saving.request.name) if saving.request else saving.finding.span.path
        groups.setdefault((saving.finding.rule, about), []).append(saving)
    return sorted(map(PlanStep, groups.values()), key=lambda step: (-step.usd, -step.tokens))


def plan_with_errors(result: Result, savings: list[Saving]) -> list[PlanStep]:
    """Errors come first, whether or not mending them saves anything."""
    saves = {id(saving.finding) for saving in savings}
    errors = [finding for finding in result.findings if finding.severity == "error" and id(finding) not in saves]
    steps = plan([*savings, *(Saving(finding, None) for finding in errors)])
    return sorted(steps, key=lambda step: not step.is_error)


def _saving(finding: Finding, item: Item | None, scale: Scale) -> Saving:
    usd = finding.saving_usd
    # One token's price carries the model, the rate and the traffic.
    basis = scale.cost(1, item) if item else finding.cost
    cost = None
    if usd is not None and basis and basis.per_1000_requests:
        cost = basis.scaled(usd / basis.per_1000_requests)
        if not finding.saving:
            cost = replace(cost, tokens_per_day=None)
    requests = scale.requests_of(item) if item else []
    request = max(requests, key=lambda request: scale.forecast(request).dollars or 0, default=None)
    # A request's cost leaves out the tools that it only may send.
    is_part = request and not (isinstance(item, Tool) and all(tool.key != item.key for tool in request.tools))
    whole = scale.forecast(request).dollars if request and is_part else None
    return Saving(finding, cost, request, min(usd / 1000 / whole, 1) if usd and whole else None)
