"""The plan on the page: what to change, where, why, what it saves, and its diff."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from promptlint.errors import PromptlintError
from promptlint.inventory_report.entries import Report
from promptlint.inventory_report.preview import planned, verifiable_steps, verified
from promptlint.inventory_report.savings import FixRun, PlanStep, Saving
from promptlint.lint.engine import Result
from promptlint.model import Edit
from promptlint.output.escape import for_html
from promptlint.output.html_table import html_place
from promptlint.output.page import PageSection, html_message
from promptlint.output.patch import diff_lines
from promptlint.output.plan import fix_command
from promptlint.output.report.plan import PLAN_NOTE, PLAN_TITLE, SHOWN_STEPS, what_it_saves, what_to_change
from promptlint.output.table import place_cell
from promptlint.project.project import Project
from promptlint.text.wording import dollars, plural, shorten

MOST_DIFFS = 10
DIFF_LINES = 1000
DIFF_WIDTH = 2000
# A diff of the first step is open from the start, if it is this short.
OPEN_DIFF_LINES = 40
LINE_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


class _Preview(Struct, frozen=True):
    diff: str = ""
    """As HTML."""
    refusal: str = ""
    """Why the command would change nothing."""


NO_PREVIEW = _Preview('<p class="note">Put <code>--diff</code> for <code>--fix</code> to see its diff.</p>')


def plan_section(report: Report) -> PageSection | None:
    if not report.plan:
        was_found = report.requests or report.prompts or report.tools or report.context
        return PageSection(PLAN_TITLE, "", "No errors, and no finding that would save money.") if was_found else None
    runs = list(dict.fromkeys(run for step in report.plan if (run := step.fix_run)))[:MOST_DIFFS]
    checked = runs[: verifiable_steps(report.result)]
    previews = {run: _preview(report.result, run, run == report.plan[0].fix_run, run in checked) for run in runs}
    steps = [_step(number, step, previews) for number, step in enumerate(report.plan, 1)]
    content = f'<ol class="plan">{"".join(steps[:SHOWN_STEPS])}</ol>'
    if rest := steps[SHOWN_STEPS:]:
        more = plural(len(rest), "more change")
        content += f'<details><summary>{more}</summary><ol class="plan">{"".join(rest)}</ol></details>'
    return PageSection(PLAN_TITLE, content, PLAN_NOTE, count=len(steps))


def _step(number: int, step: PlanStep, previews: dict[FixRun, _Preview]) -> str:
    first, *others = step.savings
    finding = first.finding
    lines = [
        f"<h3>{number}. {html_message(what_to_change(step))}</h3>",
        f"<p>{html_message(finding.message)}</p>",
        *(f'<p class="note">{html_message(note)}</p>' for note in finding.notes),
        f'<p class="note">{html_place(place_cell(finding.span))} <span class="tag">{for_html(finding.rule)}</span></p>',
    ]
    if others:
        listed = "".join(map(_further_saving, others))
        lines.append(f"<details><summary>{len(others):,} more like it</summary><ul>{listed}</ul></details>")
    return (
        f'<li><div class="gain">{_gain(step)}</div><div class="step">{"".join(lines)}{_fix(step, previews)}</div></li>'
    )


def _gain(step: PlanStep) -> str:
    figure, _, rest = what_it_saves(step).partition(" ")
    saving = f'<b>{for_html(figure)}</b><span class="note">{html_message(rest)}</span>' if figure else ""
    return f'<b class="error">Error</b>{saving}' if step.is_error else saving


def _further_saving(saving: Saving) -> str:
    finding = saving.finding
    amounts = [dollars(saving.usd)] if saving.usd else []
    amounts += [plural(finding.saving, "token")] if finding.saving else []
    saves = f" Saves {', '.join(amounts)}." if amounts else ""
    place = html_place(place_cell(finding.span))
    return f'<li>{html_message(finding.message)} <span class="note">{place}{saves}</span></li>'


def _fix(step: PlanStep, previews: dict[FixRun, _Preview]) -> str:
    run, command = step.fix_run, fix_command(step)
    if run is None or command is None:
        withheld = step.savings[0].finding.withheld
        return _by_hand(withheld[0].reason if withheld else "")
    shown = previews.get(run, NO_PREVIEW)
    if shown.refusal:
        return _by_hand(shown.refusal)
    kind = "Fix to review" if run.unsafe else "Fix that keeps the words" if run.keep_words else "Safe fix"
    return f'<p><span class="note">{kind}:</span> <code class="command">{for_html(command)}</code></p>{shown.diff}'


def _by_hand(reason: str) -> str:
    withheld = f" The fix is withheld: {html_message(reason)}." if reason else ""
    return f'<p class="note">To do by hand.{withheld}</p>'


def _preview(result: Result, run: FixRun, is_first: bool, is_verified: bool) -> _Preview:
    try:
        outcome = verified(result, run) if is_verified else None
        by_file = outcome.edits if outcome else planned(result, run)
        lines = [line for path, edits in by_file.items() for line in _file_diff(result.project, path, edits)]
    except PromptlintError as error:
        return _Preview(refusal=str(error))
    if not lines:
        if outcome is None:
            return NO_PREVIEW
        reasons = (left.withheld.reason for left in outcome.withheld if left.finding.rule == run.rule)
        return _Preview(refusal=next(reasons, "it could not be verified"))
    shown = "".join(lines[:DIFF_LINES])
    rest = ""
    if len(lines) > DIFF_LINES:
        rest = f'<p class="note">The first {DIFF_LINES:,} of {len(lines):,} lines. <code>--diff</code> shows all.</p>'
    if outcome is None:
        rest += '<p class="note">Not yet verified. <code>--diff</code> verifies it, and may withhold or add edits.</p>'
    is_open = " open" if is_first and len(lines) <= OPEN_DIFF_LINES else ""
    summary = f"Diff of {plural(len(by_file), 'file')}"
    return _Preview(f'<details{is_open}><summary>{summary}</summary><pre class="diff">{shown}</pre>{rest}</details>')


def _file_diff(project: Project, path: str, edits: list[Edit]) -> Iterator[str]:
    """The file's name stands for the two lines of its header."""
    first = place_cell(project.source(path).span_at(*[min((edit.span.line for edit in edits), default=1), 1] * 2))
    yield f'<span class="hunk">{html_place(first, first.path)}</span>'
    for line in islice(diff_lines(project, {path: edits}), 2, None):
        text = shorten(line.removesuffix("\r"), DIFF_WIDTH)
        yield f'<span class="{LINE_CLASSES.get(line[0], "context")}">{for_html(text)}</span>'
