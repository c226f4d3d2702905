"""`promptlint usage`: where a real bill came from."""

import argparse
import os
from datetime import UTC, date, datetime, time
from math import inf

from promptlint.cli.options import add_project_options, open_project
from promptlint.cli.report_options import add_output_options, format_of, style_for, write_output
from promptlint.errors import PromptlintError
from promptlint.output.escape import to_json
from promptlint.output.progress import progress_bar
from promptlint.output.usage.document import usage_json
from promptlint.output.usage.tables import skipped
from promptlint.output.usage.text import usage_lines, usage_markdown
from promptlint.text.wording import plural
from promptlint.usage.bill import Bill, add_up
from promptlint.usage.files import claude_code_folder, log_files
from promptlint.usage.pricing import SECONDS_PER_DAY
from promptlint.usage.reader import read_logs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs", nargs="*", metavar="LOG", help="files or folders (default: the configured logs, else Claude Code's)"
    )
    parser.add_argument("--since", type=_midnight, metavar="DATE", help="leave out what was before this day, in UTC")
    parser.add_argument("--until", type=_midnight, metavar="DATE", help="leave out what was after this day")
    add_output_options(parser)
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    project = open_project(args)
    if args.logs:
        files = log_files(args.logs)
    elif project.settings.usage:
        files = log_files(project.settings.usage, project.root)
    elif os.path.isdir(folder := claude_code_folder()):
        files = log_files([folder])
    else:
        raise PromptlintError(f"name a log: there are no Claude Code transcripts in {folder}")
    if args.output_file and os.path.realpath(args.output_file) in map(os.path.realpath, files):
        raise PromptlintError(f"--output-file would overwrite {args.output_file}, which is being read as a log")
    with progress_bar("Reading logs (MB)") as progress:
        ledger = read_logs(files, progress)
    if not ledger.calls and (ledger.skipped or not files):
        why = f" {skipped(ledger)}" if ledger.skipped else ""
        raise PromptlintError(
            f"found no billed request in {plural(len(files), 'file')}.{why} "
            "Logs are Claude Code transcripts, OTLP JSON, or JSON Lines of API responses"
        )
    if args.since or args.until:
        ledger.keep_between(args.since or 0, args.until + SECONDS_PER_DAY if args.until else inf)
    bill = add_up(ledger, project.config, project.cache)
    project.cache.save()
    write_output(_render(bill, args), args)
    return 0


def _render(bill: Bill, args: argparse.Namespace) -> str:
    output_format = format_of(args)
    if output_format == "json":
        return to_json({"version": 1, **usage_json(bill)})
    if output_format == "markdown":
        return "\n".join(usage_markdown(bill))
    if output_format == "html":
        from promptlint.output.usage.page import usage_page

        return usage_page(bill)
    return "\n".join(usage_lines(bill, style_for(args), args.all))


def _midnight(text: str) -> float:
    try:
        return datetime.combine(date.fromisoformat(text), time(), UTC).timestamp()
    except ValueError:
        raise argparse.ArgumentTypeError("expected a date such as 2026-12-01") from None
