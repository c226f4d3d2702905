"""What `--fix` and `--diff` saved."""

from collections import Counter
from collections.abc import Iterator

from promptlint.lint.apply_fixes import AppliedFix
from promptlint.output.escape import for_terminal
from promptlint.text.wording import dollars, plural


def fix_summary(verb: str, applied: list[AppliedFix]) -> Iterator[str]:
    if not applied:
        yield "Nothing to fix."
        return
    files = {edit.span.path for each in applied for edit in each.fix.edits}
    unsafe = sum(not each.fix.safe for each in applied)
    fixes = "1 fix" if len(applied) == 1 else f"{len(applied):,} fixes"
    if unsafe:
        fixes += f" ({unsafe:,} unsafe)"
    tokens = Counter[str]()
    for each in applied:
        tokens[each.rule] += each.fix.saving
    total = f", saving {plural(tokens.total(), 'token')}" * bool(tokens.total())
    yield f"{verb} {fixes} in {plural(len(files), 'file')}{total}:"
    for rule, saving in tokens.most_common():
        # Caching lowers the price of tokens, not their number.
        yield f"{saving:>9,}  {rule}" if saving else f"{'cached':>9}  {rule}"
    if costs := [each.saved for each in applied if each.saved]:
        models = ", ".join(sorted({cost.model + " (assumed)" * cost.assumed_model for cost in costs}))
        monthly = sum(cost.per_month or 0 for cost in costs)
        money = dollars(sum(cost.per_1000_requests for cost in costs))
        traffic = f" ({dollars(monthly)} a month at the known traffic)" if monthly else ""
        yield for_terminal(f"That is {money} each time all of it is sent 1,000 times{traffic}, on {models}.")
