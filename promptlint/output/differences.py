"""The differences from a revision, for the terminal, as JSON and as Markdown for a pull request."""

from collections.abc import Iterator
from typing import get_args

from msgspec import Struct

from promptlint.model import Count, Json
from promptlint.model.difference import Difference, Kind, Weighed
from promptlint.output.escape import display_path, for_markdown, for_terminal
from promptlint.output.money import RATE_WORDS, cost_json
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


class Comparison(Struct, frozen=True, kw_only=True):
    revision: str
    commit: str | None
    differences: list[Difference]
    """Those that are the same too."""
    unreadable: list[str]
    """The files that could not be read on one side, whose prompts and tools may seem added or removed."""

    @property
    def changes(self) -> list[Difference]:
        """By kind, and then the largest first."""
        kinds = get_args(Kind)
        changed = (each for each in self.differences if each.status != "same")
        return sorted(changed, key=lambda d: (kinds.index(d.latest.kind), -abs(d.growth.tokens), d.latest.span))

    def total(self, kind: Kind) -> tuple[Count, Count]:
        chosen = [each for each in self.differences if each.latest.kind == kind]
        return (
            sum((each.before.count for each in chosen if each.before), Count()),
            sum((each.after.count for each in chosen if each.after), Count()),
        )


def signed(growth: Count) -> str:
    sign = "+" if growth.tokens > 0 else "−" if growth.tokens else ""
    return f"{sign}{'~' * growth.estimated}{abs(growth.tokens):,}"


def origin(difference: Difference) -> str:
    """What it was called, where it was and what it ran on, as far as those have changed."""
    before, after = difference.before, difference.after
    if not (before and after):
        return ""
    was = [
        f"was {before.name}" * (before.name != after.name),
        f"from {display_path(before.span.path)}" * (before.span.path != after.span.path),
        f"was on {before.model}" * (before.model != after.model),
    ]
    return ", ".join(filter(None, was))


def terminal_lines(comparison: Comparison, style: Style) -> Iterator[str]:
    if changes := comparison.changes:
        header, *lines = aligned(_table(changes))
        yield style(header, "bold")
        for change, line in zip(changes, lines, strict=True):
            yield style(line, "red" if change.growth.tokens > 0 else "green") if change.growth.tokens else line
        yield ""
    yield from map(for_terminal, [*_summary(comparison), *_notes(comparison)])


def markdown_lines(comparison: Comparison) -> Iterator[str]:
    verdict, *totals = _summary(comparison)
    yield f"### promptlint: {for_markdown(verdict.rstrip('.:'))}"
    if changes := comparison.changes:
        yield ""
        yield from (f"- {for_markdown(total.strip())}" for total in totals)
        largest = {id(each) for each in sorted(changes, key=lambda each: -abs(each.growth.tokens))[:MARKDOWN_ROWS]}
        yield ""
        yield from markdown_rows(_table([each for each in changes if id(each) in largest]), COMPACT)
        if len(changes) > MARKDOWN_ROWS:
            yield f"\nAnd {plural(len(changes) - MARKDOWN_ROWS, 'smaller change')}."
    yield from (f"\n{for_markdown(note)}" for note in _notes(comparison))


def comparison_json(comparison: Comparison) -> Json:
    totals = {kind: comparison.total(kind) for kind in get_args(Kind)}
    return {
        "version": 1,
        "revision": comparison.revision,
        "commit": comparison.commit,
        "changes": [difference_json(each) for each in comparison.changes],
        "totals": {kind: {"before": before.tokens, "after": after.tokens} for kind, (before, after) in totals.items()},
        "unreadable": [display_path(path) for path in comparison.unreadable],
    }


def difference_json(difference: Difference) -> dict[str, Json]:
    before, after, latest = difference.before, difference.after, difference.latest
    counts = [side.count for side in (before, after) if side]
    return {
        "kind": latest.kind,
        "name": latest.name,
        "path": display_path(latest.span.path),
        "line": latest.span.line,
        "status": difference.status,
        "before": before and before.count.tokens,
        "after": after and after.count.tokens,
        "change": difference.growth.tokens,
        "estimated": any(count.estimated for count in counts),
        "at_least": any(count.at_least for count in counts),
        "old_name": before and before.name,
        "old_path": before and display_path(before.span.path),
        "cost_before": cost_json(before.cost) if before else None,
        "cost_after": cost_json(after.cost) if after else None,
    }


def _table(changes: list[Difference]) -> Table:
    rows: list[Row] = [
        {
            "Kind": each.latest.kind,
            "Name": shorten(each.latest.name, NAME_WIDTH),
            "Place": f"{display_path(each.latest.span.path)}:{each.latest.span.line}",
            "Before": Number(str(each.before.count) if each.before else "–"),
            "After": Number(str(each.after.count) if each.after else "–"),
            "Change": Number(signed(each.growth)),
            "Per 1,000": Number(_money(each, "per_1000_requests")),
            "Per month": Number(_money(each, "per_month")),
            "Note": origin(each) if each.before and each.after else each.status,
        }
        for each in changes
    ]
    return Table(rows)


def _money(difference: Difference, field: str) -> str:
    def amount(side: Weighed | None) -> float | None:
        return getattr(side.cost, field, None) if side else 0.0

    before, after = amount(difference.before), amount(difference.after)
    if before is None or after is None:
        return ""
    return "+" * (after > before) + dollars(after - before)


def _summary(comparison: Comparison) -> Iterator[str]:
    commit, changes = comparison.commit, comparison.changes
    if commit is None:
        since = "before the first commit"
    else:
        since = commit[:8] if commit.startswith(comparison.revision) else f"{comparison.revision} ({commit[:8]})"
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
        if of_kind := [each for each in changes if each.latest.kind == kind]:
            before, after = comparison.total(kind)
            yield f"  {title}: {before} → {after} tokens ({signed(sum((each.growth for each in of_kind), Count()))})"


def _notes(comparison: Comparison) -> Iterator[str]:
    costs = [side.cost for each in comparison.changes for side in (each.before, each.after) if side and side.cost]
    rates = {f"{RATE_WORDS[cost.rate]} on {cost.model}{' (assumed)' * cost.assumed_model}" for cost in costs}
    if rates:
        basis = "; ".join(sorted(rates)) if len(rates) <= RATES_NAMED else "each on its own model, with its own caching"
        yield f"Money is the change per 1,000 requests: {basis}."
    kinds = {each.latest.kind for each in comparison.changes}
    if "request" in kinds and kinds & {"prompt", "tool"}:
        yield "A request's figures include its prompts and tools, so do not add the rows up."
    for path in comparison.unreadable:
        yield f"{display_path(path)} could not be read on one side, so what it holds may seem added or removed."
