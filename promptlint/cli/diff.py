"""`promptlint diff`: what has been added, removed or changed since a git revision."""

import argparse
import os
import sys

from promptlint.cli.options import add_output_format, add_project_options, add_usage_option, open_project
from promptlint.cost.scale import Scale
from promptlint.git.baseline import baseline_at
from promptlint.git.repository import Repository
from promptlint.lint.engine import lint
from promptlint.lint.selection import Selection
from promptlint.model import Finding, Inventory
from promptlint.output.differences import Comparison, comparison_json, markdown_lines, terminal_lines
from promptlint.output.escape import to_json
from promptlint.output.progress import progress_bar
from promptlint.output.style import Style
from promptlint.project.project import Project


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

        def examine(version: Project) -> tuple[Inventory, Scale, list[Finding]]:
            result = lint(version, Selection(select=()), progress)
            return result.inventory, result.scale, []

        inventory, scale, _ = examine(project)
        baseline = baseline_at(revision, project, inventory, scale, examine)
    project.cache.save()

    comparison = Comparison(
        revision=revision,
        commit=baseline.commit.id if baseline.commit else None,
        differences=[
            each
            for each in baseline.differences
            if any(side and project.reports_on(side.span.path) for side in (each.before, each.after))
        ],
        unreadable=sorted({each.span.path for each in inventory.unreadable} ^ baseline.then.unreadable),
    )
    if args.output_format == "json":
        print(to_json(comparison_json(comparison)))
    elif args.output_format == "markdown":
        print("\n".join(markdown_lines(comparison)))
    else:
        print("\n".join(terminal_lines(comparison, Style(sys.stdout))))
    return 0
