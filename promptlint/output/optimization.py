"""What `optimize` is about to do, and what it found."""

from collections.abc import Iterator

from msgspec import Struct

from promptlint.cost.scale import Scale
from promptlint.model import Cost, Count, Json, Prompt
from promptlint.model.fix import HOLE
from promptlint.optimize.client import Client
from promptlint.optimize.estimate import Estimate
from promptlint.optimize.parts import PromptPart, listed
from promptlint.optimize.search import Search
from promptlint.output.escape import display_path, for_terminal, to_json
from promptlint.output.money import cost_json, describe_cost
from promptlint.output.patch import colored, text_diff
from promptlint.output.style import Style
from promptlint.output.table import (
    Row,
    Table,
    aligned,
    tokens_cell,
)
from promptlint.text.wording import dollars, plural

FEW_TASKS = 10


class Ending(Struct, frozen=True, kw_only=True):
    stopped: str = ""
    """Why the run ended early."""
    refusal: str = ""
    """Why its result cannot be written."""
    code: int = 0
    diff: list[str] = []
    written: list[str] = []


def render_result(
    search: Search, estimate: Estimate, ending: Ending, scale: Scale, output_format: str, style: Style, *, dry_run: bool
) -> str:
    if output_format == "json":
        return to_json(result_json(search, estimate, ending, scale))
    if dry_run:
        return "\n".join([*section_lines(search, style), "Nothing was sent."])
    return "\n".join(result_lines(search, ending, scale, style))


def problem_lines(ending: Ending) -> Iterator[str]:
    if ending.stopped:
        yield f"promptlint: stopped: {for_terminal(ending.stopped)}"
    if ending.refusal:
        yield f"promptlint: {for_terminal(ending.refusal)}; make the change by hand"


def plan_lines(search: Search, estimate: Estimate) -> Iterator[str]:
    subject = search.subject
    item = subject.item
    name = f"`{item.name}`" if isinstance(item, Prompt) else f"The description of `{item.name}`"
    composed = (
        ", with the other parts that it is composed of" if isinstance(item, Prompt) and item.whole is not None else ""
    )
    yield for_terminal(
        f"{name} ({display_path(item.span.path)}:{item.span.where}{composed}) is "
        f"{subject.count(subject.original)} tokens on {subject.target.label}."
    )
    yield from subject.notes
    what = f"{plural(estimate.changes, 'cut')} on {plural(len(search.tasks), 'task')}"
    yield from estimate_lines(what, estimate, search.runner.client)


def estimate_lines(what: str, estimate: Estimate, client: Client) -> Iterator[str]:
    cap, max_calls = client.budget.cap, client.budget.max_calls
    cost = "" if cap is None else f" and about {dollars(estimate.dollars)}"
    caps = [*([] if cap is None else [dollars(cap)]), *([] if max_calls is None else [plural(max_calls, "call")])]
    yield f"Trying {what} takes up to {plural(estimate.calls, 'call')}{cost}. The cap is {' or '.join(caps)}."
    yield for_terminal(f"The calls go to {client.endpoint.name}{', at no known price' if cap is None else ''}.")
    if cap is not None and estimate.dollars > cap:
        yield "The cap may stop the run early; see --max-cost."
    elif max_calls is not None and estimate.calls > max_calls:
        yield "The cap may stop the run early; see --max-calls."


def spending_lines(client: Client, ending: Ending) -> Iterator[str]:
    reused = f"; {client.reused:,} more came from the cache" if client.reused else ""
    spent = "Made" if client.budget.cap is None else f"Spent {dollars(client.budget.spent)} on"
    yield f"{spent} {plural(client.calls, 'call')}{reused}."
    if ending.stopped and client.saves_replies and client.calls + client.reused:
        yield "The replies are saved, so running it again goes on from here."


