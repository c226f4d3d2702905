"""Turns the logs that a user names into a list of files."""

import os
from collections.abc import Iterable, Iterator
from glob import glob

from promptlint.errors import PromptlintError

SUFFIXES = (".jsonl", ".ndjson", ".json")


def log_files(names: Iterable[str], root: str = "") -> list[str]:
    """For files, folders and globs. Oldest first, so that a response that a fork copied stays with its own session."""
    found: dict[str, str] = {}
    for name in names:
        path = os.path.join(root, os.path.expanduser(name))
        matches = (
            [path] if os.path.exists(path) else glob(os.path.expanduser(name), root_dir=root or None, recursive=True)
        )
        if not matches:
            raise PromptlintError(f"{name}: no such log")
        for match in (os.path.join(root, each) for each in matches):
            for file in _files_in(match) if os.path.isdir(match) else [match]:
                found.setdefault(os.path.realpath(file), file)
    return sorted(filter(os.path.exists, found.values()), key=lambda file: (os.path.getmtime(file), file))


def claude_code_folder() -> str:
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(os.path.expanduser("~"), ".claude")
    return os.path.join(home, "projects")


def _files_in(top: str) -> Iterator[str]:
    for folder, _, names in os.walk(top):
        # Beside its transcripts, Claude Code keeps indexes and the results of tools, which are not logs.
        has_transcripts = os.path.basename(folder) in ("subagents", "tool-results") or "sessions-index.json" in names
        suffixes = ".jsonl" if has_transcripts else SUFFIXES
        paths = (os.path.join(folder, name) for name in names if name.lower().removesuffix(".gz").endswith(suffixes))
        yield from filter(os.path.isfile, paths)
