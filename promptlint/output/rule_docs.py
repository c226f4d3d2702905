"""A rule's documentation as Markdown, made from its file. docs/rules.md is all of them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import dedent

from promptlint.model import Json
from promptlint.output.style import Style
from promptlint.output.table import (
    COMPACT,
    Row,
    Table,
    markdown_rows,
)
from promptlint.rule import Example, Rule
from promptlint.text.wording import shorten

EXAMPLE_LINES = 24
EXAMPLE_WIDTH = 100

INTRODUCTION = """\
# Rules

<!-- Made from the rule files: promptlint rule --all > docs/rules.md -->

An **error** is something that a provider rejects, or a budget that you set. A **warning** is waste that promptlint
is sure of. A **hint** is advice: it never fails a run, and is folded into one line unless you pass `--show-hints`
or select its rule by name. An estimated count (`~`) warns only when it passes a limit by more than its own error.
"""


def rules_page(rules: Iterable[Rule]) -> str:
    rules = list(rules)
    rows: list[Row] = [{"Rule": f"[`{rule.name}`](#{rule.name})", "Fires when": rule.summary} for rule in rules]
    table = "\n".join(markdown_rows(Table(rows), COMPACT, escape=False))
    return "\n\n".join([INTRODUCTION.strip(), table, *map(rule_page, rules)])


def rule_page(rule: Rule) -> str:
    parts = [f"## {rule.name}", f"{rule.summary}.", rule.explanation.strip()]
    if rule.limits:
        limits = "\n".join(f"{key} = {limit}" for key, limit in rule.limits.items())
        parts += ["Default limits:", f"```toml\n[tool.promptlint.limits]\n{limits}\n```"]
    examples = list(rule.examples())
    for heading, flagged in (("Flagged", True), ("Not flagged", False)):
        # One in full is enough to show the idea; the titles of the others tell where the edges are.
        if chosen := [example for example in examples if example.flagged == flagged]:
            parts += [f"### {heading}", *_example(chosen[0])]
            if len(chosen) > 1:
                parts += ["Likewise:", "\n".join(f"- {example.title}." for example in chosen[1:])]
    return "\n\n".join(parts)


def rules_json(rules: Iterable[Rule]) -> Json:
    fields = ("name", "summary", "explanation", "limits")
    return {"version": 1, "rules": [{key: getattr(rule, key) for key in fields} for rule in rules]}


def rule_list(rules: Sequence[Rule], style: Style) -> Iterator[str]:
    width = max(len(rule.name) for rule in rules)
    yield from (f"{style(rule.name.ljust(width), 'bold')}  {rule.summary}" for rule in rules)
    yield "\nSee `promptlint rule NAME` for the reasons, limits and examples."


def highlighted(markdown: str, style: Style) -> Iterator[str]:
    """With colour, headings are bold, and code is coloured and indented in place of its fences."""
    in_code = False
    for line in markdown.split("\n"):
        if not style.colored:
            yield line
        elif line.startswith("```"):
            in_code = not in_code
        elif in_code:
            yield style(f"    {line}".rstrip(), "green")
        elif line.startswith("#"):
            yield style(line.lstrip("# "), "bold")
        else:
            line = re.sub(r"`([^`]+)`", lambda match: style(match[1], "cyan"), line)
            yield re.sub(r"\*\*(.+?)\*\*", lambda match: style(match[1], "bold"), line)


def _example(example: Example) -> list[str]:
    parts = [f"{example.title}:"]
    for name, content in example.files.items():
        lines = [shorten(line, EXAMPLE_WIDTH) for line in dedent(content).strip("\n").splitlines()]
        if len(lines) > EXAMPLE_LINES:
            lines = [*lines[: EXAMPLE_LINES // 2], "…", *lines[-EXAMPLE_LINES // 3 :]]
        suffix = os.path.splitext(name)[1].lstrip(".")
        if len(example.files) > 1:
            parts.append(f"`{name}`")
        parts.append("\n".join([f"```{'python' if suffix == 'py' else suffix}", *lines, "```"]))
    return parts
