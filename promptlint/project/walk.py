"""Lists the files of a project that could hold a prompt or a tool."""

import os
import time

from msgspec import Struct

from promptlint.errors import UnreadableError
from promptlint.project.cache import Cache, digest
from promptlint.project.config import Config, upwards
from promptlint.project.file_types import FileType, FileTypes
from promptlint.project.globs import Globs
from promptlint.project.source import Source, read_bytes

# Other people's code and generated files.
FOREIGN_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".venv", "venv", "node_modules", "site-packages"}
    | {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}
)
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
REPOSITORY_IGNORES = os.path.join(".git", "info", "exclude")
TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "testdata", "cassettes"})


# A folder changed this recently could change again without its clock moving on.
SETTLE_NS = 2 * 10**9


class Listing(Struct):
    files: list[str] = []
    stamps: dict[str, int] = {}
    """When each folder and ignore file that decided it last changed. It holds as long as none of them does."""


class Walker:
    def __init__(self, config: Config, file_types: FileTypes[FileType], cache: Cache | None = None) -> None:
        self._root = config.root
        self._file_types = file_types
        self._exclude = Globs(config.root, config.settings.exclude)
        self._include = Globs(config.root, config.settings.include)
        self._prompt_files = Globs(config.root, config.settings.discovery.prompt_files)
        self._listings = (cache or Cache()).table("listings", Listing)

    def walk(self, top: str) -> list[str]:
        """The files under `top`, which is entered even if it is itself excluded. Links are not followed."""
        ignores = self._ignores_above(top)
        filters = [self._exclude, self._include, self._prompt_files, *(ignores or ())]
        key = digest(top, repr([globs.patterns for globs in filters]))
        listing = self._listings.get(key)
        if listing is None or any(_stamp(path) != stamp for path, stamp in listing.stamps.items()):
            settled = time.time_ns() - SETTLE_NS
            listing = self._list(top, ignores)
            if max(listing.stamps.values()) < settled:
                self._listings.put(key, listing)
        return listing.files

    def _list(self, top: str, ignores: list[Globs] | None) -> Listing:
        listing = Listing()

        def read_ignores(folder: str, name: str) -> Globs:
            path = os.path.join(folder, name)
            listing.stamps[path] = _stamp(path)
            return _read_ignores(folder, name)

        if ignores and _is_ignored(os.path.join(top, ""), ignores):
            ignores = []
        pending = [(top, ignores)]
        while pending:
            folder, ignores = pending.pop()
            listing.stamps[folder] = _stamp(folder)
            try:
                with os.scandir(folder) as scan:
                    entries = {entry.name: entry for entry in scan}
            except OSError:
                continue
            if folder != top and any(marker in entries for marker in ENVIRONMENT_MARKERS):
                continue
            if ".git" in entries:
                ignores = [read_ignores(folder, REPOSITORY_IGNORES)]
            if ignores is not None and ".gitignore" in entries:
                ignores = [*ignores, read_ignores(folder, ".gitignore")]
            for name, entry in entries.items():
                if entry.is_dir(follow_symlinks=False):
                    if not self._skips(name, entry.path + os.sep, ignores):
                        pending.append((entry.path, ignores))
                elif (
                    self.is_candidate(entry.path)
                    and entry.is_file(follow_symlinks=False)
                    and not self._skips(name, entry.path, ignores)
                ):
                    listing.files.append(entry.path)
        listing.files.sort()
        return listing

    def is_candidate(self, file: str) -> bool:
        """Whether its suffix is known, or the config lists it."""
        return self._file_types.get(file) is not None or self._prompt_files.matches(file)

    def excludes(self, path: str) -> bool:
        """Whether a walk from the root would pass this file or folder by."""
        step = os.path.join(path, "") if os.path.isdir(path) else path
        if step == path and (os.path.islink(path) or not self.is_candidate(path)):
            return True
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
            by_default = self._file_types.read_as(name).is_test(name)
        return (by_default or _is_ignored(path, ignores or ())) and not self._include.matches(path)

    def _ignores_above(self, path: str) -> list[Globs] | None:
        """None outside a repository, where .gitignore files mean nothing."""
        folders = list(upwards(os.path.dirname(path)))[::-1]
        if not os.path.exists(os.path.join(folders[0], ".git")):
            return None
        repository = _read_ignores(folders[0], REPOSITORY_IGNORES)
        return [repository, *(_read_ignores(folder, ".gitignore") for folder in folders)]


def _is_ignored(path: str, ignores: "list[Globs] | tuple[()]") -> bool:
    for globs in reversed(ignores):
        if (verdict := globs.verdict(path)) is not None:
            return verdict
    return False


def _stamp(path: str) -> int:
    try:
        status = os.stat(path)
    except OSError:
        return 0
    # Tools that copy files set the modification time back, but cannot set this one.
    return max(status.st_mtime_ns, status.st_ctime_ns)


def _read_ignores(folder: str, name: str) -> Globs:
    path = os.path.join(folder, name)
    # Like git, we do not follow a link that came with the repository.
    is_link = name != REPOSITORY_IGNORES and os.path.islink(path)
    try:
        data = read_bytes(path) if os.path.isfile(path) and not is_link else b""
    except UnreadableError:
        data = b""
    lines = Source(path, data.decode("utf-8-sig", "replace")).lines
    return Globs(folder, [line for line in lines if line.strip() and not line.startswith("#")])
