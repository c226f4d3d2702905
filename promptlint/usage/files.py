"""Turns the logs that a user names into a list of files."""

import os
from collections.abc import Iterable, Iterator
from glob import glob

from promptlint.errors import PromptlintError
from promptlint.project.source import lies_in

SUFFIXES = (".jsonl", ".ndjson", ".json")


def log_files(names: Iterable[str], root: str = "") -> list[str]:
    """For files, folders and globs. Oldest first, so that a response that a fork copied stays with its own session.

    Names relative to a `root` come from the project's config, which may lead only to plain files inside it.
    """
    found: dict[str, str] = {}
    for name in names:
        path = os.path.join(root, os.path.expanduser(name))
        matches = [path] if os.path.exists(path) else _matching(os.path.expanduser(name), root)
        if not matches:
            origin = " (named by `usage` in the config)" if root and not os.path.isabs(name) else ""
            raise PromptlintError(f"{name}: no such log{origin}")
        is_confined = bool(root) and not os.path.isabs(name)
        for match in (os.path.join(root, entry) for entry in matches):
            may_enter = os.path.isdir(match) and (not is_confined or lies_in(match, root))
            for file in _files_in(match) if may_enter else [match]:
                if is_confined and not (os.path.isfile(file) and lies_in(file, root)):
                    raise PromptlintError(f"{file}: not a file inside the project; name it with --usage")
                found.setdefault(os.path.realpath(file), file)
    return sorted(filter(os.path.exists, found.values()), key=lambda file: (os.path.getmtime(file), file))


def claude_code_folder() -> str:
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(os.path.expanduser("~"), ".claude")
    return os.path.join(home, "projects")


def codex_folders() -> list[str]:
    home = os.environ.get("CODEX_HOME") or os.path.join(os.path.expanduser("~"), ".codex")
    return [os.path.join(home, name) for name in ("sessions", "archived_sessions")]


def _matching(pattern: str, root: str) -> list[str]:
    """The `**` of `glob` follows links, and two that loop would keep it busy for ever. A walk does not follow them."""
    head, stars, tail = pattern.replace(os.sep, "/").partition("**/")
    if not stars:
        return glob(pattern, root_dir=root or None)
    tops = [os.path.join(root, entry) for entry in glob(head or os.curdir, root_dir=root or None)]
    folders = [folder for top in tops for folder, _, _ in os.walk(top)]
    return [os.path.join(folder, entry) for folder in folders for entry in glob(tail or "*", root_dir=folder)]


def _files_in(top: str) -> Iterator[str]:
    for folder, _, names in os.walk(top):
        # Beside its transcripts, Claude Code keeps indexes and the results of tools, which are not logs.
        has_transcripts = os.path.basename(folder) in ("subagents", "tool-results") or "sessions-index.json" in names
        suffixes = ".jsonl" if has_transcripts else SUFFIXES
        paths = (os.path.join(folder, name) for name in names if _unpacked(name).endswith(suffixes))
        yield from filter(os.path.isfile, paths)


def _unpacked(name: str) -> str:
    return name.lower().removesuffix(".gz").removesuffix(".zst")
