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


def plan_lines(steps: list[PlanStep], style: Style) -> Iterator[str]:
    worthwhile = [step for step in steps if _is_worthwhile(step)][:STEPS_SHOWN]
    if worthwhile:
        yield ""
        yield style("What would save most", "bold") + ":"
    for number, step in enumerate(worthwhile, 1):
        first, *others = (saving.finding for saving in step.savings)
        more = f" and {len(others):,} more" if others else ""
        place = for_terminal(f"{display_path(first.span.path)}:{first.span.where}{more}")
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
        share = f"{step.share:.0%}" if step.share >= 0.01 else "under 1%"
        amount += f", {share} of the input of `{first.request.name}`"
    return f"{amount} on {model_of(first.cost)}" if first.cost else amount


def fix_command(step: PlanStep) -> str | None:
    """None if there is no fix."""
    run = step.fix_run
    if run is None:
        return None
    flags = ["--keep-words"] if run.keep_words else ["--unsafe-fixes"] if run.unsafe else []
    return shlex.join(["promptlint", "--fix", *flags, "--select", run.rule, *map(_argument, run.paths)])


def _argument(path: str) -> str:
    shown = "." if path == os.getcwd() else display_path(path)
    return f"./{shown}" if shown.startswith("-") else shown


def _is_worthwhile(step: PlanStep) -> bool:
    return step.tokens >= FEWEST_TOKENS if step.share is None else step.share >= SMALLEST_SHARE
