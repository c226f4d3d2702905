"""`promptlint rule`: lists the rules, or explains one."""

import argparse
import sys

from promptlint.cli.options import add_output_format
from promptlint.errors import PromptlintError
from promptlint.lint.registry import load_rules
from promptlint.output.escape import to_json
from promptlint.output.rule_docs import highlighted, rule_list, rule_page, rules_json, rules_page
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
        print(to_json(rules_json(rules)))
    elif args.name or args.all:
        print("\n".join(highlighted(rule_page(rules[0]) if args.name else rules_page(rules), style)))
    else:
        print("\n".join(rule_list(rules, style)))
    return 0
