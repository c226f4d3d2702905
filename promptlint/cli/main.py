"""Picks the command and turns errors into exit codes."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import NoReturn, cast

from promptlint.errors import PromptlintError
from promptlint.version import __version__

# Each is a module of this package with `add_arguments(parser)` and `run(args) -> int`, loaded only when chosen.
COMMANDS = {
    "check": "Lint prompts and tools (the default command)",
    "report": "List everything found, ranked by weight and cost",
    "count": "Count the tokens of a text, a tool list or request bodies",
    "simulate": "Compare what a conversation costs under each history strategy",
    "usage": "Show where a real bill came from, using logs",
    "diff": "Show the token change against a git revision",
    "history": "Show each committed version of a prompt",
    "optimize": "Cut or rewrite a prompt, checked on your own tasks",
    "snapshot": "Record the tools of the configured MCP servers",
    "rule": "Explain the rules",
}


def main() -> NoReturn:
    code = _guarded()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Taking apart a parse tree or a vocabulary object by object would add a tenth to a long run.
    os._exit(code)


def _guarded() -> int:
    # Parse trees and vocabularies are millions of long-lived objects; collecting among them is wasted time.
    gc.set_threshold(5_000_000, 1000, 1000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        _import_msgspec()
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except OSError as error:
        # A full disk, say, or a working directory that is gone.
        with suppress(OSError):
            print(f"promptlint: error: {error}", file=sys.stderr)
        return 2
    except Exception:
        import traceback

        traceback.print_exc()
        print("promptlint: internal error; please report it with the traceback above", file=sys.stderr)
        return 2
    return code


def _import_msgspec() -> None:
    """It takes typing_extensions if it can, which adds a tenth to a warm run and nothing on Python 3.11 and later."""
    if sys.modules.setdefault("typing_extensions", cast(ModuleType, None)) is None:
        import_module("msgspec")
        del sys.modules["typing_extensions"]


def run(arguments: Sequence[str]) -> int:
    named = bool(arguments) and arguments[0] in COMMANDS
    name = arguments[0] if named else "check"
    parser = argparse.ArgumentParser(
        prog=f"promptlint {name}" if named else "promptlint",
        description=COMMANDS[name] + "." if named else _overview(),
        # It is made for each argument, and would import shutil to learn the width.
        formatter_class=partial(argparse.HelpFormatter, width=80),
        allow_abbrev=False,
    )
    parser.add_argument("-V", "--version", action="version", version=f"promptlint {__version__}")
    command = import_module(f"promptlint.cli.{name}")
    command.add_arguments(parser)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    try:
        code: int = command.run(parser.parse_intermixed_args(arguments[named:]))
    except PromptlintError as error:
        from promptlint.output.escape import for_terminal

        advice = "" if named else _misspelt_command(arguments)
        print(f"promptlint: error: {for_terminal(str(error))}{advice}", file=sys.stderr)
        return 2
    return code


def _misspelt_command(arguments: Sequence[str]) -> str:
    """A misspelt command is taken for a path to check."""
    from difflib import get_close_matches

    if not arguments or arguments[0].startswith("-") or os.path.exists(arguments[0]):
        return ""
    close = get_close_matches(arguments[0], COMMANDS, 1, cutoff=0.75)
    return f"; did you mean `promptlint {close[0]}`?" if close else ""


def _overview() -> str:
    commands = "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items())
    return (
        "Finds the prompts and tools in your code, weighs them as the provider bills them, and flags waste.\n\n"
        f"commands (see `promptlint COMMAND --help`):\n{commands}\n\n"
        "exit codes: 0 nothing above a hint, 1 warnings or errors, 2 bad usage or config"
    )
