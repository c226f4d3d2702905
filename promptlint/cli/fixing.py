"""`promptlint check --fix` and `--diff`."""

import argparse
import os
import re
import sys
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from difflib import unified_diff

from promptlint.errors import PromptlintError, UnreadableError
from promptlint.fix.write import RewriteError, apply_edits, write_edits
from promptlint.lint.apply_fixes import Applied, Outcome, fix_all
from promptlint.lint.engine import Result, lint
from promptlint.lint.selection import Selection
from promptlint.model import Edit
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.style import Style
from promptlint.project.project import Project
from promptlint.project.source import decode, read_bytes
from promptlint.text.wording import dollars, plural

_DIFF_COLORS = {"+": "green", "-": "red", "@": "cyan"}


def run_fixes(
    result: Result, selection: Selection, args: argparse.Namespace, report: Callable[[Result, argparse.Namespace], None]
) -> bool:
    """Whether the run fails. `report` shows the findings that are left."""
    project = result.project
    piped = os.path.abspath(args.stdin_filename) if args.stdin_filename else None
    outcome = fix_all(result, selection, unsafe=args.unsafe_fixes, only_in=piped)
    if args.diff:
        _show_diff(project, outcome, Style(sys.stdout, args.color))
        _summarise("Would apply", outcome.applied, args, to_stderr=True)
        return bool(outcome.edits)
    if piped:
        sys.stdout.flush()
        sys.stdout.buffer.write(apply_edits(project.buffers[piped], outcome.edits.get(piped, ())).encode())
        _summarise("Applied", outcome.applied, args, to_stderr=True)
        return outcome.result.failed

    refused = {path: reason for path, edits in outcome.edits.items() if (reason := _write(project, path, edits))}
    applied = [each for each in outcome.applied if not any(edit.span.path in refused for edit in each.fix.edits)]
    left = lint(project.with_buffers({}), selection) if refused else outcome.result
    report(left, args)
    if applied or not refused:
        _summarise("Applied", applied, args, to_stderr=args.output_format not in ("full", "concise"))
    if refused:
        raise PromptlintError("; ".join(f"{display_path(path)} was not fixed: {why}" for path, why in refused.items()))
    return left.failed or (args.exit_non_zero_on_fix and bool(applied))


def _write(project: Project, path: str, edits: list[Edit]) -> str | None:
    """Why the file was left alone, if it was."""
    try:
        write_edits(project.source(path), edits)
    except (RewriteError, UnreadableError) as error:
        return str(error)
    return None


def diff_lines(project: Project, edits_by_file: Mapping[str, list[Edit]]) -> Iterator[str]:
    """A unified diff. Lines keep the file's carriage returns and byte order mark, so that `git apply` takes it."""
    for path, edits in edits_by_file.items():
        old, mark = project.buffers.get(path), ""
        if old is None:
            data = read_bytes(path)
            old, mark = decode(path, data), "\ufeff" * data.startswith(BOM_UTF8)
        before, after = (re.findall(r".*\n|.+", mark + text) for text in (old, apply_edits(old, edits)))
        name = for_terminal(display_path(path))
        for line in unified_diff(before, after, f"a/{name}", f"b/{name}"):
            yield line.removesuffix("\n")
            if not line.endswith("\n"):
                yield "\\ No newline at end of file"


def _show_diff(project: Project, outcome: Outcome, style: Style) -> None:
    for line in diff_lines(project, outcome.edits):
        shown = for_terminal(line.removesuffix("\r")) if sys.stdout.isatty() else line
        print(style(shown, _DIFF_COLORS[line[0]]) if line[0] in _DIFF_COLORS else shown)


def _summarise(verb: str, applied: list[Applied], args: argparse.Namespace, *, to_stderr: bool) -> None:
    if not args.quiet:
        sys.stdout.flush()
        print(*_summary_lines(verb, applied), sep="\n", file=sys.stderr if to_stderr else sys.stdout)


def _summary_lines(verb: str, applied: list[Applied]) -> Iterator[str]:
    if not applied:
        yield "Nothing to fix."
        return
    files = {edit.span.path for each in applied for edit in each.fix.edits}
    unsafe = sum(not each.fix.safe for each in applied)
    fixes = f"{len(applied):,} fix{'es' * (len(applied) != 1)}" + f" ({unsafe:,} unsafe)" * bool(unsafe)
    tokens = Counter[str]()
    for each in applied:
        tokens[each.rule] += each.fix.saving
    total = f", saving {plural(tokens.total(), 'token')}" * bool(tokens.total())
    yield f"{verb} {fixes} in {plural(len(files), 'file')}{total}:"
    for rule, saving in tokens.most_common():
        # Caching lowers the price of tokens, not their number.
        yield f"{saving:>9,}  {rule}" if saving else f"{'cached':>9}  {rule}"
    if costs := [each.saved for each in applied if each.saved]:
        models = ", ".join(sorted({cost.model + " (assumed)" * cost.assumed_model for cost in costs}))
        monthly = sum(cost.per_month or 0 for cost in costs)
        money = dollars(sum(cost.per_1000_requests for cost in costs))
        traffic = f" ({dollars(monthly)} a month at the known traffic)" if monthly else ""
        yield for_terminal(f"That is {money} each time all of it is sent 1,000 times{traffic}, on {models}.")
