"""From a project to its findings: what the command line, the Python API and the language server share."""

from contextlib import closing
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Item, Scale
from promptlint.discover.run import OnLibraries, discover
from promptlint.languages.project_uses import ProjectUses
from promptlint.lint.certainty import Certainty
from promptlint.lint.dispatch import with_dispatch
from promptlint.lint.registry import load_rules
from promptlint.lint.selection import RuleSet, Selection
from promptlint.lint.sharing import Sharing
from promptlint.lint.suppress.matching import Suppressions
from promptlint.model import Finding, Inventory, Span, UsageMatch
from promptlint.project.project import Progress, Project
from promptlint.rule import Context, Rule

if TYPE_CHECKING:
    from promptlint.git.baseline import Baseline

AS_CONFIGURED = Selection()
FEW_MINOR_HINTS = 5


class WeighedProject(Struct, frozen=True, kw_only=True):
    project: Project
    inventory: Inventory
    """The whole project's, whichever paths were asked about."""
    scale: Scale


class Result(WeighedProject, frozen=True, kw_only=True):
    rules: RuleSet
    findings: tuple[Finding, ...]
    """Those in the paths asked about, hints included, in source order."""
    suppressed: int = 0
    since: str | None = None
    no_worse: int = 0
    """How many findings are left out because the `since` revision had them too."""
    inner: tuple["Result", ...] = ()
    """Those of the projects below that have a config of their own. Their findings are among `findings`."""

    def owner_of(self, finding: Finding) -> "Result":
        """The result whose config decided the finding."""
        below = (result for result in self.inner if result.project.holds(finding.span.path))
        return next((result.owner_of(finding) for result in below), self)

    @property
    def shown(self) -> list[Finding]:
        """The findings without the hints that nobody asked for."""
        return [
            finding
            for finding in self.listed
            if finding.severity != "hint" or finding.rule in self.owner_of(finding).rules.shows_hints_of
        ]

    @property
    def listed(self) -> list[Finding]:
        """The findings without the minor hints, if there are more than a few of those."""
        major = [finding for finding in self.findings if not finding.is_minor]
        return major if len(self.findings) - len(major) > FEW_MINOR_HINTS else list(self.findings)

    @property
    def failed(self) -> bool:
        return any(finding.severity != "hint" for finding in self.findings)


def weigh_project(
    project: Project,
    progress: Progress | None = None,
    uses: ProjectUses | None = None,
    on_libraries: OnLibraries | None = None,
) -> WeighedProject:
    """The step before any rule runs: what the project holds, and a scale that knows its logs.

    With `uses`, requests also say what is done with their tool calls, which only rules need.
    """
    inventory = discover(project, progress, on_libraries)
    inventory = with_dispatch(inventory, uses) if uses else inventory
    scale = Scale(project.config_tree, project.cache, inventory, _usage_match(project, inventory))
    return WeighedProject(project=project, inventory=inventory, scale=scale)


def lint(project: Project, selection: Selection = AS_CONFIGURED, progress: Progress | None = None) -> Result:
    """Call `project.cache.save()` after the last use of `Result.scale`, so that its counts are kept too."""
    with closing(Sharing(project, progress)) as sharing:
        result = _lint_own_files(project, selection, sharing)
    inner = tuple(lint(below, selection, progress) for below in project.inner)
    if not inner:
        return result
    findings = list(result.findings)
    for below in inner:
        below.project.cache.save()
        findings += [finding for finding in below.findings if _is_asked_about(finding, project)]
    return replace(
        result,
        inner=inner,
        findings=tuple(sorted(findings, key=_source_order)),
        suppressed=result.suppressed + sum(below.suppressed for below in inner),
        no_worse=result.no_worse + sum(below.no_worse for below in inner),
    )


def _lint_own_files(project: Project, selection: Selection, sharing: Sharing) -> Result:
    rules = RuleSet(load_rules(), project.config, selection)
    uses = ProjectUses(project)
    weighed = weigh_project(project, sharing.while_reading, uses, sharing.after_scan)
    inventory, scale = weighed.inventory, weighed.scale
    if selection.select is None:
        sharing.weigh_ahead(inventory, scale)
    baseline = _baseline(project, inventory, scale, selection, sharing.progress)
    return judge(weighed, uses, rules, selection, baseline, sharing=sharing)


