"""`promptlint report`: everything found, ranked by weight and cost."""

import argparse

from promptlint.cli.options import add_project_options, add_usage_option, open_project
from promptlint.cli.report_options import add_output_options, format_of, style_for, write_output
from promptlint.inventory_report.build import COMPARED_MODELS, build_report
from promptlint.inventory_report.entries import Report
from promptlint.lint.engine import lint
from promptlint.output.escape import to_json
from promptlint.output.progress import progress_bar
from promptlint.output.report.document import report_json
from promptlint.output.report.text import markdown_lines, terminal_lines
from promptlint.output.usage.text import usage_lines, usage_markdown


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")
    add_output_options(parser)
    others = parser.add_mutually_exclusive_group()
    others.add_argument("--compare", action="append", metavar="MODELS", help="price the project on these models too")
    others.add_argument("--no-compare", action="store_true", help="leave out the prices on other models")
    parser.add_argument("--force-exclude", action="store_true", help="apply excludes to named files too")
    add_usage_option(parser)
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    project = open_project(args, args.paths)
    named = [model.strip() for models in args.compare or () for model in models.split(",") if model.strip()]
    with progress_bar() as progress:
        report = build_report(lint(project, progress=progress), () if args.no_compare else named or COMPARED_MODELS)
    project.cache.save()
    write_output(_render(report, format_of(args), args), args)
    return 0


def _render(report: Report, output_format: str, args: argparse.Namespace) -> str:
    if output_format == "json":
        return to_json(report_json(report))
    if output_format == "html":
        from promptlint.output.report.page import report_page
        from promptlint.output.usage.page import usage_sections

        return report_page(report, usage_sections(report.bill) if report.bill else ())
    if output_format == "markdown":
        parts = [markdown_lines(report, args.all), usage_markdown(report.bill) if report.bill else ()]
    else:
        style = style_for(args)
        parts = [
            terminal_lines(report, style, args.all),
            usage_lines(report.bill, style, args.all) if report.bill else (),
        ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)
