"""`promptlint report`: everything found, ranked by weight and cost."""

import argparse

from promptlint.cli.options import add_project_options, add_usage_option, open_project
from promptlint.cli.output_file import (
    REPORT_FORMATS,
    add_report_options,
    chosen_format,
    refuse_to_overwrite,
    style_for,
    write_output,
)
from promptlint.inventory_report.build import COMPARED_MODELS, build_report
from promptlint.lint.engine import lint
from promptlint.output.progress import progress_bar
from promptlint.output.report.render import render_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")
    add_report_options(parser)
    others = parser.add_mutually_exclusive_group()
    others.add_argument("--compare", action="append", metavar="MODELS", help="price the project on these models too")
    others.add_argument("--no-compare", action="store_true", help="leave out the prices on other models")
    parser.add_argument("--force-exclude", action="store_true", help="apply excludes to named files too")
    add_usage_option(parser)
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    project = open_project(args, args.paths)
    refuse_to_overwrite(args, project.named_files, "reported on")
    named = [model.strip() for models in args.compare or () for model in models.split(",") if model.strip()]
    with progress_bar() as progress:
        report = build_report(lint(project, progress=progress), () if args.no_compare else named or COMPARED_MODELS)
    project.cache.save()
    write_output(render_report(report, chosen_format(args, REPORT_FORMATS), style_for(args), args.all) + "\n", args)
    return 0
