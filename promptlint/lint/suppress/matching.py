"""Decides which findings the suppression comments silence, and which comments silence nothing."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.lint.selection import RuleSet
from promptlint.lint.suppress.suppression import ANY_RULE, Suppression
from promptlint.model import Finding, Span
from promptlint.project.cache import digest
from promptlint.project.config import nearest
from promptlint.project.project import Project
from promptlint.rule import IdleSuppression

# Comments are looked up by page, since a catalog can have thousands of both comments and findings.
PAGE_LINES = 64


class Suppressions:
    def __init__(self, project: Project, paths: Iterable[str]) -> None:
        self._by_path = {path: _read(project, path) for path in paths}
        self._used: set[tuple[Span, str]] = set()
        self._by_page: dict[tuple[str, int], list[Suppression]] = {}
        for path, suppressions in self._by_path.items():
            for suppression in suppressions:
                for page in _pages(suppression.first_line, suppression.last_line):
                    self._by_page.setdefault((path, page), []).append(suppression)

    def unsilenced(self, findings: Iterable[Finding]) -> list[Finding]:
        """Those that no comment covers, or that have outgrown the size which their comment accepted."""
        kept = []
        for finding in findings:
            comments = self._use(finding)
            if not comments:
                kept.append(finding)
            elif all(comment.is_outgrown(finding) for comment in comments):
                accepted = max(comment.sizes[finding.rule] for comment in comments)
                note = f"it has grown from the {accepted:,} tokens that its suppression comment accepted"
                kept.append(replace(finding, notes=(*finding.notes, note)))
        return kept

    def _use(self, finding: Finding) -> list[Suppression]:
        """The comments for a finding, at its place or at its owner's. Each counts as used."""
        comments = []
        for place in (*finding.places, *finding.scope.suppressed_at):
            for suppression in self._covering(place):
                if finding.rule in suppression.rules:
                    self._used.add((suppression.span, finding.rule))
                    comments.append(suppression)
                # A comment that names no rule must not silence the finding that it is unused.
                elif ANY_RULE in suppression.rules and place in finding.places and place != suppression.span:
                    self._used.add((suppression.span, ANY_RULE))
                    comments.append(suppression)
        return comments

    def _covering(self, place: Span) -> Iterator[Suppression]:
        if self._by_path.get(place.path):
            for page in _pages(place.line, max(place.line, place.end_line)):
                on_page = self._by_page.get((place.path, page), ())
                yield from (suppression for suppression in on_page if suppression.covers(place))

    def idle(self, rules: RuleSet) -> tuple[IdleSuppression, ...]:
        """The comments that are malformed, name an unknown rule, or suppress nothing."""
        return tuple(
            IdleSuppression(suppression.span, "; ".join(faults))
            for suppressions in self._by_path.values()
            for suppression in suppressions
            if (faults := self._faults(suppression, rules))
        )

    def _faults(self, suppression: Suppression, rules: RuleSet) -> list[str]:
        if not suppression.rules:
            return ["malformed comment; write `promptlint: ignore[rule] reason`"]
        faults = []
        for name in suppression.rules:
            if (suppression.span, name) in self._used:
                continue
            if name == ANY_RULE:
                # A rule that was left out of this run may be the one that needs it.
                if rules.configured <= rules.active.keys():
                    faults.append("there is nothing here to suppress")
            elif name not in rules.installed:
                faults.append(f"unknown rule `{name}`{nearest(name, list(rules.installed))}")
            elif name in rules.active and not rules.active[name].runs_last:
                faults.append(f"`{name}` finds nothing here to suppress")
        return faults


def _pages(first_line: int, last_line: int) -> range:
    return range(first_line // PAGE_LINES, last_line // PAGE_LINES + 1)


def _read(project: Project, path: str) -> list[Suppression]:
    try:
        source = project.source(path)
    except UnreadableError:
        return []
    table = project.cache.table("suppressions", list[Suppression])
    key = digest(path, source.text)
    if (suppressions := table.get(key)) is None:
        from promptlint.lint.suppress.comments import suppressions_in

        suppressions = table.put(key, suppressions_in(source))
    return suppressions
