"""The report's plan in words, for the terminal and as Markdown."""

from collections.abc import Iterator
from textwrap import wrap

from promptlint.inventory_report.savings import PlanStep
from promptlint.output.escape import for_markdown, for_terminal
from promptlint.output.money import describe_rate
from promptlint.output.plan import describe_step, fix_command
from promptlint.output.style import Style
from promptlint.output.table import place_cell

PLAN_TITLE = "What to change"
PLAN_NOTE = (
    "Errors first, then by money saved on a typical call or conversation, with a warm cache. "
    "Savings do not add up: what is cached is worth less to trim."
)
SHOWN_STEPS = 5


def what_to_change(step: PlanStep) -> str:
    """Such as "`find_orders` and 3 more: drop the titles"."""
    first, *others = step.savings
    subject, advice = first.finding.subject, first.advice or f"mend what {first.finding.rule} found"
    if not subject:
        return advice[0].upper() + advice[1:]
    more = f" and {len(others):,} more" if others else ""
    return f"`{subject}`{more}: {advice[0].lower()}{advice[1:]}"


def what_it_saves(step: PlanStep) -> str:
    """Empty for an error that saves nothing."""
    cost = step.savings[0].cost
    if cost:
        return f"{describe_step(step)}, now {describe_rate(cost)}"
    return describe_step(step) if step.tokens or step.usd else ""


def terminal_plan(steps: list[PlanStep], style: Style, everything: bool) -> Iterator[str]:
    if not steps:
        return
    yield from ("", style(PLAN_TITLE, "bold", "cyan"), *(style(line, "dim") for line in wrap(PLAN_NOTE, style.width)))
    shown = steps if everything else steps[:SHOWN_STEPS]
    for number, step in enumerate(shown, 1):
        yield f"{number:>3}. {style(for_terminal(_headline(step)), 'bold')}"
        yield from (f"     {label}: {for_terminal(text)}" for label, text in _facts(step))
    if more := len(steps) - len(shown):
        yield style(f"… and {more:,} more; --all shows them", "dim")


def markdown_plan(steps: list[PlanStep]) -> Iterator[str]:
    if not steps:
        return
    yield from ("", f"## {PLAN_TITLE}", "", PLAN_NOTE, "")
    for number, step in enumerate(steps, 1):
        marker = f"{number}. "
        yield f"{marker}**{for_markdown(_headline(step))}**"
        yield from (f"{' ' * len(marker)}- {label.capitalize()}: {for_markdown(text)}" for label, text in _facts(step))


def _headline(step: PlanStep) -> str:
    return f"Error: {what_to_change(step)}" if step.is_error else what_to_change(step)


def _facts(step: PlanStep) -> list[tuple[str, str]]:
    first, *others = (saving.finding for saving in step.savings)
    more = f" and {len(others):,} more" if others else ""
    facts = {
        "saves": what_it_saves(step),
        "where": f"{place_cell(first.span).text}{more}",
        "why": f"{first.message} ({first.rule})",
        "run": fix_command(step),
    }
    return [(label, text) for label, text in facts.items() if text]