def judge(
    weighed: WeighedProject,
    uses: ProjectUses,
    rules: RuleSet,
    selection: Selection,
    baseline: "Baseline | None" = None,
    *,
    only: Inventory | None = None,
    sharing: Sharing | None = None,
) -> Result:
    """Runs the rules on what was found or, with `only`, on a part of it."""
    project, inventory, scale = weighed.project, weighed.inventory, weighed.scale
    suppressions = Suppressions(project, inventory.commented)
    context = Context(
        inventory=only or inventory,
        scale=scale,
        settings=project.settings,
        cache=project.cache,
        limits=rules.limits,
        selected=frozenset(rules.active),
        differences=baseline.differences if baseline else (),
    )

    found = [finding for rule in rules.active.values() if not rule.runs_last for finding in _run(rule, context)]
    kept = suppressions.unsilenced(found)
    context = replace(context, idle_suppressions=suppressions.idle(rules))
    for rule in rules.active.values():
        if rule.runs_last:
            late = _run(rule, context)
            found += late
            kept += suppressions.unsilenced(late)

    def is_reported(finding: Finding) -> bool:
        is_own = finding.scope.is_project_wide or not project.is_inner(finding.span.path)
        return is_own and _is_asked_about(finding, project)

    kept = [
        finding
        for finding in kept
        if not any(rules.is_ignored_in(finding.rule, place.path) for place in finding.places)
    ]
    findings = sorted(filter(is_reported, _count_savings_once(kept)), key=_source_order)
    findings = list(map(Certainty(project, inventory, scale, uses).judged, findings))
    reported = baseline.new_or_worse(findings) if baseline else findings
    planned = _price_savings(reported, inventory, scale)
    if selection.plans_fixes:
        planned = (sharing or Sharing(project)).with_fixes(planned, inventory, scale, uses)
    return Result(
        project=project,
        inventory=inventory,
        scale=scale,
        rules=rules,
        findings=tuple(map(rules.with_configured_safety, planned)),
        since=selection.since,
        no_worse=len(findings) - len(reported),
        suppressed=sum(map(is_reported, found)) - len(findings),
    )


def _is_asked_about(finding: Finding, project: Project) -> bool:
    places = (*finding.places, *finding.scope.parts)
    return finding.scope.is_project_wide or any(project.reports_on(place.path) for place in places)


def _source_order(finding: Finding) -> tuple[Span, str]:
    return finding.span, finding.rule


def _usage_match(project: Project, inventory: Inventory) -> UsageMatch | None:
    if not project.settings.usage:
        return None
    from promptlint.usage.matching import match_logs

    return match_logs(project, inventory)


def _baseline(
    project: Project, inventory: Inventory, scale: Scale, selection: Selection, progress: Progress | None
) -> "Baseline | None":
    if selection.since is None:
        return None
    from promptlint.git.baseline import open_revision

    with open_revision(selection.since, project, inventory, scale, purpose=repr(selection)) as past:
        if baseline := past.cached_baseline():
            return baseline
        then = lint(past.project(), replace(selection, since=None), progress)
        return past.keep_baseline(then.inventory, then.scale, then.findings)


def _run(rule: Rule, context: Context) -> list[Finding]:
    return [replace(finding, rule=rule.name) for finding in rule.check(context)]


def _count_savings_once(findings: list[Finding]) -> list[Finding]:
    """Trimming something saves nothing more once it is to be removed, and a cut saves only what trims do not."""
    removed = {key for finding in findings for key in finding.overlap.removes}
    saved: dict[tuple[str, Span, str], int] = {}
    counted = []
    # The narrowest first: a trim, then the cut that would include it, then leaving the whole tool out.
    for finding in sorted(
        findings,
        key=lambda finding: (any(rule == "*" for rule, *_ in finding.overlap.covers), len(finding.overlap.covers)),
    ):
        saving = max(finding.saving - sum(saved.get(key, 0) for key in finding.overlap.covers), 0)
        if (finding.owner, finding.subject) in removed and not finding.overlap.removes:
            saving = 0
        for rule in (finding.rule, "*"):
            key = rule, finding.owner or finding.span, finding.subject
            saved[key] = saved.get(key, 0) + saving
        counted.append(replace(finding, saving=saving))
    return counted


def _price_savings(findings: list[Finding], inventory: Inventory, scale: Scale) -> list[Finding]:
    """Turns saved tokens into money, at the rate at which their owner is really billed."""
    items: list[Item] = [*inventory.requests, *inventory.tools, *inventory.prompts]
    items_at = {item.span: item for item in items}
    priced = []
    for finding in findings:
        cost = None
        if finding.saving and finding.saving_usd is None:
            if item := items_at.get(finding.owner or finding.span):
                cost = scale.cost(finding.saving, item)
            elif finding.cost and finding.count.tokens:
                cost = finding.cost.scaled(finding.saving / finding.count.tokens)
        priced.append(replace(finding, saving_usd=cost.per_1000_requests) if cost else finding)
    return priced
