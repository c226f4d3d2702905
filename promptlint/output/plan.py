"""The few changes that save most, each with the command that makes it."""

import os
import shlex
from collections.abc import Iterator

from promptlint.inventory_report.savings import PlanStep
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.money import model_of
from promptlint.output.style import Style
from promptlint.text.wording import dollars, plural

STEPS_SHOWN = 3
SMALLEST_SHARE = 0.02
# For what no known request sends, there is no share to judge by.
FEWEST_TOKENS = 50
PATHS_NAMED = 3


def plan_lines(steps: list[PlanStep], style: Style) -> Iterator[str]:
    worthwhile = [step for step in steps if _is_worthwhile(step)][:STEPS_SHOWN]
    if worthwhile:
        yield ""
        yield style("What would save most", "bold") + ":"
    for number, step in enumerate(worthwhile, 1):
        first, *others = (saving.finding for saving in step.savings)
        more = f" and {len(others):,} more" if others else ""
        place = for_terminal(f"{display_path(first.span.path)}:{first.span.line}{more}")
        yield f"  {number}. {style(for_terminal(describe_step(step)), 'bold')}"
        yield f"     {place}: {first.rule}: {for_terminal(first.message)}"
        command = fix_command(step)
        yield "     " + for_terminal(f"run: {command}" if command else f"by hand: {step.savings[0].advice}")


def describe_step(step: PlanStep) -> str:
    """Such as "$3.97 per 1,000 requests, 88% of the input of `chat` on claude-opus-5-6"."""
    first = step.savings[0]
    amount = f"{dollars(step.usd)} per 1,000 requests" if first.cost else f"{plural(step.tokens, 'token')} a request"
    if first.cost and first.cost.per_month is not None:
        amount += f" ({dollars(sum(saving.cost.per_month or 0 for saving in step.savings if saving.cost))} a month)"
    if first.request and step.share is not None:
        amount += f", {step.share:.0%} of the input of `{first.request.name}`"
    return f"{amount} on {model_of(first.cost)}" if first.cost else amount


def fix_command(step: PlanStep) -> str | None:
    """The mildest one that makes every fix of the step. None if there is no fix."""
    fixable = [saving.finding for saving in step.savings if saving.finding.fixes]
    if not fixable:
        return None
    unsafe = [fix for finding in fixable for fix in finding.fixes if not fix.safe]
    flags = [] if not unsafe else ["--keep-words" if all(fix.keeps_words for fix in unsafe) else "--unsafe-fixes"]
    edited = [edit.span.path for finding in fixable for fix in finding.fixes for edit in fix.edits]
    paths = list(dict.fromkeys([*(finding.span.path for finding in fixable), *edited]))
    if len(paths) > PATHS_NAMED:
        paths = [os.path.commonpath(paths)]
    return shlex.join(["promptlint", "--fix", *flags, "--select", fixable[0].rule, *map(_argument, paths)])


def _argument(path: str) -> str:
    shown = "." if path == os.getcwd() else display_path(path)
    return f"./{shown}" if shown.startswith("-") else shown


def _is_worthwhile(step: PlanStep) -> bool:
    return step.tokens >= FEWEST_TOKENS if step.share is None else step.share >= SMALLEST_SHARE
