"""The differences from a revision, for the terminal, as JSON and as Markdown for a pull request."""

from collections.abc import Iterator
from typing import get_args

from promptlint.inventory_report.revision_diff import RevisionDiff
from promptlint.model import Count, Json
from promptlint.model.difference import Difference, Kind, Weighed
from promptlint.output.escape import display_path, for_markdown, for_terminal
from promptlint.output.money import RATE_WORDS, cost_json, model_of
from promptlint.output.style import Style
from promptlint.output.table import (
    COMPACT,
    Number,
    Row,
    Table,
    aligned,
    markdown_rows,
)
from promptlint.text.wording import dollars, plural, shorten

# A comment on GitHub holds 65,536 characters.
MARKDOWN_ROWS = 100
NAME_WIDTH = 48
RATES_NAMED = 3


def signed(growth: Count) -> str:
    sign = "+" if growth.tokens > 0 else "−" if growth.tokens else ""
    return f"{sign}{'~' if growth.estimated else ''}{abs(growth.tokens):,}"


def origin(difference: Difference) -> str:
    """What it was called, where it was and what it ran on, as far as those have changed."""
    before, after = difference.before, difference.after
    if not (before and after):
        return ""
    was = [
        f"was {before.name}" if before.name != after.name else "",
        f"from {display_path(before.span.path)}" if before.span.path != after.span.path else "",
        f"was on {before.model}" if before.model != after.model and not difference.repricing else "",
    ]
    return ", ".join(filter(None, was))


def terminal_lines(diff: RevisionDiff, style: Style) -> Iterator[str]:
    if changes := diff.changes:
        header, *lines = aligned(_table(changes))
        yield style(header, "bold")
        for change, line in zip(changes, lines, strict=True):
            rise = change.repricing.after - change.repricing.before if change.repricing else change.growth.tokens
            yield style(line, "red" if rise > 0 else "green") if rise else line
        yield ""
    yield from map(for_terminal, [*_summary(diff), *_notes(diff)])


def markdown_lines(diff: RevisionDiff) -> Iterator[str]:
    verdict, *totals = _summary(diff)
    yield f"### promptlint: {for_markdown(verdict.rstrip('.:'))}"
    if changes := diff.changes:
        yield ""
        yield from (f"- {for_markdown(total.strip())}" for total in totals)
        largest = {
            id(change) for change in sorted(changes, key=lambda change: -abs(change.growth.tokens))[:MARKDOWN_ROWS]
        }
        yield ""
        yield from markdown_rows(_table([change for change in changes if id(change) in largest]), COMPACT)
        if len(changes) > MARKDOWN_ROWS:
            yield f"\nAnd {plural(len(changes) - MARKDOWN_ROWS, 'smaller change')}."
    yield from (f"\n{for_markdown(note)}" for note in _notes(diff))


def diff_json(diff: RevisionDiff) -> Json:
    totals = {kind: diff.total(kind) for kind in get_args(Kind)}
    return {
        "version": 1,
        "revision": diff.revision,
        "commit": diff.commit,
        "changes": [difference_json(change) for change in diff.changes],
        "totals": {kind: {"before": before.tokens, "after": after.tokens} for kind, (before, after) in totals.items()},
        "unreadable": [display_path(path) for path in diff.unreadable],
    }


def difference_json(difference: Difference) -> dict[str, Json]:
    before, after, latest = difference.before, difference.after, difference.latest
    counts = [side.count for side in (before, after) if side]
    return {
        "kind": latest.kind,
        "name": latest.name,
        "path": display_path(latest.span.path),
        **latest.span.line_json(),
        "status": difference.status,
        "before": before and before.count.tokens,
        "after": after and after.count.tokens,
        "change": difference.growth.tokens,
        "estimated": any(count.estimated for count in counts),
        "at_least": any(count.at_least for count in counts),
        "old_name": before and before.name,
        "old_path": before and display_path(before.span.path),
        "reason": difference.repricing and difference.repricing.reason,
        "cost_before": cost_json(before.cost) if before else None,
        "cost_after": cost_json(after.cost) if after else None,
    }


def _table(changes: list[Difference]) -> Table:
    rows: list[Row] = [
        {
            "Kind": change.latest.kind,
            "Name": shorten(change.latest.name, NAME_WIDTH),
            "Place": f"{display_path(change.latest.span.path)}:{change.latest.span.where}",
            "Before": Number(str(change.before.count) if change.before else "–"),
            "After": Number(str(change.after.count) if change.after else "–"),
            "Change": Number(signed(change.growth)),
            "Per 1,000": Number(_money(change, "per_1000_requests")),
            "Per month": Number(_money(change, "per_month")),
            "Note": origin(change) if change.before and change.after else change.status,
        }
        for change in changes
    ]
    return Table(rows)


def _money(difference: Difference, field: str) -> str:
    def amount(side: Weighed | None) -> float | None:
        return getattr(side.cost, field, None) if side else 0.0

    before, after = amount(difference.before), amount(difference.after)
    if difference.repricing and (cost := difference.latest.cost) and after is not None and cost.per_1000_requests:
        thousands = after / cost.per_1000_requests
        before, after = difference.repricing.before * thousands, difference.repricing.after * thousands
    if before is None or after is None:
        return ""
    return ("+" if after > before else "") + dollars(after - before)


def _summary(diff: RevisionDiff) -> Iterator[str]:
    commit, changes = diff.commit, diff.changes
    if commit is None:
        since = "before the first commit"
    else:
        since = commit[:8] if commit.startswith(diff.revision) else f"{diff.revision} ({commit[:8]})"
    if not changes:
        yield f"No prompt, tool or request has changed since {since}."
        return
    yield f"{plural(len(changes), 'change')} since {since}:"
    titles: dict[Kind, str] = {
        "request": "Fixed overhead of all requests",
        "prompt": "All prompts",
        "tool": "All tools",
        "context": "All context files",
    }
    for kind, title in titles.items():
        if of_kind := [change for change in changes if change.latest.kind == kind]:
            before, after = diff.total(kind)
            growth = sum((change.growth for change in of_kind), Count())
            yield f"  {title}: {before} → {after} tokens ({signed(growth)})"
    for change in changes:
        if repricing := change.repricing:
            amounts = f"{dollars(repricing.before)} → {dollars(repricing.after)} per 1,000 requests"
            yield f"  {shorten(change.latest.name, NAME_WIDTH)}: {amounts}, since {repricing.reason}"


def _notes(diff: RevisionDiff) -> Iterator[str]:
    costs = [side.cost for change in diff.changes for side in (change.before, change.after) if side and side.cost]
    rates = {f"{RATE_WORDS[cost.rate]} on {model_of(cost)}" for cost in costs}
    if rates:
        basis = "; ".join(sorted(rates)) if len(rates) <= RATES_NAMED else "each on its own model, with its own caching"
        yield f"Money is the change per 1,000 requests: {basis}."
    if any(change.repricing and change.latest.request and change.latest.request.history for change in diff.changes):
        yield "Where a reason is given, the cost is that of an average request in a typical conversation."
    kinds = {change.latest.kind for change in diff.changes}
    if "request" in kinds and kinds & {"prompt", "tool"}:
        yield "A request's figures include its prompts and tools, so do not add the rows up."
    for path in diff.unreadable:
        yield f"{display_path(path)} could not be read on one side, so what it holds may seem added or removed."
