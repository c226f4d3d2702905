"""What can be done about the findings at a place, and the proved edits that do it. It runs in a worker process."""

from collections.abc import Iterator

from promptlint.errors import PromptlintError
from promptlint.fix.plan import IN_SHARED_VALUES
from promptlint.fix.verify import by_file, verify
from promptlint.lint.add_ignores import ignore_edits, takes_comments
from promptlint.lint.apply_fixes import fix_all, settled
from promptlint.lint.engine import Result
from promptlint.model import Edit, Finding, Fix, Span, Withheld
from promptlint.output.escape import for_terminal
from promptlint.text.wording import dollars, plural, shorten
from promptlint_lsp.marks import faded, underlined_in
from promptlint_lsp.messages import PendingAction, Rewrite
from promptlint_lsp.positions import share_lines

MAX_TITLE = 80


def findings_at(result: Result, place: Span) -> list[Finding]:
    """By lines, as the cursor is seldom right on the few characters that are underlined."""
    path, project = place.path, result.project
    return [
        finding
        for finding in result.findings
        if any(share_lines(span, place) for span in (underlined_in(finding, project), *faded(finding, project, path)))
    ]


def actions_at(result: Result, place: Span) -> Iterator[tuple[PendingAction, Finding]]:
    """The fixes that save most first, then those that are withheld, then suppressions."""
    path, findings = place.path, findings_at(result, place)
    findings.sort(key=lambda finding: (-(finding.saving_usd or 0), -finding.saving))
    for finding in findings:
        for fix in finding.fixes:
            offer = PendingAction(
                kind="fix",
                title=_title(fix, _saving(fix, finding)),
                path=path,
                preferred=fix.safe,
                finding=_key(finding),
                fix=fix.title,
            )
            yield offer, finding
    for finding in findings:
        if finding.withheld and not finding.fixes:
            withheld = finding.withheld[0]
            refusal = for_terminal(withheld.reason)
            yield PendingAction(kind="fix", title=_title(withheld, ""), path=path, refusal=refusal), finding
    if findings and takes_comments(result.project, path):
        for finding in findings:
            is_written_here = any(written.path == path for written in finding.places)
            is_about_code = finding.rule != "unreadable-file" and not result.rules.installed[finding.rule].runs_last
            if is_written_here and is_about_code:
                yield (
                    PendingAction(
                        kind="suppress", title=f"Suppress {finding.rule} here", path=path, finding=_key(finding)
                    ),
                    finding,
                )


def rewrites_for(result: Result, pending: PendingAction) -> list[Rewrite]:
    """Raises `PromptlintError` if the edits would not do exactly what was offered."""
    return [Rewrite(path, result.project.source(path).text, edits) for path, edits in _edits(result, pending).items()]


def _edits(result: Result, pending: PendingAction) -> dict[str, list[Edit]]:
    if pending.kind == "fix-all":
        # Saving one file must not leave changes in others.
        return fix_all(result, only_in=pending.path).edits
    result = settled(result, lambda finding, fix: (_key(finding), fix.title) == (pending.finding, pending.fix))
    findings = [finding for finding in result.findings if _key(finding) == pending.finding]
    if findings and pending.kind == "suppress":
        return {pending.path: ignore_edits(result, findings[0], pending.path)}
    offered = [fix for finding in findings for fix in finding.fixes]
    # Settling may have shown that the values are shared, which adds to the title.
    fixes = [fix for fix in offered if fix.title == pending.fix]
    fixes = fixes or [
        fix for fix in offered if fix.title == f"{pending.fix}{IN_SHARED_VALUES}" and not pending.preferred
    ]
    if not fixes:
        reasons = (withheld.reason for finding in findings for withheld in finding.withheld)
        raise PromptlintError(next(reasons, "the finding has changed since this was offered"))
    if rejected := verify(result.project, result.inventory, fixes[:1]).rejected:
        [(_, reason)] = rejected
        raise PromptlintError(reason)
    return by_file(fixes[:1])


def _title(fix: Fix | Withheld, saving: str) -> str:
    """A menu cuts a long title short, so what decides comes first: `Unsafe, −10 tokens: trim the description`."""
    risk = "" if fix.safe else "Unsafe, same words" if fix.keeps_words else "Unsafe"
    lead, title = ", ".join(filter(None, (risk, saving))), for_terminal(fix.title)
    return shorten(f"{lead}: {title[0].lower()}{title[1:]}" if lead else title, MAX_TITLE)


def _saving(fix: Fix, finding: Finding) -> str:
    """A fix to the cache saves money and no tokens."""
    if fix.saving > 0:
        return f"−{plural(fix.saving, 'token')}"
    usd = finding.saving_usd or 0
    return f"−{dollars(usd)}/1k requests" if usd > 0 else ""


def _key(finding: Finding) -> tuple[str, Span, str]:
    return finding.rule, finding.span, finding.subject