def run_json(estimate: Estimate, client: Client, ending: Ending) -> dict[str, Json]:
    """Money is null if the model has no price."""
    has_price = client.budget.cap is not None
    spent = round(client.budget.spent, 6) if has_price else None
    return {
        "estimate": {"calls": estimate.calls, "usd": round(estimate.dollars, 6) if has_price else None},
        "spent": {"calls": client.calls, "from_cache": client.reused, "usd": spent},
        "stopped": ending.stopped or None,
        "refusal": ending.refusal or None,
        "diff": "".join(line + "\n" for line in ending.diff),
        "written": [display_path(path) for path in ending.written],
    }


def section_lines(search: Search, style: Style) -> Iterator[str]:
    if not search.parts:
        return
    parts = list(listed(search.parts))
    rows: list[Row] = [
        {
            "Section": "  " * depth + _title(part),
            "Tokens": tokens_cell(_count(part, search)),
            "Verdict": "not needed" if part.verdict == "removed" else part.verdict,
            "Why": ": ".join(filter(None, (part.task, part.reason))),
        }
        for part, depth in parts
    ]
    header, *lines = aligned(Table(rows))
    yield style(header, "bold")
    for (part, _), line in zip(parts, lines, strict=True):
        yield style(line, "green") if part.verdict == "removed" else line
    yield ""


def result_lines(search: Search, ending: Ending, scale: Scale, style: Style) -> Iterator[str]:
    subject, client, steady = search.subject, search.runner.client, len(search.runner.tasks)
    yield from section_lines(search, style)
    for failure in search.unsteady:
        yield for_terminal(f"Left out {failure.task}, which the original does not hold to: {failure.reason}")
    if search.rewrite_verdict:
        yield for_terminal(f"The rewrite was {search.rewrite_verdict}.")
    if search.best != subject.original:
        diff = ending.diff or text_diff(subject.shown(subject.original), subject.shown(search.best))
        yield from colored(diff, style)
        before, after = subject.count(subject.original), subject.count(search.best)
        cost = _saved(search, scale)
        saving = f", which saves {describe_cost(cost)}" if cost else ""
        yield ""
        yield style(for_terminal(f"{before} → {after} tokens{saving}."), "bold")
        yield f"It passed {plural(steady, 'task')} twice. What no task depends on looks unneeded, so read the diff."
        if steady < FEW_TASKS:
            yield "That is few tasks: aim for 20 or so, with one for each rule that matters."
        if ending.written:
            yield for_terminal(f"Wrote {', '.join(map(display_path, ending.written))}.")
        elif not (ending.stopped or ending.refusal):
            yield "Run it again with --apply to write it."
    elif not ending.stopped:
        yield "No shorter version holds to these tasks."
    yield from spending_lines(client, ending)


def result_json(search: Search, estimate: Estimate, ending: Ending, scale: Scale) -> Json:
    subject, client = search.subject, search.runner.client
    return {
        "version": 1,
        "name": subject.item.name,
        "path": display_path(subject.item.span.path),
        **subject.item.span.line_json(),
        "model": subject.target.model,
        "before": subject.count(subject.original).as_json(),
        "after": subject.count(search.best).as_json(),
        "saved": cost_json(_saved(search, scale)),
        "text": subject.shown(search.best),
        "sections": [
            {
                "title": _title(part),
                "depth": depth,
                **_count(part, search).as_json(),
                "verdict": part.verdict,
                "task": part.task or None,
                "reason": part.reason or None,
            }
            for part, depth in listed(search.parts)
        ],
        "left_out": [{"task": failure.task, "reason": failure.reason} for failure in search.unsteady],
        "rewrite": search.rewrite_verdict,
        **run_json(estimate, client, ending),
    }


def _title(part: PromptPart) -> str:
    return part.title.replace(HOLE, "{…}")


def _count(part: PromptPart, search: Search) -> Count:
    return search.subject.count(search.subject.original[part.start : part.end])


def _saved(search: Search, scale: Scale) -> Cost | None:
    subject = search.subject
    return scale.cost(subject.count(subject.original).tokens - subject.count(search.best).tokens, subject.item)
