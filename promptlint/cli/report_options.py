"""The output options of the commands that write a report."""

import argparse
import os
import sys

from promptlint.errors import PromptlintError
from promptlint.output.style import Style

FORMATS = ("text", "json", "markdown", "html")
FORMAT_OF_SUFFIX = {".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output-format", choices=FORMATS, help="default: by the output file's ending, else text")
    parser.add_argument("-o", "--output-file", metavar="FILE", help="write the report here")
    parser.add_argument("--all", action="store_true", help="show every row and part, not just the heaviest")


def format_of(args: argparse.Namespace) -> str:
    suffix = os.path.splitext(args.output_file or "")[1].lower()
    return args.output_format or FORMAT_OF_SUFFIX.get(suffix, "text")


def style_for(args: argparse.Namespace) -> Style:
    return Style(sys.stdout, "never" if args.output_file else "auto")


def write_output(text: str, args: argparse.Namespace) -> None:
    if not args.output_file:
        print(text)
        return
    try:
        with open(args.output_file, "w", encoding="utf-8", errors="replace") as stream:
            print(text, file=stream)
    except OSError as error:
        raise PromptlintError(f"{args.output_file}: {error.strerror}") from None
