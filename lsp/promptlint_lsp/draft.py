"""Judges reworded text from what the last check found, so that typing in a prompt costs the same in any project.

A full check follows each pause in the typing, and has the last word.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.fix.plan import Planner
from promptlint.languages.project_uses import ProjectUses
from promptlint.languages.uses import EVERYWHERE, Subject, Use
from promptlint.lint.engine import Result, WeighedProject, judge
from promptlint.lint.selection import Selection
from promptlint.model import Compact, Defer, Finding, Inventory, MarkCache, Request, Span, UsageMatch
from promptlint.project.project import Project
from promptlint_lsp.focus import findings_in, focus_on, texts_of
from promptlint_lsp.messages import Snapshot
from promptlint_lsp.rewording import Rewording, UnclearError

WITHOUT_FIXES = Selection(plans_fixes=False)

Answers = dict[tuple[Subject, float], list[Use]]


class Known(Struct, frozen=True, kw_only=True):
    """What a check found about the open files."""

    focus: Inventory
    findings: list[Finding]
    uses: Answers
    usage_match: UsageMatch | None


class RecordedUses(ProjectUses):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.answers: Answers = {}

    def of(self, subject: Subject, reach: float = EVERYWHERE) -> list[Use]:
        self.answers[subject, reach] = super().of(subject, reach)
        return self.answers[subject, reach]


class _EarlierUses(ProjectUses):
    """Other words in a string do not change what code does with it."""

    def __init__(self, project: Project, answers: Answers) -> None:
        super().__init__(project)
        self._answers = answers

    def of(self, subject: Subject, reach: float = EVERYWHERE) -> list[Use]:
        if (subject, reach) not in self._answers:
            raise UnclearError
        return self._answers[subject, reach]


def with_fixes(result: Result, findings: Iterable[Finding], uses: ProjectUses) -> Result:
    """The result, with the fixes of these of its findings worked out."""
    planner = Planner(result.project, result.inventory, result.scale, uses)
    planned = {id(finding): result.rules.with_configured_safety(planner.with_fixes(finding)) for finding in findings}
    return replace(result, findings=tuple(planned.get(id(finding), finding) for finding in result.findings))


def fixes_can_wait(finding: Finding) -> bool:
    """Whether it has fixes, and none of them deletes text. Those are needed only when they are offered."""
    actions = [change.action for change in finding.changes]
    return bool(actions) and all(isinstance(action, Compact | Defer | MarkCache) for action in actions)


class Drafter:
    def __init__(self, checked: Result, uses: RecordedUses, snapshot: Snapshot) -> None:
        """Raises `UnclearError` if the open files cannot be judged apart, as under a budget for the whole project."""
        focus = focus_on(checked.inventory, snapshot.buffers)
        findings = findings_in(focus, snapshot.buffers, checked.findings)
        inside = set(map(id, focus.requests))
        self._known = Known(focus=focus, findings=findings, uses=uses.answers, usage_match=checked.scale.usage_match)
        self._others = [
            Request(kind=request.kind, name=request.name, span=request.span, model=request.model)
            for request in checked.inventory.requests
            if id(request) not in inside
        ]
        """The rest of the project's requests, with only what decides which model is assumed."""
        self._snapshot, self._rules = snapshot, checked.rules
        self._project = checked.project.with_buffers(snapshot.buffers)
        if self._shown(self._judged(self._project, self._known, None).findings) != self._shown(findings):
            raise UnclearError

    def draft(self, snapshot: Snapshot) -> Result:
        """Raises `UnclearError` unless the only news since the last draft is a rewording."""
        old, new = self._snapshot, snapshot
        if (old.config, old.targets, old.buffers.keys()) != (new.config, new.targets, new.buffers.keys()):
            raise UnclearError
        edited = [path for path, text in new.buffers.items() if text != old.buffers[path]]
        focus = self._known.focus
        if len(edited) != 1 or any(file.span.path in edited for file in focus.context):
            raise UnclearError
        project = self._project.with_buffers(new.buffers)
        items = (item for items in (focus.prompts, focus.tools, focus.requests) for item in items)
        sent = [piece for item in items for text in texts_of(item) for piece in text.pieces]
        rewording = Rewording(self._project, project.source(edited[0]), sent)
        known = rewording(self._known)
        result = self._judged(project, known, rewording.span)
        self._snapshot, self._project = snapshot, project
        self._known = replace(known, findings=list(result.findings))
        return result

    def _judged(self, project: Project, known: Known, edit: Span | None) -> Result:
        requests = sorted([*known.focus.requests, *self._others], key=lambda request: request.span)
        inventory = replace(known.focus, requests=tuple(requests))
        scale = Scale(project.config, project.cache, inventory, known.usage_match)
        uses = _EarlierUses(project, known.uses)
        weighed = WeighedProject(project=project, inventory=inventory, scale=scale)
        result = replace(judge(weighed, uses, self._rules, WITHOUT_FIXES, only=known.focus), inventory=known.focus)
        earlier = {(finding.rule, finding.span, finding.subject): finding for finding in known.findings}
        findings, unplanned = [], []
        for finding in findings_in(known.focus, project.buffers, result.findings):
            same = earlier.get((finding.rule, finding.span, finding.subject))
            if same and same.changes == finding.changes and not _edits_line(same, edit):
                finding = replace(finding, fixes=same.fixes, withheld=same.withheld)
            elif not fixes_can_wait(finding):
                unplanned.append(finding)
            findings.append(finding)
        return with_fixes(replace(result, findings=tuple(findings)), unplanned, uses)

    def _shown(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if finding.span.path in self._snapshot.buffers]


def _edits_line(finding: Finding, typed: Span | None) -> bool:
    spans = (edit.span for fix in finding.fixes for edit in fix.edits)
    return typed is not None and any(
        span.path == typed.path and span.line <= typed.end_line and typed.line <= span.end_line for span in spans
    )
