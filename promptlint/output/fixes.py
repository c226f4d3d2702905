"""What `--fix` and `--diff` saved, and what they left."""

from collections import Counter
from collections.abc import Iterator

from promptlint.lint.apply_fixes import AppliedFix, CostChange, WithheldFix
from promptlint.model import Cost, Span
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.money import describe_rate, model_of
from promptlint.text.wording import dollars, plural

REQUESTS_SHOWN = 20


def fix_summary(
    verb: str, applied: list[AppliedFix], withheld: list[WithheldFix], costs: list[CostChange]
) -> Iterator[str]:
    yield from _withheld_lines(withheld)
    if applied:
        yield from _applied_lines(verb, applied)
        yield from _saved_apart_lines([change.saved_apart for change in applied if change.saved_apart])
        yield from _cost_lines(costs)
    else:
        yield "Nothing else to fix." if withheld else "Nothing to fix."


def _withheld_lines(withheld: list[WithheldFix]) -> Iterator[str]:
    """Each fix that `check` offers gets a line. The others get one for each rule and reason."""
    places: dict[tuple[str, str, Span | None], dict[Span, None]] = {}
    for left in withheld:
        key = left.finding.rule, left.withheld.reason, left.finding.span if left.was_offered else None
        places.setdefault(key, {})[left.finding.span] = None
    if places:
        yield "Not fixed:"
    for (rule, reason, _), (first, *others) in places.items():
        more = f" and {len(others):,} more" if others else ""
        yield for_terminal(f"  {_place(first)}{more}: {rule}: {reason}")


def _applied_lines(verb: str, applied: list[AppliedFix]) -> Iterator[str]:
    files = {edit.span.path for change in applied for edit in change.fix.edits}
    unsafe = [change.fix for change in applied if not change.fix.safe]
    fixes = "1 fix" if len(applied) == 1 else f"{len(applied):,} fixes"
    if same_words := sum(fix.keeps_words for fix in unsafe):
        fixes += f" ({len(unsafe):,} unsafe, {same_words:,} of them with the same words)"
    elif unsafe:
        fixes += f" ({len(unsafe):,} unsafe)"
    tokens = Counter[str]()
    for change in applied:
        tokens[change.rule] += change.fix.saving
    total = f", saving {plural(tokens.total(), 'token')}" if tokens.total() else ""
    yield f"{verb} {fixes} in {plural(len(files), 'file')}{total}:"
    for rule, saving in tokens.most_common():
        # Caching lowers the price of tokens and not their number, and the size of a tool's result is not known.
        yield f"{saving:>9,}  {rule}" if saving else f"{'-':>9}  {rule}"


def _saved_apart_lines(costs: list[Cost]) -> Iterator[str]:
    if costs:
        models = ", ".join(sorted({model_of(cost) for cost in costs}))
        monthly = sum(cost.per_month or 0 for cost in costs)
        money = dollars(sum(cost.per_1000_requests for cost in costs))
        traffic = f" ({dollars(monthly)} a month at the known traffic)" if monthly else ""
        yield for_terminal(f"What no known request sends costs {money} less per 1,000 uses{traffic}, on {models}.")


def _cost_lines(costs: list[CostChange]) -> Iterator[str]:
    if costs:
        yield "Input cost of 1,000 requests in steady use, with typical questions and history:"
    for change in costs[:REQUESTS_SHOWN]:
        before, after = change.before, change.after
        share = after.per_1000_requests / before.per_1000_requests - 1
        percent = f"{share:+.0%}" if abs(share) >= 0.1 else f"{share:+.1%}"
        rates = " and then ".join(dict.fromkeys(describe_rate(cost) for cost in (before, after)))
        monthly = ""
        if before.per_month is not None and after.per_month is not None:
            monthly = f"; {dollars(before.per_month)} to {dollars(after.per_month)} a month"
        yield for_terminal(f"  {_place(change.request.span)} {change.request.name}")
        yield for_terminal(
            f"    {dollars(before.per_1000_requests)} to {dollars(after.per_1000_requests)} ({percent}), "
            f"{rates}, on {model_of(after)}{monthly}"
        )
    if rest := costs[REQUESTS_SHOWN:]:
        saved = sum(change.before.per_1000_requests - change.after.per_1000_requests for change in rest)
        yield f"  and {plural(len(rest), 'more request')}, which together save {dollars(saved)}"


def _place(span: Span) -> str:
    return f"{display_path(span.path)}:{span.where}"
