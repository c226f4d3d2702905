"""`promptlint usage`: where a real bill came from."""

import argparse
import os
from datetime import UTC, date, datetime, time
from functools import partial
from math import inf

from promptlint.cli.options import add_project_options, open_project
from promptlint.cli.output_file import (
    REPORT_FORMATS,
    add_report_options,
    chosen_format,
    refuse_to_overwrite,
    style_for,
    write_output,
)
from promptlint.cost.prices import Price, load_table
from promptlint.errors import PromptlintError
from promptlint.model import Inventory
from promptlint.output.progress import progress_bar
from promptlint.output.usage.render import render_usage
from promptlint.output.usage.tables import skipped
from promptlint.project.project import Progress, Project
from promptlint.text.wording import plural
from promptlint.usage.bill import add_up
from promptlint.usage.files import claude_code_folder, codex_folders, log_files
from promptlint.usage.pricing import SECONDS_PER_DAY
from promptlint.usage.reader import read_logs

# In megabytes. By then the other processes have started.
LOAD_PRICES_AFTER = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        nargs="*",
        metavar="LOG",
        help="files or folders (default: the configured logs, else Claude Code's, else Codex's)",
    )
    parser.add_argument("--since", type=_midnight, metavar="DATE", help="leave out what was before this day, in UTC")
    parser.add_argument("--until", type=_midnight, metavar="DATE", help="leave out what was after this day")
    add_report_options(parser)
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    project = open_project(args)
    if args.logs:
        files = log_files(args.logs)
    elif project.settings.usage:
        files = log_files(project.settings.usage, project.root)
    elif os.path.isdir(folder := claude_code_folder()):
        files = log_files([folder])
    elif rollouts := list(filter(os.path.isdir, codex_folders())):
        files = log_files(rollouts)
    else:
        raise PromptlintError(f"name a log: there are no Claude Code transcripts in {folder}, nor Codex rollouts")
    refuse_to_overwrite(args, files, "read as a log")
    with progress_bar("Reading logs (MB)") as progress:
        log = read_logs(files, partial(_while_reading, project, progress))
    if not log.calls and (log.skipped or not files):
        why = f" {skipped(log)}" if log.skipped else ""
        raise PromptlintError(
            f"found no billed request in {plural(len(files), 'file')}.{why} "
            "Logs are Claude Code transcripts, Codex rollouts, OTLP JSON, or JSON Lines of API responses"
        )
    if args.since or args.until:
        log.keep_between(args.since or 0, args.until + SECONDS_PER_DAY if args.until else inf)
    bill = add_up(log, project.config, project.cache, lambda: _source(project))
    project.cache.save()
    write_output(render_usage(bill, chosen_format(args, REPORT_FORMATS), style_for(args), args.all) + "\n", args)
    return 0


def _while_reading(project: Project, progress: Progress | None, done: int, total: int) -> None:
    """A first run loads the prices while other processes read on."""
    if done >= LOAD_PRICES_AFTER and not project.cache.table("prices", Price):
        load_table()
    if progress:
        progress(done, total)


def _source(project: Project) -> Inventory:
    """The code in the working directory's project. A home folder is no project, and would take long to read."""
    if os.path.join(os.path.expanduser("~"), "").startswith(os.path.join(project.root, "")):
        return Inventory()
    from promptlint.discover.run import discover

    with progress_bar() as progress:
        return discover(project, progress)


def _midnight(text: str) -> float:
    try:
        return datetime.combine(date.fromisoformat(text), time(), UTC).timestamp()
    except ValueError:
        raise argparse.ArgumentTypeError("expected a date such as 2026-12-01") from None
