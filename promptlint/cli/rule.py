"""`promptlint rule`: lists the rules, or explains one."""

import argparse
import sys

from promptlint.cli.options import add_output_format
from promptlint.errors import PromptlintError
from promptlint.lint.registry import load_rules
from promptlint.output.escape import to_json
from promptlint.output.rule_docs import rule_page, rules_page
from promptlint.output.style import Style
from promptlint.project.config import nearest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain; leave it out for a list")
    parser.add_argument("--all", action="store_true", help="explain every rule")
    add_output_format(parser, ("text", "json"))


def run(args: argparse.Namespace) -> int:
    installed = load_rules()
    if args.name and args.name not in installed:
        raise PromptlintError(f"unknown rule `{args.name}`{nearest(args.name, list(installed))}")
    rules = [installed[args.name]] if args.name else list(installed.values())
    style = Style(sys.stdout)
    if args.output_format == "json":
        fields = ("name", "summary", "explanation", "limits")
        print(to_json({"version": 1, "rules": [{key: getattr(rule, key) for key in fields} for rule in rules]}))
    elif args.name or args.all:
        _show(rule_page(rules[0]) if args.name else rules_page(rules), style)
    else:
        width = max(map(len, installed))
        for rule in rules:
            print(f"{style(rule.name.ljust(width), 'bold')}  {rule.summary}")
        print("\nSee `promptlint rule NAME` for the reasons, limits and examples.")
    return 0


def _show(markdown: str, style: Style) -> None:
    if not style.colored:
        print(markdown)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console(width=min(style.width, 120)).print(Markdown(markdown, code_theme="ansi_dark"))
