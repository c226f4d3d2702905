"""`promptlint check`, the default command."""

import argparse
import os
import sys

from promptlint.cli.options import add_project_options, add_usage_option, open_project
from promptlint.cli.output_file import add_output_file, chosen_format, refuse_to_overwrite, style_for, write_output
from promptlint.errors import PromptlintError, UnreadableError
from promptlint.languages.registry import LANGUAGES
from promptlint.lint.engine import Result, lint
from promptlint.lint.registry import load_rules
from promptlint.lint.selection import RuleSet, Selection
from promptlint.output.check import check_lines, settings_json
from promptlint.output.escape import display_path, for_terminal, to_json
from promptlint.output.progress import progress_bar
from promptlint.project.project import Project
from promptlint.project.source import read_limited

FORMATS = ("full", "concise", "json", "github", "sarif")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] [PATH ...]"
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders to report on (default: .)")
    parser.add_argument("--output-format", choices=FORMATS, help="default: by the output file's ending, else full")
    add_project_options(parser)
    add_usage_option(parser)

    rules = parser.add_argument_group("rules (comma-separated names, `prefix*` or ALL; see `promptlint rule`)")
    for flag, purpose in (
        ("--select", "run only these, and show their hints"),
        ("--extend-select", "run these too, and show their hints"),
        ("--ignore", "do not run these"),
    ):
        rules.add_argument(flag, action="extend", type=_comma_list, metavar="RULES", help=purpose)
    rules.add_argument("--since", metavar="REV", help="report only what is new or worse since this git revision")
    rules.add_argument("--add-ignores", action="store_true", help="write a suppression comment for each finding shown")
    rules.add_argument("--reason", metavar="TEXT", help="what --add-ignores writes after each comment")

    fixing = parser.add_argument_group("fixes")
    fixing.add_argument("--fix", action="store_true", help="apply the fixes that lose nothing, those of hints too")
    fixing.add_argument("--unsafe-fixes", action="store_true", help="with --fix or --diff, also those to review")
    fixing.add_argument(
        "--keep-words",
        action="store_true",
        help="with --fix or --diff, just those that leave the model's words alone: caching and compact JSON",
    )
    fixing.add_argument("--diff", action="store_true", help="show what --fix would change, and write nothing")
    fixing.add_argument("--exit-non-zero-on-fix", action="store_true", help="exit with 1 if a file was changed")

    files = parser.add_argument_group("files")
    files.add_argument(
        "--exclude",
        "--extend-exclude",
        action="extend",
        type=_comma_list,
        default=[],
        metavar="GLOBS",
        help="skip these too",
    )
    files.add_argument("--force-exclude", action="store_true", help="treat named files as a walk would, as hooks need")
    files.add_argument("--stdin-filename", metavar="PATH", help="lint standard input as if it were this file")
    files.add_argument("--show-files", action="store_true", help="list the files that would be checked, and stop")
    files.add_argument("--show-settings", action="store_true", help="show the settings that would apply, and stop")

    output = parser.add_argument_group("output")
    output.add_argument("--show-hints", action="store_true", help="show each hint, not just how many there are")
    output.add_argument("--statistics", action="store_true", help="show how many findings each rule has")
    output.add_argument("-q", "--quiet", action="store_true", help="show findings, but no summary")
    add_output_file(output)
    output.add_argument("--color", choices=("auto", "always", "never"), default="auto", help="default: %(default)s")
    output.add_argument("-e", "--exit-zero", action="store_true", help="exit with 0 even if there are findings")


def run(args: argparse.Namespace) -> int:
    args.output_format = chosen_format(args, FORMATS)
    _refuse_conflicts(args)
    project = _open(args)
    selection = Selection(
        select=None if args.select is None else tuple(args.select),
        extend_select=tuple(args.extend_select or ()),
        ignore=tuple(args.ignore or ()),
        show_hints=args.show_hints,
        since=args.since,
    )
    if args.show_files:
        for path in project.checked_files:
            print(for_terminal(display_path(path)))
        return 0
    if args.show_settings:
        print(to_json(settings_json(project, RuleSet(load_rules(), project.config, selection))))
        return 0

    with progress_bar() as progress:
        result = lint(project, selection, progress)
    try:
        if args.add_ignores:
            failed = _add_ignores(result, args.reason or "")
        elif args.fix or args.diff:
            from promptlint.cli.fixing import run_fixes

            failed = run_fixes(result, selection, args, _write)
        else:
            failed = result.failed
            _write(result, args)
    finally:
        project.cache.save()
    return int(failed and not args.exit_zero)


def _comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _refuse_conflicts(args: argparse.Namespace) -> None:
    if args.select == []:
        raise PromptlintError("--select needs the name of a rule; see `promptlint rule`")
    if args.reason and not args.add_ignores:
        raise PromptlintError("--reason only goes with --add-ignores")
    if args.add_ignores and (args.fix or args.diff):
        raise PromptlintError("--add-ignores cannot be combined with --fix or --diff")
    if args.unsafe_fixes and not (args.fix or args.diff):
        raise PromptlintError("--unsafe-fixes only goes with --fix or --diff")
    if args.keep_words and not (args.fix or args.diff):
        raise PromptlintError("--keep-words only goes with --fix or --diff")
    if args.diff and (args.output_format not in ("full", "concise") or args.output_file):
        raise PromptlintError("--diff prints a patch, so it takes no --output-format or --output-file")
    if args.statistics and args.output_format not in ("full", "concise"):
        raise PromptlintError(f"--statistics cannot be shown as {args.output_format}")
    if args.stdin_filename or "-" in args.paths:
        if not args.stdin_filename:
            raise PromptlintError("to read standard input, say which file it is with --stdin-filename")
        if set(args.paths) - {"-", args.stdin_filename}:
            raise PromptlintError("--stdin-filename cannot be combined with other paths")
        if args.add_ignores:
            raise PromptlintError("--add-ignores edits files, so it cannot read standard input")


def _open(args: argparse.Namespace) -> Project:
    if not args.stdin_filename:
        return open_project(args, args.paths)
    path = os.path.abspath(args.stdin_filename)
    try:
        text = LANGUAGES.decode(path, read_limited(sys.stdin.buffer))
    except UnreadableError as error:
        raise PromptlintError(f"standard input: {error}") from None
    return open_project(args, [path], {path: text})


def _write(result: Result, args: argparse.Namespace) -> None:
    refuse_to_overwrite(args, result.project.named_files, "checked")
    style = style_for(args, args.color)
    lines = check_lines(result, args.output_format, style, statistics=args.statistics, quiet=args.quiet)
    write_output("".join(line + "\n" for line in lines), args)


def _add_ignores(result: Result, reason: str) -> bool:
    """Whether any warning or error is left."""
    from promptlint.lint.add_ignores import add_ignores
    from promptlint.output.ignores import added_ignores_lines

    added = add_ignores(result, reason)
    print("\n".join(added_ignores_lines(added, result.project)))
    return any(finding.severity != "hint" for _, left in added.left.values() for finding in left)
