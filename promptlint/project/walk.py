"""Lists the files of a project that could hold a prompt or a tool."""

import os
import time
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.project.cache import Cache, digest
from promptlint.project.config import Config, upwards
from promptlint.project.file_types import FileType, FileTypes
from promptlint.project.globs import Globs
from promptlint.project.source import Source, read_bytes
from promptlint.project.worktree import exclude_file, ignore_files, index_file, top_of, tracked_though_ignored

# Other people's code and generated files.
FOREIGN_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".venv", "venv", "node_modules", "site-packages"}
    | {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}
)
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
BUILD_FOLDERS = frozenset(
    {
        "dist",
        "build",
        "out",
        "coverage",
        "_build",
        "_next",
        "htmlcov",
        "storybook-static",
        "cdk.out",
        "bower_components",
    }
    | {".next", ".nuxt", ".output", ".svelte-kit", ".turbo", ".vercel", ".wrangler", ".mastra", ".yarn", ".docusaurus"}
)
TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "testdata", "cassettes"})


# A folder changed this recently could change again without its clock moving on.
SETTLE_NS = 2 * 10**9


class Listing(Struct):
    files: list[str] = []
    unreadable: dict[str, str] = {}
    """The folders that could not be listed, with why."""
    stamps: dict[str, int] = {}
    """When each folder and ignore file that decided it last changed. It holds as long as none of them does."""


