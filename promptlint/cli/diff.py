"""`promptlint diff`: what has been added, removed or changed since a git revision."""

import argparse
import os
import sys

from promptlint.cli.options import add_output_format, add_project_options, add_usage_option, open_project
from promptlint.git.repository import Repository
from promptlint.inventory_report.revision_diff import diff_since
from promptlint.output.differences import diff_json, markdown_lines, terminal_lines
from promptlint.output.escape import to_json
from promptlint.output.progress import progress_bar
from promptlint.output.style import Style


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "revision", nargs="?", default="HEAD", metavar="REV", help="default: HEAD; `main...` is where HEAD left main"
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders to report on (default: .)")
    add_output_format(parser, ("text", "json", "markdown"))
    add_usage_option(parser)
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    revision, paths = args.revision, args.paths
    if os.path.exists(revision) and revision != "HEAD":
        with Repository(os.getcwd()) as repository:
            if not repository.resolve(revision):
                revision, paths = "HEAD", [revision, *paths]
    project = open_project(args, paths)
    with progress_bar() as progress:
        diff = diff_since(revision, project, progress)
    project.cache.save()
    if args.output_format == "json":
        print(to_json(diff_json(diff)))
    elif args.output_format == "markdown":
        print("\n".join(markdown_lines(diff)))
    else:
        print("\n".join(terminal_lines(diff, Style(sys.stdout))))
    return 0
