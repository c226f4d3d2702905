"""`promptlint check --fix` and `--diff`."""

import argparse
import os
import sys
from collections.abc import Callable

from msgspec.structs import replace

from promptlint.errors import PromptlintError, UnreadableError
from promptlint.fix.write import RewriteError, edited_file, write_edits
from promptlint.lint.apply_fixes import FixOutcome, cost_changes, fix_all
from promptlint.lint.engine import Result, lint
from promptlint.lint.selection import Selection
from promptlint.model import Edit
from promptlint.output.escape import display_path
from promptlint.output.fixes import fix_summary
from promptlint.output.patch import colored, diff_lines, patch
from promptlint.output.style import Style
from promptlint.project.project import Project


def run_fixes(
    result: Result, selection: Selection, args: argparse.Namespace, report: Callable[[Result, argparse.Namespace], None]
) -> bool:
    """Whether the run fails. `report` shows the findings that are left."""
    project = result.project
    piped = os.path.abspath(args.stdin_filename) if args.stdin_filename else None
    outcome = fix_all(result, selection, unsafe=args.unsafe_fixes, keep_words=args.keep_words, only_in=piped)
    if args.diff:
        style = Style(sys.stdout, args.color)
        if style.colored or sys.stdout.isatty():
            for line in colored(diff_lines(project, outcome.edits), style):
                print(line)
        else:
            sys.stdout.buffer.write(patch(project, outcome.edits))
        _summarise("Would apply", result, outcome, args, to_stderr=True)
        return bool(outcome.edits)
    if piped:
        sys.stdout.flush()
        sys.stdout.buffer.write(edited_file(piped, project.buffers[piped], outcome.edits.get(piped, ())).encode())
        _summarise("Applied", result, outcome, args, to_stderr=True)
        return outcome.result.failed

    refused = _write_all(project, outcome)
    applied = [change for change in outcome.applied if not any(edit.span.path in refused for edit in change.fix.edits)]
    left = lint(project.with_buffers({}), selection) if refused else outcome.result
    report(left, args)
    if applied or not refused:
        written = replace(outcome, result=left, applied=applied)
        _summarise("Applied", result, written, args, to_stderr=args.output_format not in ("full", "concise"))
    if refused:
        raise PromptlintError("; ".join(f"{display_path(path)} was not fixed: {why}" for path, why in refused.items()))
    return left.failed or (args.exit_non_zero_on_fix and bool(applied))


def _write_all(project: Project, outcome: FixOutcome) -> dict[str, str]:
    """Why each file was left alone. Half a fix could break the program, so files that share one are tried first."""
    spanned = [{edit.span.path for edit in change.fix.edits} for change in outcome.applied]
    together = {path for paths in spanned if len(paths) > 1 for path in paths} & outcome.edits.keys()
    refused = {
        path: why for path in sorted(together) if (why := _write(project, path, outcome.edits[path], only_try=True))
    }
    if refused:
        refused = dict.fromkeys(sorted(together), "its fix also needs another file") | refused
    for path, edits in outcome.edits.items():
        if path not in refused and (why := _write(project, path, edits)):
            refused[path] = why
    return refused


def _write(project: Project, path: str, edits: list[Edit], *, only_try: bool = False) -> str | None:
    """Why the file was left alone, if it was."""
    try:
        write_edits(project.source(path), edits, only_try=only_try)
    except (RewriteError, UnreadableError) as error:
        return str(error)
    return None


def _summarise(verb: str, before: Result, outcome: FixOutcome, args: argparse.Namespace, *, to_stderr: bool) -> None:
    if not args.quiet:
        sys.stdout.flush()
        lines = fix_summary(verb, outcome.applied, outcome.withheld, cost_changes(before, outcome.result))
        print(*lines, sep="\n", file=sys.stderr if to_stderr else sys.stdout)
