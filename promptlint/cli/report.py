"""`promptlint report`: everything found, ranked by weight and cost."""

import argparse
import json
import os
import sys

from promptlint.cli.options import add_project_options, open_project
from promptlint.engine import lint
from promptlint.errors import PromptlintError
from promptlint.output.progress import progress_bar
from promptlint.output.style import Style
from promptlint.reporting.build import COMPARED_MODELS, build_report
from promptlint.reporting.document import report_json
from promptlint.reporting.entries import Report
from promptlint.reporting.text import markdown_lines, terminal_lines

FORMATS = ("text", "json", "markdown", "html")
FORMAT_OF_SUFFIX = {".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")
    parser.add_argument("--output-format", choices=FORMATS, help="default: by the output file's ending, else text")
    parser.add_argument("-o", "--output-file", metavar="FILE", help="write the report here")
    parser.add_argument("--all", action="store_true", help="show every row and part, not just the heaviest")
    others = parser.add_mutually_exclusive_group()
    others.add_argument("--compare", action="append", metavar="MODELS", help="price the project on these models too")
    others.add_argument("--no-compare", action="store_true", help="leave out the prices on other models")
    parser.add_argument("--force-exclude", action="store_true", help="apply excludes to named files too")
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    project = open_project(args, args.paths)
    named = [model.strip() for models in args.compare or () for model in models.split(",") if model.strip()]
    with progress_bar() as progress:
        report = build_report(lint(project, progress=progress), () if args.no_compare else named or COMPARED_MODELS)
    project.cache.save()
    suffix = os.path.splitext(args.output_file or "")[1].lower()
    text = _render(report, args.output_format or FORMAT_OF_SUFFIX.get(suffix, "text"), args)
    if not args.output_file:
        print(text)
        return 0
    try:
        with open(args.output_file, "w", encoding="utf-8", errors="replace") as stream:
            print(text, file=stream)
    except OSError as error:
        raise PromptlintError(f"{args.output_file}: {error.strerror}") from None
    return 0


def _render(report: Report, output_format: str, args: argparse.Namespace) -> str:
    if output_format == "json":
        return json.dumps(report_json(report), indent=2)
    if output_format == "markdown":
        return "\n".join(markdown_lines(report, args.all))
    if output_format == "html":
        from promptlint.reporting.page import report_page

        return report_page(report)
    return "\n".join(terminal_lines(report, Style(sys.stdout, "never" if args.output_file else "auto"), args.all))
