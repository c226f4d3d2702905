"""From a project to its findings: what the command line, the Python API and the language server share."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.discover.run import discover
from promptlint.model import Finding, Inventory
from promptlint.project import Progress, Project
from promptlint.registry import load_rules
from promptlint.rule import Context, Rule
from promptlint.selection import RuleSet, Selection
from promptlint.suppress.matching import Suppressions
from promptlint.tokens.scale import Scale

AS_CONFIGURED = Selection()


class Result(Struct, frozen=True, kw_only=True):
    project: Project
    inventory: Inventory
    """The whole project's, whichever paths were asked about."""
    scale: Scale
    rules: RuleSet
    findings: tuple[Finding, ...]
    """Those in the paths asked about, hints included, in source order."""
    suppressed: int = 0

    @property
    def shown(self) -> list[Finding]:
        """The findings without the hints that nobody asked for."""
        return [each for each in self.findings if each.severity != "hint" or each.rule in self.rules.shows_hints_of]

    @property
    def failed(self) -> bool:
        return any(finding.severity != "hint" for finding in self.findings)


def lint(project: Project, selection: Selection = AS_CONFIGURED, progress: Progress | None = None) -> Result:
    """Call `project.cache.save()` after the last use of `Result.scale`, so that its counts are kept too."""
    rules = RuleSet(load_rules(project.cache), project.config, selection)
    inventory = discover(project, progress)
    scale = Scale(project.config, project.cache, inventory)
    suppressions = Suppressions(project, inventory.commented)
    context = Context(
        inventory=inventory,
        scale=scale,
        settings=project.settings,
        limits=rules.limits,
        selected=frozenset(rules.active),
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
        return any(project.reports_on(place.path) for place in finding.places)

    kept = [each for each in kept if not any(rules.is_ignored_in(each.rule, place.path) for place in each.places)]
    findings = sorted(filter(is_asked_about, _count_savings_once(kept)), key=lambda each: (each.span, each.rule))
    return Result(
        project=project,
        inventory=inventory,
        scale=scale,
        rules=rules,
        findings=tuple(findings),
        suppressed=sum(map(is_asked_about, found)) - len(findings),
    )


def _run(rule: Rule, context: Context) -> list[Finding]:
    return [replace(finding, rule=rule.name) for finding in rule.check(context)]


def _count_savings_once(findings: list[Finding]) -> list[Finding]:
    """Trimming something saves nothing more once it is to be removed."""
    removed = {key for each in findings for key in each.removes}
    return [
        replace(each, saving=0) if (each.owner, each.subject) in removed and not each.removes else each
        for each in findings
    ]
