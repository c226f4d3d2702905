"""A bill for the terminal, and as Markdown."""

from collections.abc import Iterator
from textwrap import wrap

from promptlint.output.escape import for_markdown, for_terminal
from promptlint.output.style import Style
from promptlint.output.table import (
    SHOWN_ROWS,
    markdown_section,
    terminal_section,
)
from promptlint.output.usage.tables import (
    CHANGES_NOTE,
    CHANGES_TITLE,
    LEGEND,
    caveats,
    change_lines,
    observations,
    summary,
    usage_tables,
)
from promptlint.usage.bill import Bill


def usage_lines(bill: Bill, style: Style, everything: bool = False) -> Iterator[str]:
    yield style(summary(bill), "bold")
    yield from (f"  {for_terminal(line)}" for line in observations(bill))
    for table in usage_tables(bill, None if everything else SHOWN_ROWS):
        yield from terminal_section(table, style, everything)
    yield ""
    yield from (style(for_terminal(line), "yellow") for line in caveats(bill))
    yield style(LEGEND, "dim")
    if changes := change_lines(bill):
        yield from ("", f"{style(CHANGES_TITLE, 'bold', 'cyan')}  {style(CHANGES_NOTE, 'dim')}")
        width = max(len(saving) for saving, _ in changes)
        for saving, advice in changes:
            first, *rest = wrap(for_terminal(advice), max(style.width - width - 2, 40), break_on_hyphens=False)
            yield f"{style(saving.rjust(width), 'green')}  {first}"
            yield from (" " * (width + 2) + line for line in rest)


def usage_markdown(bill: Bill) -> Iterator[str]:
    yield from ("# Usage", "", for_markdown(summary(bill)), "")
    yield from (f"- {for_markdown(line)}" for line in (*observations(bill), *caveats(bill)))
    for table in usage_tables(bill):
        yield from markdown_section(table)
    yield from ("", LEGEND)
    if changes := change_lines(bill):
        yield from ("", f"## {CHANGES_TITLE}", "", CHANGES_NOTE, "")
        for number, (saving, advice) in enumerate(changes, 1):
            yield f"{number}. **{for_markdown(saving)}** {for_markdown(advice)}"
