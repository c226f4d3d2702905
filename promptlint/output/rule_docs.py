"""A rule's documentation as Markdown, made from its file. docs/rules.md is all of them."""

import os
from collections.abc import Iterable
from textwrap import dedent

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
    rows = [f"| [`{rule.name}`](#{rule.name}) | {rule.summary} |" for rule in rules]
    table = "\n".join(["| Rule | Fires when |", "|---|---|", *rows])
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