class Walker:
    def __init__(
        self, config: Config, file_types: FileTypes[FileType], cache: Cache | None = None, *, lists_all: bool = False
    ) -> None:
        """With `lists_all`, tests and what the config excludes are listed too."""
        self._lists_all = lists_all
        self._root = config.root
        self._file_types = file_types
        self._exclude = Globs(config.root, () if lists_all else config.settings.exclude)
        self._include = Globs(config.root, config.settings.include)
        self._prompt_files = Globs(config.root, config.settings.discovery.prompt_files)
        self._listings = (cache or Cache()).table("listings", Listing)
        self._tracked_by_top: dict[str, frozenset[str]] = {}

    def walk(self, top: str) -> Listing:
        """What is under `top`, which is entered even if it is itself excluded. Links are not followed."""
        ignores = self._ignores_above(top)
        filters = [self._exclude, self._include, self._prompt_files, *(ignores or ())]
        key = digest(top, repr([self._lists_all, *(globs.patterns for globs in filters)]))
        listing = self._cached(key, lambda: self._list(top, ignores))
        tracked = [
            path
            for path in self._tracked_though_ignored(top)
            if path.startswith(os.path.join(top, "")) and os.path.isfile(path) and not self._is_passed_by(path, top, ())
        ]
        return replace(listing, files=sorted({*listing.files, *tracked})) if tracked else listing

    def _cached(self, key: str, make: Callable[[], Listing]) -> Listing:
        listing = self._listings.get(key)
        if listing is None or any(_stamp(path) != stamp for path, stamp in listing.stamps.items()):
            settled = time.time_ns() - SETTLE_NS
            listing = make()
            if max(listing.stamps.values()) < settled:
                self._listings.put(key, listing)
        return listing

    def _tracked_though_ignored(self, folder: str) -> frozenset[str]:
        """An ignore pattern means nothing for a file that git tracks."""
        top = top_of(folder)
        if top is None:
            return frozenset()

        def ask_git() -> Listing:
            # A new pattern can come to match a tracked file, so every tracked ignore file counts too.
            deciding = [index_file(top), exclude_file(top), os.path.join(top, ".gitignore"), *ignore_files(top)]
            return Listing(stamps={path: _stamp(path) for path in deciding}, files=tracked_though_ignored(top))

        if top not in self._tracked_by_top:
            self._tracked_by_top[top] = frozenset(self._cached(digest("tracked", top), ask_git).files)
        return self._tracked_by_top[top]

    def _list(self, top: str, ignores: list[Globs] | None) -> Listing:
        listing = Listing()

        def read_ignores(folder: str, path: str) -> Globs:
            listing.stamps[path] = _stamp(path)
            return _read_ignores(folder, path)

        if ignores and _is_ignored(os.path.join(top, ""), ignores):
            ignores = []
        pending = [(top, ignores)]
        while pending:
            folder, ignores = pending.pop()
            listing.stamps[folder] = _stamp(folder)
            try:
                with os.scandir(folder) as scan:
                    entries = {entry.name: entry for entry in scan}
            except OSError as error:
                listing.unreadable[folder] = error.strerror or str(error)
                continue
            if folder != top and not ENVIRONMENT_MARKERS.isdisjoint(entries):
                continue
            if ".git" in entries:
                ignores = [read_ignores(folder, exclude_file(folder))]
            if ignores is not None and ".gitignore" in entries:
                ignores = [*ignores, read_ignores(folder, entries[".gitignore"].path)]
            for name, entry in entries.items():
                if entry.is_dir(follow_symlinks=False):
                    if not self._skips(name, entry.path + os.sep, ignores):
                        pending.append((entry.path, ignores))
                elif (
                    self.is_candidate(entry.path)
                    and entry.is_file(follow_symlinks=False)
                    and not self._skips(name, entry.path, ignores)
                    and not self._is_build_output(entry.path, top)
                ):
                    listing.files.append(entry.path)
        listing.files.sort()
        return listing

    def is_candidate(self, file: str) -> bool:
        """Whether its suffix is known, or the config lists it."""
        return self._file_types.get(file) is not None or self._prompt_files.matches(file)

    def excludes(self, path: str) -> bool:
        """Whether a walk from the root would pass this file or folder by."""
        if not self._is_passed_by(path, self._root, self._ignores_above(path)):
            return False
        is_tracked = path in self._tracked_though_ignored(os.path.dirname(path))
        return not is_tracked or self._is_passed_by(path, self._root, ())

    def config_excludes(self, path: str) -> bool:
        """Whether `exclude` lists the file or a folder above it."""
        return self._exclude.matches(path)

    def _is_passed_by(self, path: str, top: str, ignores: Sequence[Globs] | None) -> bool:
        step = os.path.join(path, "") if os.path.isdir(path) else path
        if step == path and (os.path.islink(path) or not self.is_candidate(path)):
            return True
        if self._is_build_output(step, top):
            return True
        while len(path) > len(top):
            if self._skips(os.path.basename(path), step, ignores):
                return True
            path = os.path.dirname(path)
            step = os.path.join(path, "")
        return False

    def _is_build_output(self, path: str, top: str) -> bool:
        """A build folder's other files are still read. The folder itself counts, so that naming it reads them all."""
        file_type = self._file_types.read_as(path)
        if not (file_type.is_built or path.endswith(os.sep)):
            return False
        *folders, name = path[len(top) :].split(os.sep)
        # What is below `src` is written by hand, as a command named `build` is.
        folders = folders[: folders.index("src")] if "src" in folders else folders
        is_output = not BUILD_FOLDERS.isdisjoint(folders) or file_type.is_build_output(name)
        return is_output and not self._include.matches(path)

    def _skips(self, name: str, path: str, ignores: Sequence[Globs] | None) -> bool:
        if self._exclude.matches(path):
            return True
        if path.endswith(os.sep):
            by_default = name in FOREIGN_FOLDERS or (name.lower() in TEST_FOLDERS and not self._lists_all)
        else:
            by_default = self._file_types.read_as(name).is_test(name) and not self._lists_all
        return (by_default or _is_ignored(path, ignores or ())) and not self._include.matches(path)

    def _ignores_above(self, path: str) -> list[Globs] | None:
        """None outside a repository, where .gitignore files mean nothing."""
        folders = list(upwards(os.path.dirname(path)))[::-1]
        if not os.path.exists(os.path.join(folders[0], ".git")):
            return None
        repository = _read_ignores(folders[0], exclude_file(folders[0]))
        return [repository, *(_read_ignores(folder, os.path.join(folder, ".gitignore")) for folder in folders)]


def _is_ignored(path: str, ignores: Sequence[Globs]) -> bool:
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


def _read_ignores(folder: str, path: str) -> Globs:
    # Like git, we do not follow a link that came with the repository.
    is_link = os.path.basename(path) == ".gitignore" and os.path.islink(path)
    try:
        data = read_bytes(path) if os.path.isfile(path) and not is_link else b""
    except UnreadableError:
        data = b""
    lines = Source(path, data.decode("utf-8-sig", "replace")).lines
    return Globs(folder, [line for line in lines if line.strip() and not line.startswith("#")])
