"""`promptlint history`: each committed version of the prompts and tools in a file."""

import argparse
import sys

from promptlint.cli.address import choose, split_address
from promptlint.cli.options import add_output_format, add_project_options, open_project
from promptlint.cost.scale import Scale
from promptlint.discover.run import discover
from promptlint.errors import PromptlintError
from promptlint.git.history import trace
from promptlint.git.weigh import weigh_all
from promptlint.output.escape import to_json
from promptlint.output.history import history_json, history_lines
from promptlint.output.progress import progress_bar
from promptlint.output.style import Style


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "address", metavar="PATH", help="a file or folder; PATH:NAME or PATH:LINE picks one thing in it"
    )
    parser.add_argument("-n", "--max-count", type=int, metavar="N", help="show only the last N versions of each")
    parser.add_argument("-p", "--patch", action="store_true", help="show how the text changed in each version")
    add_output_format(parser, ("text", "json"))
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.max_count is not None and args.max_count < 1:
        raise PromptlintError("--max-count must be 1 or more")
    project = open_project(args, [split_address(args.address)[0]])
    with progress_bar() as progress:
        inventory = discover(project, progress)
    everything = weigh_all(inventory, Scale(project.config, project.cache, inventory))
    chosen = choose([item for item in everything if item.text], args.address)
    try:
        with progress_bar("Reading commits") as progress:
            tracks = trace(project, inventory, chosen, args.max_count, progress)
    finally:
        project.cache.save()
    if args.output_format == "json":
        print(to_json(history_json(tracks)))
    else:
        print("\n".join(history_lines(tracks, Style(sys.stdout), args.patch)))
    return 0
