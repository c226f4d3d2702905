"""One project's engine, kept warm between edits. It runs in a worker process."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple

from msgspec.structs import replace

from promptlint.errors import PromptlintError, UnreadableError
from promptlint.languages.registry import LANGUAGES
from promptlint.lint.engine import Result, judge, lint, weigh_project
from promptlint.lint.registry import load_rules
from promptlint.lint.selection import RuleSet
from promptlint.model import Finding, Span
from promptlint.output.rule_docs import rule_page
from promptlint.project.cache import cache_folder
from promptlint.project.config import Config
from promptlint.project.files import Files
from promptlint.project.project import Project
from promptlint.project.source import Source
from promptlint.rule import Rule
from promptlint_lsp.annotations import annotations_of
from promptlint_lsp.draft import WITHOUT_FIXES, Drafter, RecordedUses, fixes_can_wait, with_fixes
from promptlint_lsp.focus import findings_in, focus_on
from promptlint_lsp.forgetful_cache import ForgetfulCache
from promptlint_lsp.marks import faded, underlined_in
from promptlint_lsp.mending import Mended, mend
from promptlint_lsp.messages import Annotations, Findings, PendingAction, Rewrite, Snapshot
from promptlint_lsp.moving import UnclearError
from promptlint_lsp.positions import Shift, as_read
from promptlint_lsp.shared_project import MANY_FILES, SharedProject, TooMuchError
from promptlint_lsp.stale import Staleness

NOT_PARSED = "the file has a syntax error"


class Checked(NamedTuple):
    result: Result
    uses: RecordedUses


class Steady(NamedTuple):
    """The result with the half-typed lines of each file taken back, so that no figure flickers in any file."""

    result: Result
    staleness: Staleness
    mended: dict[str, Mended]

    @classmethod
    def of(cls, result: Result, mended: dict[str, Mended]) -> "Steady":
        stale = {path: version.stale for path, version in mended.items()}
        return cls(result, Staleness(stale, result.inventory), mended)


class Session:
    def __init__(self, root: str, *, is_shared: bool = False) -> None:
        """In the shared process, a method raises `TooMuchError` rather than read much of a large project."""
        self._is_shared = self._is_limited = is_shared
        self._indexed: tuple[Config, tuple[str, ...]] | None = None
        self._cache = ForgetfulCache(root)
        self._last_readable: dict[str, str] = {}
        self._mendings: dict[tuple[str, str], Mended | None] = {}
        """By path and text, for the files that are broken now."""
        self._latest: list[tuple[Snapshot, Checked]] = []
        self._latest_steady: tuple[Snapshot, Steady] | None = None
        self._drafter: Drafter | None = None
        self._latest_draft: tuple[Snapshot, Steady] | None = None
        self._rule_pages: dict[str, str] = {}

    def reload(self) -> None:
        """After another process has done what was too much. If its cache was not saved, this one does it after all."""
        self._cache.reload()
        self._is_limited = False

    def findings(self, snapshot: Snapshot, last_readable: dict[str, str]) -> dict[str, Findings]:
        """For each open file. `last_readable` has the last text of each that is known to have parsed."""
        self._last_readable = self._last_readable | last_readable
        self._is_limited = self._is_shared
        if self._is_shared and self._indexed != (snapshot.config, snapshot.targets):
            self._indexed = snapshot.config, snapshot.targets
            if len(self._project(snapshot).files) > MANY_FILES:
                raise TooMuchError
        return self._findings(self._steady(snapshot), self._lint(snapshot).result.findings, self._last_readable)

    def annotations(self, snapshot: Snapshot) -> dict[str, Annotations]:
        return _annotations(self._steady(snapshot), snapshot)

    def prepare_drafts(self, snapshot: Snapshot) -> None:
        """For the edits that follow this check."""
        readable = replace(snapshot, buffers=dict(self._steady(snapshot).result.project.buffers))
        drafter = None
        if self._last_readable == readable.buffers:
            with suppress(UnclearError):
                drafter = Drafter(*self._lint(readable), readable, self._drafter)
        self._drafter = drafter

    def drafted_findings(self, snapshot: Snapshot, last_readable: dict[str, str]) -> dict[str, Findings] | None:
        """None if only a full check can tell what the edit does."""
        if self._drafter is None:
            return None
        project, errors, mended = self._project(snapshot), [], {}
        for path, text in snapshot.buffers.items():
            is_new_code = text != last_readable.get(path) and LANGUAGES.read_as(path).is_code
            if is_new_code and (error := self._error_in(path, text)):
                errors.append(Files(project).unreadable(path, error))
                if not (version := self._mended(path, text, last_readable.get(path))):
                    return None
                mended[path] = version
        readable = snapshot.buffers | {path: version.text for path, version in mended.items()}
        try:
            result = self._drafter.draft(replace(snapshot, buffers=readable))
        except UnclearError:
            return None
        self._latest_draft = snapshot, Steady.of(result, mended)
        return self._findings(self._latest_draft[1], self._drafter.about_errors(errors), readable)

    def drafted_annotations(self, snapshot: Snapshot) -> dict[str, Annotations] | None:
        latest = self._latest_draft
        return _annotations(latest[1], snapshot) if latest and latest[0] == snapshot else None

    def pending_actions(self, snapshot: Snapshot, place: Span) -> list[tuple[PendingAction, Finding]]:
        from promptlint_lsp.fixes import actions_at, findings_at

        result, uses = self._lint(snapshot)
        result = with_fixes(result, filter(_lacks_plan, findings_at(result, place)), uses)
        is_broken = place.path in self._steady(snapshot).mended
        return [
            (replace(pending, refusal=NOT_PARSED) if is_broken else pending, _for_server(finding, result))
            for pending, finding in actions_at(result, place)
        ]

    def rewrites(self, snapshot: Snapshot, pending: PendingAction) -> list[Rewrite]:
        from promptlint_lsp.fixes import rewrites_for

        result, uses = self._lint(snapshot)
        near = findings_in(focus_on(result.inventory, snapshot.buffers), snapshot.buffers, result.findings)
        return rewrites_for(with_fixes(result, filter(_lacks_plan, near), uses), pending)

    def report(self, snapshot: Snapshot) -> str:
        from promptlint.inventory_report.build import build_report
        from promptlint.output.report.page import report_page

        # Opened as the command line opens it, so that each project below is judged by its own config.
        project = Project.open(snapshot.targets, file_types=LANGUAGES, buffers=snapshot.buffers)
        return report_page(build_report(lint(project)))

    def rule_page(self, name: str) -> str:
        rules = load_rules()
        if name not in rules:
            raise PromptlintError(f"unknown rule `{name}`")
        return rule_page(rules[name])

    def rest(self) -> None:
        self._cache.save_if_due()

    def close(self) -> None:
        self._cache.save()

    def _findings(self, steady: Steady, as_typed: Iterable[Finding], readable: Collection[str]) -> dict[str, Findings]:
        """`as_typed` has the findings of the buffers that do not parse."""
        result, staleness, mended = steady
        found = {}
        for path, text in result.project.buffers.items():
            findings = [
                replace(finding, message=f"(stale) {finding.message}") if staleness.of_finding(finding) else finding
                for finding in _placed_in(path, result.findings)
            ]
            errors = _placed_in(path, as_typed) if path in mended else []
            unreadable = [finding for finding in errors if finding.rule == "unreadable-file"]
            removable = [
                (finding.rule, span) for finding in result.findings for span in faded(finding, result.project, path)
            ]
            rules = {finding.rule for finding in (*findings, *unreadable)} | {rule for rule, _ in removable}
            pages = {rule: page for rule in rules if (page := self._page_of(result.rules.installed[rule]))}
            found[path] = Findings(
                text=text,
                is_readable=path in readable,
                findings=[_for_server(finding, result) for finding in findings],
                removable=removable,
                unreadable=unreadable,
                rule_pages=pages,
            )
        return found

    def _lint(self, snapshot: Snapshot) -> Checked:
        """Remembers two results: that of the buffers as they are, and that of their mended versions."""
        checked = next((checked for known, checked in self._latest if known == snapshot), None)
        if checked is None:
            project = self._project(snapshot)
            uses, rules = RecordedUses(project), self._rules(snapshot)
            result = judge(weigh_project(project, uses=uses), uses, rules, WITHOUT_FIXES)
            near = findings_in(focus_on(result.inventory, snapshot.buffers), snapshot.buffers, result.findings)
            checked = Checked(with_fixes(result, filterfalse(fixes_can_wait, near), uses), uses)
        self._latest = [*[entry for entry in self._latest if entry[1] is not checked][-1:], (snapshot, checked)]
        return checked

    def _rules(self, snapshot: Snapshot) -> RuleSet:
        return RuleSet(load_rules(), snapshot.config, WITHOUT_FIXES)

    def _project(self, snapshot: Snapshot) -> Project:
        # Opening a file says nothing about what it is, so lone files count as walked, not as named.
        kind = SharedProject if self._is_shared else Project
        project = kind(snapshot.config, LANGUAGES, snapshot.targets, self._cache, as_walked=True)
        if isinstance(project, SharedProject):
            project.is_limited = self._is_limited
        return project.with_buffers(snapshot.buffers)

    def _steady(self, snapshot: Snapshot) -> Steady:
        if self._latest_steady and self._latest_steady[0] == snapshot:
            return self._latest_steady[1]
        # A large project has no room for a result that is of no more use.
        self._latest_steady = None
        self._latest = [entry for entry in self._latest if entry[0] == snapshot or self._mendings]
        exact = self._lint(snapshot).result
        broken = {path: text for path, text in snapshot.buffers.items() if self._is_broken(path, exact)}
        known = self._mendings
        self._mendings = {
            key: known[key] if key in known else self._mended(*key, self._last_readable.get(key[0]))
            for key in broken.items()
        }
        mended = {path: version for (path, _), version in self._mendings.items() if version}
        readable = {path: text for path, text in snapshot.buffers.items() if path not in broken}
        readable |= {path: version.text for path, version in mended.items()}
        self._last_readable = readable
        result = self._lint(replace(snapshot, buffers=snapshot.buffers | readable)).result
        self._latest_steady = snapshot, Steady.of(result, mended)
        return self._latest_steady[1]

    def _mended(self, path: str, typed: str, readable: str | None) -> Mended | None:
        def find_error(text: str) -> int | None:
            error = self._error_in(path, text)
            return error.line - 1 if error else None

        return mend(as_read(typed), None if readable is None else as_read(readable), find_error)

    def _error_in(self, path: str, text: str) -> UnreadableError | None:
        try:
            LANGUAGES.read_as(path).check_syntax(Source(path, as_read(text)), self._cache)
        except UnreadableError as error:
            return error
        return None

    def _is_broken(self, path: str, result: Result) -> bool:
        inventory = result.inventory
        if any(file.span.path == path for file in inventory.unreadable):
            return True
        language = LANGUAGES.read_as(path)
        is_unchanged = self._last_readable.get(path) == result.project.buffers[path]
        if is_unchanged or not language.is_code or any(tool.span.path == path for tool in inventory.tools):
            return False
        # Discovery reports no syntax errors in a file where it finds nothing, which may be the error's doing.
        return self._error_in(path, result.project.buffers[path]) is not None

    def _page_of(self, rule: Rule) -> str | None:
        """Written from the installed rule, so that the link works offline and for a third party's rule."""
        if not os.path.isfile(self._rule_pages.get(rule.name, "")):
            path = cache_folder("rules", f"{rule.name}.md")
            if path is None:
                return None
            with suppress(OSError):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "w", encoding="utf-8") as stream:
                    print(rule_page(rule), file=stream)
                self._rule_pages[rule.name] = path
        return self._rule_pages.get(rule.name)


def _annotations(steady: Steady, snapshot: Snapshot) -> dict[str, Annotations]:
    result, staleness, mended = steady
    shifts = {path: Shift(version.text, snapshot.buffers[path], path) for path, version in mended.items()}

    def as_typed(span: Span) -> Span:
        return shifts[span.path](span) if span.path in shifts else span

    return {path: annotations_of(result, path, staleness, as_typed) for path in snapshot.buffers}


def _lacks_plan(finding: Finding) -> bool:
    return bool(finding.changes) and not finding.fixes


def _placed_in(path: str, findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.span.path == path]


def _for_server(finding: Finding, result: Result) -> Finding:
    """Without the whole tools and requests that its fixes hold, which the server has no use for."""
    fixes = tuple(replace(fix, edits=(), actions=()) for fix in finding.fixes)
    return replace(finding, span=underlined_in(finding, result.project), changes=(), fixes=fixes)
