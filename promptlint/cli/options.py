"""Options that several commands share."""

import argparse
from collections.abc import Iterable, Mapping, Sequence

from promptlint.languages.registry import LANGUAGES
from promptlint.project.project import Project


def add_output_format(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument("--output-format", choices=formats, default=formats[0], help="default: %(default)s")


def add_project_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="count and price for this model, whichever the input names")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--config", metavar="FILE", help="read this config file")
    source.add_argument("--isolated", action="store_true", help="ignore config files")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def add_usage_option(parser: argparse.ArgumentParser) -> None:
    purpose = "join this log, or folder of logs, to the source; may be repeated"
    parser.add_argument("--usage", action="append", default=[], metavar="LOG", help=purpose)


def open_project(
    args: argparse.Namespace, paths: Iterable[str] = (), buffers: Mapping[str, str] | None = None
) -> Project:
    return Project.open(
        paths,
        file_types=LANGUAGES,
        config_file=args.config,
        isolated=args.isolated,
        model=args.model,
        use_cache=not args.no_cache,
        exclude=getattr(args, "exclude", ()),
        force_exclude=getattr(args, "force_exclude", False),
        usage=getattr(args, "usage", ()),
        buffers=buffers,
    )
