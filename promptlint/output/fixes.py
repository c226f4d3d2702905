"""What `--fix` and `--diff` saved."""

from collections import Counter
from collections.abc import Iterator

from promptlint.lint.apply_fixes import AppliedFix
from promptlint.output.escape import for_terminal
from promptlint.output.money import model_of
from promptlint.text.wording import dollars, plural


def fix_summary(verb: str, applied: list[AppliedFix]) -> Iterator[str]:
    if not applied:
        yield "Nothing to fix."
        return
    files = {edit.span.path for change in applied for edit in change.fix.edits}
    unsafe = sum(not change.fix.safe for change in applied)
    fixes = "1 fix" if len(applied) == 1 else f"{len(applied):,} fixes"
    if unsafe:
        fixes += f" ({unsafe:,} unsafe)"
    tokens = Counter[str]()
    for change in applied:
        tokens[change.rule] += change.fix.saving
    total = f", saving {plural(tokens.total(), 'token')}" if tokens.total() else ""
    yield f"{verb} {fixes} in {plural(len(files), 'file')}{total}:"
    for rule, saving in tokens.most_common():
        # Caching lowers the price of tokens, not their number.
        yield f"{saving:>9,}  {rule}" if saving else f"{'cached':>9}  {rule}"
    if costs := [change.saved for change in applied if change.saved]:
        models = ", ".join(sorted({model_of(cost) for cost in costs}))
        monthly = sum(cost.per_month or 0 for cost in costs)
        money = dollars(sum(cost.per_1000_requests for cost in costs))
        traffic = f" ({dollars(monthly)} a month at the known traffic)" if monthly else ""
        yield for_terminal(f"That is {money} each time all of it is sent 1,000 times{traffic}, on {models}.")
