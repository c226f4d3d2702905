"""`--output-file`, and the format and style that follow from it."""

import argparse
import io
import os
import sys
from collections.abc import Iterable, Sequence

from promptlint.errors import PromptlintError
from promptlint.output.style import Style
from promptlint.project.atomic import write_atomically

REPORT_FORMATS = ("text", "json", "markdown", "html")
FORMAT_OF_SUFFIX = {".json": "json", ".sarif": "sarif", ".md": "markdown", ".html": "html", ".htm": "html"}


def add_output_file(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("-o", "--output-file", metavar="FILE", help="write here, not to standard output")


def add_report_options(parser: argparse.ArgumentParser) -> None:
    purpose = "default: by the output file's ending, else text"
    parser.add_argument("--output-format", choices=REPORT_FORMATS, help=purpose)
    add_output_file(parser)
    parser.add_argument("--all", action="store_true", help="show every row and part, not just the heaviest")


def chosen_format(args: argparse.Namespace, formats: Sequence[str]) -> str:
    """The one asked for, else the one that the file's ending names, else the first."""
    by_ending = FORMAT_OF_SUFFIX.get(os.path.splitext(args.output_file or "")[1].lower(), "")
    return args.output_format or (by_ending if by_ending in formats else formats[0])


def style_for(args: argparse.Namespace, color: str = "auto") -> Style:
    """A file is coloured only with `--color always`."""
    if args.output_file:
        return Style(io.StringIO(), "always" if color == "always" else "never")
    return Style(sys.stdout, color)


def refuse_to_overwrite(args: argparse.Namespace, inputs: Iterable[str], being: str) -> None:
    if args.output_file and os.path.realpath(args.output_file) in map(os.path.realpath, inputs):
        raise PromptlintError(f"--output-file would overwrite {args.output_file}, which is being {being}")


def write_output(text: str, args: argparse.Namespace) -> None:
    if not args.output_file:
        sys.stdout.write(text)
        return
    path, data = os.path.abspath(args.output_file), text.encode(errors="replace")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if _can_be_replaced(path):
            write_atomically(path, data)
        else:
            with open(path, "wb") as stream:
                stream.write(data)
    except OSError as error:
        raise PromptlintError(f"{args.output_file}: {error.strerror}") from None


def _can_be_replaced(path: str) -> bool:
    """A device, a pipe and a link, such as /dev/stdout, must stay what they are, and a read-only file must refuse."""
    if not os.path.lexists(path):
        return True
    is_plain_file = os.path.isfile(path) and not os.path.islink(path)
    return is_plain_file and os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)
