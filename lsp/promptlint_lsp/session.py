"""One project's engine, kept warm between edits. It runs in a worker process."""

import os
from contextlib import suppress

from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.registry import LANGUAGES
from promptlint.lint.engine import Result, lint
from promptlint.model import Finding, Span
from promptlint.output.rule_docs import rule_page
from promptlint.project.cache import cache_folder
from promptlint.project.project import Project
from promptlint.rule import Rule
from promptlint_lsp.annotations import annotations_of
from promptlint_lsp.forgetful_cache import ForgetfulCache
from promptlint_lsp.messages import Annotations, Findings, PendingAction, Rewrite, Snapshot


class Session:
    def __init__(self, root: str) -> None:
        self._cache = ForgetfulCache(root)
        self._last_readable: dict[str, str | None] = {}
        self._latest: list[tuple[Snapshot, Result]] = []
        self._rule_pages: dict[str, str] = {}

    def findings(self, snapshot: Snapshot) -> dict[str, Findings]:
        """For each open file."""
        exact = self._lint(snapshot)
        steady = self._steady(snapshot)
        found = {}
        for path, text in steady.project.buffers.items():
            findings = _placed_in(path, steady)
            is_broken = text != snapshot.buffers[path]
            unreadable = [
                finding for finding in _placed_in(path, exact) if is_broken and finding.rule == "unreadable-file"
            ]
            removable = [
                (finding.rule, span) for finding in steady.findings for span in finding.removable if span.path == path
            ]
            rules = {finding.rule for finding in (*findings, *unreadable)} | {rule for rule, _ in removable}
            pages = {rule: page for rule in rules if (page := self._page_of(exact.rules.installed[rule]))}
            found[path] = Findings(
                text=text, findings=findings, removable=removable, unreadable=unreadable, rule_pages=pages
            )
        return found

    def annotations(self, snapshot: Snapshot) -> dict[str, Annotations]:
        result = self._steady(snapshot)
        return {path: annotations_of(result, path) for path in snapshot.buffers}

    def pending_actions(self, snapshot: Snapshot, place: Span) -> list[tuple[PendingAction, Finding]]:
        from promptlint_lsp.fixes import actions_at

        return [(pending, _bare(finding)) for pending, finding in actions_at(self._lint(snapshot), place)]

    def rewrites(self, snapshot: Snapshot, pending: PendingAction) -> list[Rewrite]:
        from promptlint_lsp.fixes import rewrites_for

        return rewrites_for(self._lint(snapshot), pending)

    def report(self, snapshot: Snapshot) -> str:
        from promptlint.inventory_report.build import build_report
        from promptlint.output.report.page import report_page

        return report_page(build_report(self._lint(snapshot)))

    def rest(self) -> None:
        self._cache.save_if_due()

    def _lint(self, snapshot: Snapshot) -> Result:
        """Remembers two results: that of the buffers as they are, and that of their last readable versions."""
        result = next((result for known, result in self._latest if known == snapshot), None)
        if result is None:
            # Opening a file says nothing about what it is, so lone files count as walked, not as named.
            project = Project(snapshot.config, LANGUAGES, snapshot.targets, self._cache, as_walked=True)
            result = lint(project.with_buffers(snapshot.buffers))
        self._latest = [*[entry for entry in self._latest if entry[1] is not result][-1:], (snapshot, result)]
        return result

    def _steady(self, snapshot: Snapshot) -> Result:
        """The result with each half-typed file as it last made sense, so that no figure flickers in any file."""
        exact = self._lint(snapshot)
        self._last_readable = {
            path: self._last_readable.get(path) if self._is_broken(path, exact) else text
            for path, text in snapshot.buffers.items()
        }
        readable = {path: text for path, text in self._last_readable.items() if text is not None}
        return self._lint(replace(snapshot, buffers=snapshot.buffers | readable))

    def _is_broken(self, path: str, result: Result) -> bool:
        inventory = result.inventory
        if any(file.span.path == path for file in inventory.unreadable):
            return True
        language = LANGUAGES.read_as(path)
        is_unchanged = self._last_readable.get(path) == result.project.buffers[path]
        if is_unchanged or not language.is_code or any(tool.span.path == path for tool in inventory.tools):
            return False
        # Discovery reports no syntax errors in a file where it finds nothing, which may be the error's doing.
        try:
            language.check_syntax(result.project.source(path), result.project.cache)
        except UnreadableError:
            return True
        return False

    def _page_of(self, rule: Rule) -> str | None:
        """Written from the installed rule, so that the link works offline and for a third party's rule."""
        if rule.name not in self._rule_pages:
            path = cache_folder("rules", f"{rule.name}.md")
            if path is None:
                return None
            with suppress(OSError):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "w", encoding="utf-8") as stream:
                    print(rule_page(rule), file=stream)
                self._rule_pages[rule.name] = path
        return self._rule_pages.get(rule.name)


def _placed_in(path: str, result: Result) -> list[Finding]:
    return [_bare(finding) for finding in result.findings if finding.span.path == path]


def _bare(finding: Finding) -> Finding:
    """Without the whole tools and requests that its fixes hold, which the server has no use for."""
    return replace(finding, changes=(), fixes=())
