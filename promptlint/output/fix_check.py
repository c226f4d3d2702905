"""What `optimize --unsafe-fixes` is about to do, and what it found."""

from collections.abc import Iterator

from promptlint.model import Json
from promptlint.optimize.client import Client
from promptlint.optimize.estimate import Estimate
from promptlint.optimize.fix_check import FixCheck
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.optimization import Ending, estimate_lines, run_json, spending_lines
from promptlint.output.patch import colored
from promptlint.output.style import Style
from promptlint.output.table import Row, Table, aligned
from promptlint.text.wording import plural


def plan_lines(check: FixCheck, estimate: Estimate, client: Client, notes: list[str]) -> Iterator[str]:
    request, number = check.subject.original, len(check.pending)
    fixes = f"{number:,} unsafe {'fix' if number == 1 else 'fixes'}"
    model = check.result.scale.target(request).label
    yield for_terminal(
        f"`{request.name}` ({display_path(request.span.path)}:{request.span.where}) has {fixes} on {model}."
    )
    yield from notes
    yield from estimate_lines(f"{fixes} on {plural(len(check.tasks), 'task')}", estimate, client)


def check_lines(check: FixCheck, client: Client, ending: Ending, style: Style, *, dry_run: bool) -> Iterator[str]:
    if not check.pending:
        yield "No unsafe fix is pending for this request."
        return
    rows: list[Row] = [
        {
            "About": fix.key[2],
            "Fix": fix.title,
            "Rule": fix.key[0],
            "Verdict": fix.verdict,
            "Why": ": ".join(filter(None, (fix.task, fix.reason))),
        }
        for fix in check.pending
    ]
    header, *lines = aligned(Table(rows))
    yield style(header, "bold")
    for fix, line in zip(check.pending, lines, strict=True):
        yield style(line, "green") if fix.verdict == "held" else line
    yield ""
    if dry_run:
        yield "Nothing was sent."
        return
    for failure in check.unsteady:
        yield for_terminal(f"Left out {failure.task}, which the original does not hold to: {failure.reason}")
    if check.outcome:
        yield from (*colored(ending.diff, style), "")
        held = sum(fix.verdict == "held" for fix in check.pending)
        yield style(f"{held:,} of {len(check.pending):,} passed {plural(check.steady, 'task')} twice.", "bold")
        if ending.written:
            yield for_terminal(f"Wrote {', '.join(map(display_path, ending.written))}.")
        elif not ending.refusal:
            yield "Run it again with --apply to write what passed."
    elif not ending.stopped:
        yield "No unsafe fix was shown to hold to these tasks."
    yield from spending_lines(client, ending)


def check_json(check: FixCheck, estimate: Estimate, client: Client, ending: Ending) -> Json:
    request = check.subject.original
    fixes = [
        {
            "rule": fix.key[0],
            "subject": fix.key[2],
            "title": fix.title,
            "verdict": fix.verdict,
            "task": fix.task or None,
            "reason": fix.reason or None,
        }
        for fix in check.pending
    ]
    return {
        "version": 1,
        "name": request.name,
        "path": display_path(request.span.path),
        **request.span.line_json(),
        "model": check.result.scale.target(request).model,
        "fixes": fixes,
        "left_out": [{"task": failure.task, "reason": failure.reason} for failure in check.unsteady],
        **run_json(estimate, client, ending),
    }
