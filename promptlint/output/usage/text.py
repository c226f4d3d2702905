"""A bill for the terminal, and as Markdown."""

from collections.abc import Iterator

from promptlint.output.escape import for_markdown, for_terminal
from promptlint.output.style import Style
from promptlint.output.table import (
    markdown_section,
    terminal_section,
)
from promptlint.output.usage.tables import LEGEND, caveats, observations, summary, usage_tables
from promptlint.usage.bill import Bill


def usage_lines(bill: Bill, style: Style, everything: bool = False) -> Iterator[str]:
    yield style(summary(bill), "bold")
    yield from (f"  {line}" for line in observations(bill))
    for table in usage_tables(bill):
        yield from terminal_section(table, style, everything)
    yield ""
    yield from (style(for_terminal(line), "yellow") for line in caveats(bill))
    yield style(LEGEND, "dim")


def usage_markdown(bill: Bill) -> Iterator[str]:
    yield from ("# Usage", "", for_markdown(summary(bill)), "")
    yield from (f"- {for_markdown(line)}" for line in (*observations(bill), *caveats(bill)))
    for table in usage_tables(bill):
        yield from markdown_section(table)
    yield from ("", LEGEND)
