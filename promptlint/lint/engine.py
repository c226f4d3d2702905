"""From a project to its findings: what the command line, the Python API and the language server share."""

from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.discover.run import discover
from promptlint.fix.plan import Planner
from promptlint.lint.registry import load_rules
from promptlint.lint.selection import RuleSet, Selection
from promptlint.lint.suppress.matching import Suppressions
from promptlint.model import Finding, Inventory, Span, UsageMatch
from promptlint.project.project import Progress, Project
from promptlint.rule import Context, Rule

if TYPE_CHECKING:
    from promptlint.git.baseline import Baseline

AS_CONFIGURED = Selection()
FEW_MINOR_HINTS = 5
# With this many files to read, there will be something to weigh.
MANY_FILES = 100


class Result(Struct, frozen=True, kw_only=True):
    project: Project
    inventory: Inventory
    """The whole project's, whichever paths were asked about."""
    scale: Scale
    rules: RuleSet
    findings: tuple[Finding, ...]
    """Those in the paths asked about, hints included, in source order."""
    suppressed: int = 0
    since: str | None = None
    no_worse: int = 0
    """How many findings are left out because the `since` revision had them too."""

    @property
    def shown(self) -> list[Finding]:
        """The findings without the hints that nobody asked for."""
        return [each for each in self.listed if each.severity != "hint" or each.rule in self.rules.shows_hints_of]

    @property
    def listed(self) -> list[Finding]:
        """The findings without the minor hints, if there are more than a few of those."""
        major = [each for each in self.findings if not each.is_minor]
        return major if len(self.findings) - len(major) > FEW_MINOR_HINTS else list(self.findings)

    @property
    def failed(self) -> bool:
        return any(finding.severity != "hint" for finding in self.findings)


def lint(project: Project, selection: Selection = AS_CONFIGURED, progress: Progress | None = None) -> Result:
    """Call `project.cache.save()` after the last use of `Result.scale`, so that its counts are kept too."""
    rules = RuleSet(load_rules(project.cache), project.config, selection)
    inventory = discover(project, _with_warm_up(project, progress))
    scale = Scale(project.config, project.cache, inventory, _joined(project, inventory))
    baseline = _baseline(project, inventory, scale, selection, progress)
    suppressions = Suppressions(project, inventory.commented)
    context = Context(
        inventory=inventory,
        scale=scale,
        settings=project.settings,
        cache=project.cache,
        limits=rules.limits,
        selected=frozenset(rules.active),
        differences=baseline.differences if baseline else (),
    )

    found = [each for rule in rules.active.values() if not rule.runs_last for each in _run(rule, context)]
    kept = [finding for finding in found if not suppressions.silence(finding)]
    context = replace(context, idle_suppressions=suppressions.idle(rules))
    for rule in rules.active.values():
        if rule.runs_last:
            late = _run(rule, context)
            found += late
            kept += [finding for finding in late if not suppressions.silence(finding)]

    def is_asked_about(finding: Finding) -> bool:
        return finding.scope.is_project_wide or any(
            project.reports_on(place.path) for place in (*finding.places, *finding.scope.parts)
        )

    kept = [each for each in kept if not any(rules.is_ignored_in(each.rule, place.path) for place in each.places)]
    findings = sorted(filter(is_asked_about, _count_savings_once(kept)), key=lambda each: (each.span, each.rule))
    news = baseline.new_or_worse(findings) if baseline else findings
    planner = Planner(project, inventory, scale)
    return Result(
        project=project,
        inventory=inventory,
        scale=scale,
        rules=rules,
        findings=tuple(map(planner.with_fixes, news)),
        since=selection.since,
        no_worse=len(findings) - len(news),
        suppressed=sum(map(is_asked_about, found)) - len(findings),
    )


def _with_warm_up(project: Project, progress: Progress | None) -> Progress:
    """On a long run, loads the tokenizers and prices after the first file, while the workers read the others."""
    warm_up_once = cache(Scale(project.config, project.cache, Inventory()).prepare)

    def report(done: int, total: int) -> None:
        if total >= MANY_FILES:
            warm_up_once()
        if progress:
            progress(done, total)

    return report


def _joined(project: Project, inventory: Inventory) -> UsageMatch | None:
    if not project.settings.usage:
        return None
    from promptlint.usage.join import join_logs

    return join_logs(project, inventory)


def _baseline(
    project: Project, inventory: Inventory, scale: Scale, selection: Selection, progress: Progress | None
) -> "Baseline | None":
    if selection.since is None:
        return None
    from promptlint.git.baseline import baseline_at

    def examine(past: Project) -> tuple[Inventory, Scale, tuple[Finding, ...]]:
        result = lint(past, replace(selection, since=None), progress)
        return result.inventory, result.scale, result.findings

    return baseline_at(selection.since, project, inventory, scale, examine, purpose=repr(selection))


def _run(rule: Rule, context: Context) -> list[Finding]:
    return [replace(finding, rule=rule.name) for finding in rule.check(context)]


def _count_savings_once(findings: list[Finding]) -> list[Finding]:
    """Trimming something saves nothing more once it is to be removed, and a cut saves only what trims do not."""
    removed = {key for each in findings for key in each.overlap.removes}
    saved: dict[tuple[str, Span, str], int] = {}
    counted = []
    # The narrowest first: a trim, then the cut that would include it, then leaving the whole tool out.
    for finding in sorted(
        findings, key=lambda each: (any(rule == "*" for rule, *_ in each.overlap.covers), len(each.overlap.covers))
    ):
        saving = max(finding.saving - sum(saved.get(key, 0) for key in finding.overlap.covers), 0)
        if (finding.owner, finding.subject) in removed and not finding.overlap.removes:
            saving = 0
        for rule in (finding.rule, "*"):
            key = rule, finding.owner or finding.span, finding.subject
            saved[key] = saved.get(key, 0) + saving
        counted.append(replace(finding, saving=saving))
    return counted
