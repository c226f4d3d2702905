"""Judges an edit from what the last check found, so that typing costs the same in any project.

A full check follows each pause in the typing, and has the last word.
"""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.discover.scan import Scanner
from promptlint.fix.plan import Planner
from promptlint.languages.project_uses import ProjectUses
from promptlint.languages.registry import LANGUAGES
from promptlint.languages.rereader import Rereader
from promptlint.languages.uses import EVERYWHERE, Subject, Use
from promptlint.lint.engine import Result, WeighedProject, judge
from promptlint.lint.selection import Selection
from promptlint.model import Compact, Defer, Finding, Inventory, MarkCache, Request, Span, Unreadable, UsageMatch
from promptlint.project.project import Project
from promptlint.project.stamps import FileStamps
from promptlint_lsp.focus import findings_in, focus_on, items_in, texts_of
from promptlint_lsp.messages import Snapshot
from promptlint_lsp.moving import UnclearError
from promptlint_lsp.nearby import nearby
from promptlint_lsp.positions import share_lines
from promptlint_lsp.revising import Revising
from promptlint_lsp.rewording import Rewording

WITHOUT_FIXES = Selection(plans_fixes=False)

Answers = dict[tuple[Subject, float], list[Use]]


class Known(Struct, frozen=True, kw_only=True):
    """What a check found about the open files."""

    focus: Inventory
    findings: list[Finding]
    uses: Answers
    usage_match: UsageMatch | None


class RecordedUses(ProjectUses):
    def __init__(self, project: Project, earlier: Answers | None = None) -> None:
        """A draft takes it that an edit does not change what code does with a value."""
        super().__init__(project)
        self.answers = dict(earlier or {})

    def of(self, subject: Subject, reach: float = EVERYWHERE) -> list[Use]:
        if (subject, reach) not in self.answers:
            self.answers[subject, reach] = super().of(subject, reach)
        return self.answers[subject, reach]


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
    def __init__(self, checked: Result, uses: RecordedUses, snapshot: Snapshot, earlier: "Drafter | None") -> None:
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
        self._checked = snapshot.buffers
        self._project = checked.project.with_buffers(snapshot.buffers)
        self._result, _ = self._judged(self._project, self._known, [])
        if self._shown(self._result.findings) != self._shown(findings):
            raise UnclearError
        self._rereaders = {path: self._rereader(path, earlier) for path in snapshot.buffers}

    def draft(self, snapshot: Snapshot) -> Result:
        """Raises `UnclearError` unless the only news since the last draft is a small edit. Each buffer must parse."""
        old, new = self._snapshot, snapshot
        if (old.config, old.targets, old.buffers.keys()) != (new.config, new.targets, new.buffers.keys()):
            raise UnclearError
        edited = [path for path, text in new.buffers.items() if text != old.buffers[path]]
        if len(edited) > 1 or any(file.span.path in edited for file in self._known.focus.context):
            raise UnclearError
        if edited:
            project = self._project.with_buffers(new.buffers)
            known, places = self._carried(project, edited[0])
            self._result, uses = self._judged(project, known, places)
            self._snapshot, self._project = snapshot, project
            self._known = replace(known, findings=list(self._result.findings), uses=uses)
        return self._result

    def about_errors(self, files: list[Unreadable]) -> list[Finding]:
        """As in a full check, a file in which nothing was found may have any syntax."""
        focus, result = self._known.focus, self._result
        paths = {item.span.path for item in items_in(focus)}
        only = Inventory(unreadable=tuple(file for file in files if file.span.path in paths))
        if not only.unreadable:
            return []
        uses = RecordedUses(result.project, self._known.uses)
        return list(judge(result, uses, self._rules, WITHOUT_FIXES, only=only).findings)

    def _rereader(self, path: str, earlier: "Drafter | None") -> Rereader | None:
        project = self._project
        if earlier and earlier._checked.get(path) == project.buffers[path]:
            return earlier._rereaders[path]
        language = LANGUAGES.read_as(path)
        if path not in project.files:
            return None
        triggers = Scanner(FileStamps(project)).triggers_of(language)
        return language.rereader(nearby(project, self._known.focus), path, triggers)

    def _carried(self, project: Project, path: str) -> tuple[Known, list[Span]]:
        """What is known after the edit, and what the edit replaces."""
        focus = self._known.focus
        sent = [piece for item in items_in(focus) for text in texts_of(item) for piece in text.pieces]
        with suppress(UnclearError):
            rewording = Rewording(self._project, project.source(path), sent)
            return rewording(self._known), rewording(rewording.places)
        if not (rereader := self._rereaders[path]):
            raise UnclearError
        revising = Revising(nearby(self._project, focus), nearby(project, focus), path, focus, rereader)
        known = revising(self._known)
        return replace(known, focus=revising.revised(known.focus)), revising(revising.places)

    def _judged(self, project: Project, known: Known, edits: list[Span]) -> tuple[Result, Answers]:
        requests = sorted([*known.focus.requests, *self._others], key=lambda request: request.span)
        inventory = replace(known.focus, requests=tuple(requests))
        scale = Scale(project.config, project.cache, inventory, known.usage_match)
        uses = RecordedUses(project, known.uses)
        weighed = WeighedProject(project=project, inventory=inventory, scale=scale)
        result = replace(judge(weighed, uses, self._rules, WITHOUT_FIXES, only=known.focus), inventory=known.focus)
        earlier = {(finding.rule, finding.span, finding.subject): finding for finding in known.findings}
        findings, unplanned = [], []
        for finding in findings_in(known.focus, project.buffers, result.findings):
            same = earlier.get((finding.rule, finding.span, finding.subject))
            if same and same.changes == finding.changes and not _edits_lines(same, edits):
                finding = replace(finding, fixes=same.fixes, withheld=same.withheld)
            elif not fixes_can_wait(finding):
                unplanned.append(finding)
            findings.append(finding)
        return with_fixes(replace(result, findings=tuple(findings)), unplanned, uses), uses.answers

    def _shown(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if finding.span.path in self._snapshot.buffers]


def _edits_lines(finding: Finding, typed: list[Span]) -> bool:
    return any(share_lines(edit.span, place) for fix in finding.fixes for edit in fix.edits for place in typed)
