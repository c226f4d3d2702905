"""Lists the files of a project that could hold a prompt or a tool."""

import os
import re
from collections.abc import Iterator

from promptlint.config import Config, upwards
from promptlint.globs import Globs

DATA_SUFFIXES = (".yaml", ".yml", ".json", ".jsonc", ".toml")
TEXT_SUFFIXES = (".md", ".mdc", ".txt", ".j2", ".jinja", ".jinja2", ".prompt", ".prompty", ".tmpl")
SUFFIXES = (".py", *DATA_SUFFIXES, *TEXT_SUFFIXES, ".cursorrules")

# Other people's code and generated files.
FOREIGN_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".venv", "venv", "node_modules", "site-packages"}
    | {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}
)
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "testdata", "cassettes"})
TEST_FILE = re.compile(r"(?:test_.*|.*_test|tests|conftest)\.py")


class Walker:
    def __init__(self, config: Config) -> None:
        self._root = config.root
        self._exclude = Globs(config.root, config.settings.exclude)
        self._include = Globs(config.root, config.settings.include)
        self._prompt_files = Globs(config.root, config.settings.discovery.prompt_files)

    def walk(self, top: str) -> Iterator[str]:
        """The files under `top`, which is entered even if it is itself excluded. Links are not followed."""
        ignores = self._ignores_above(top)
        if ignores and _is_ignored(os.path.join(top, ""), ignores):
            ignores = []
        pending = [(top, ignores)]
        while pending:
            folder, ignores = pending.pop()
            try:
                with os.scandir(folder) as scan:
                    entries = {entry.name: entry for entry in scan}
            except OSError:
                continue
            if folder != top and any(marker in entries for marker in ENVIRONMENT_MARKERS):
                continue
            if ".git" in entries:
                ignores = _repository_ignores(folder)
            if ignores is not None and ".gitignore" in entries:
                ignores = [*ignores, _read_ignores(folder, ".gitignore")]
            for name, entry in entries.items():
                if entry.is_dir(follow_symlinks=False):
                    if not self._skips(name, entry.path + os.sep, ignores):
                        pending.append((entry.path, ignores))
                elif (
                    (name.lower().endswith(SUFFIXES) or self._prompt_files.matches(entry.path))
                    and entry.is_file(follow_symlinks=False)
                    and not self._skips(name, entry.path, ignores)
                ):
                    yield entry.path

    def excludes(self, path: str) -> bool:
        """Whether a walk from the root would pass this file or folder by."""
        step = os.path.join(path, "") if os.path.isdir(path) else path
        ignores = self._ignores_above(path)
        while len(path) > len(self._root):
            if self._skips(os.path.basename(path), step, ignores):
                return True
            path = os.path.dirname(path)
            step = os.path.join(path, "")
        return False

    def _skips(self, name: str, path: str, ignores: list[Globs] | None) -> bool:
        if self._exclude.matches(path):
            return True
        if path.endswith(os.sep):
            by_default = name in FOREIGN_FOLDERS or name.lower() in TEST_FOLDERS
        else:
            by_default = TEST_FILE.fullmatch(name) is not None
        return (by_default or _is_ignored(path, ignores or ())) and not self._include.matches(path)

    def _ignores_above(self, path: str) -> list[Globs] | None:
        """None outside a repository, where .gitignore files mean nothing."""
        folders = list(upwards(os.path.dirname(path)))[::-1]
        if not os.path.exists(os.path.join(folders[0], ".git")):
            return None
        return _repository_ignores(folders[0]) + [_read_ignores(folder, ".gitignore") for folder in folders]


def _is_ignored(path: str, ignores: "list[Globs] | tuple[()]") -> bool:
    for globs in reversed(ignores):
        if (verdict := globs.verdict(path)) is not None:
            return verdict
    return False


def _repository_ignores(folder: str) -> list[Globs]:
    return [_read_ignores(folder, os.path.join(".git", "info", "exclude"))]


def _read_ignores(folder: str, name: str) -> Globs:
    try:
        with open(os.path.join(folder, name), encoding="utf-8-sig", errors="replace") as stream:
            return Globs(folder, [line for line in stream if line.strip() and not line.startswith("#")])
    except (OSError, ValueError):
        return Globs(folder, ())
