"""`promptlint count`: the tokens of a text, a tool list or request bodies."""

import argparse
import sys

from promptlint.cli.options import add_output_format, add_project_options, open_project
from promptlint.cost.scale import Scale
from promptlint.errors import PromptlintError
from promptlint.inventory_report.counts import count_files, with_api_counts
from promptlint.model import Inventory
from promptlint.output.counts import render_counts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="text, or any provider's tool list or request body as JSON or JSON Lines; - or none for stdin",
    )
    parser.add_argument("--as-text", action="store_true", help="count the characters as they are, even if JSON")
    parser.add_argument("--api", action="store_true", help="also send the input to Anthropic's count_tokens")
    parser.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="for --api (default: 30)")
    add_output_format(parser, ("text", "json"))
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.files and sys.stdin.isatty():
        raise PromptlintError("name a file to count, or pipe text in")
    project = open_project(args)
    scale = Scale(project.config, project.cache, Inventory())
    results = count_files(args.files or ["-"], scale, as_text=args.as_text)
    project.cache.save()
    try:
        if args.api:
            for index, result in enumerate(with_api_counts(results, args.timeout)):
                results[index] = result
    finally:
        # The offline counts are still worth having when the API fails.
        print(render_counts(results, args.output_format))
    return 0
