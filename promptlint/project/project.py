"""A project's config, files and cache: what every command and the language server start from."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from promptlint.errors import PromptlintError, UnreadableError
from promptlint.project.cache import Cache
from promptlint.project.config import CONFIG_NAMES, Config, config_in, find_config, load_config, upwards
from promptlint.project.file_types import FileType, FileTypes
from promptlint.project.source import Source, is_notebook, lies_in, read_bytes
from promptlint.project.walk import Listing, Walker

Progress = Callable[[int, int], None]
"""Told how many files are done, and how many there are."""


class Project:
    """A view of the files at one moment. Use `with_buffers` to look again."""

    is_read_alone = False
    """Whether discovery has to stay in this process."""
    keeps_searched_bytes = True

    def __init__(
        self,
        config: Config,
        file_types: FileTypes[FileType],
        targets: Iterable[str],
        cache: Cache,
        *,
        as_walked: bool = False,
    ) -> None:
        self.config = config
        self.file_types = file_types
        self.root = config.root
        self.settings = config.settings
        self.targets = tuple(targets)
        """The absolute files and folders to report on. The rest of the project is only resolved against."""
        self._target_files = frozenset(target for target in self.targets if not os.path.isdir(target))
        self.named_files = frozenset[str]() if as_walked else self._target_files
        """The files that the user picked. A hook names every staged file, which says nothing about any of them."""
        self.cache = cache
        self.buffers: Mapping[str, str] = {}
        """Unsaved text that stands in for files, by absolute path."""
        self.stamps: dict[str, str] = {}
        """The answers that `FileStamps` has given for this view."""
        self._sources: dict[str, Source] = {}
        self._searched: dict[str, bytes] = {}
        self._held_folders: dict[str, bool] = {}
        self._open_inner: _Opener | None = None
        """None where one config was chosen for everything."""

    def __getstate__(self) -> dict[str, object]:
        """A copy reads for itself what it searches."""
        return self.__dict__ | {"_searched": {}}

    @classmethod
    def open(
        cls,
        paths: Iterable[str | os.PathLike[str]] = (".",),
        *,
        file_types: FileTypes[FileType],
        config_file: str | None = None,
        isolated: bool = False,
        model: str | None = None,
        use_cache: bool = True,
        exclude: Iterable[str] = (),
        force_exclude: bool = False,
        usage: Iterable[str] = (),
        buffers: Mapping[str, str] | None = None,
    ) -> "Project":
        """`file_types` is `promptlint.languages.registry.LANGUAGES`, which this layer cannot import."""
        given = {os.path.abspath(path): path for path in paths} or {os.getcwd(): "."}
        for target, path in given.items():
            if not (os.path.isfile(target) or os.path.isdir(target) or target in (buffers or ())):
                raise PromptlintError(f"{path}: no such file or folder")
        targets = list(given)
        # A hook passes files in batches, and each batch must get the config that `promptlint .` would.
        here = os.getcwd()
        pinned = force_exclude and os.path.commonpath([here, *targets]) == here and find_config(here)
        config = load_config(
            [here] if pinned else targets, file_types, file=config_file, isolated=isolated, model=model
        )
        logs = tuple(os.path.abspath(os.path.expanduser(log)) for log in usage)
        has_inner = not (config_file or isolated)
        opener = _Opener(file_types, logs, buffers or {}, use_cache, force_exclude, has_inner)
        return opener(config, targets, list(exclude))

    def with_buffers(self, buffers: Mapping[str, str], *, walk_again: bool = False) -> "Project":
        """The same project and cache, with these texts in place of the files on disk."""
        other = copy(self)
        other.buffers = buffers
        other.stamps, other._sources, other._held_folders = {}, {}, {}
        if walk_again:
            for name in ("files", "_listings", "_file_set", "_reported", "_inner"):
                other.__dict__.pop(name, None)
        return other

    @cached_property
    def files(self) -> list[str]:
        """Every file to discover in: the targets and, in a real project, all the rest."""
        # Not a set: each walk comes sorted, which makes the last sort nearly free.
        found = dict.fromkeys(file for listing in self._listings for file in listing.files)
        found |= dict.fromkeys(self._target_files)
        # A buffer that was never saved is on no walk.
        unsaved = [path for path in self.buffers if path not in found and not os.path.exists(path)]
        return sorted([*found, *(path for path in unsaved if self.holds(path) and not self._walker.excludes(path))])

    @property
    def unreadable_folders(self) -> dict[str, str]:
        """Those that a walk could not list, with why."""
        return {folder: reason for listing in self._listings for folder, reason in listing.unreadable.items()}

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.config, self.file_types, self.cache)

    @cached_property
    def _listings(self) -> list[Listing]:
        whole = self.config.is_project or self.root in self.targets
        apart = [
            target
            for target in self.targets
            if target not in self._target_files
            and target != self.root
            and (not whole or not self.holds(target) or self._walker.excludes(target))
        ]
        return [self._walker.walk(folder) for folder in ([self.root, *apart] if whole else apart)]

    @property
    def inner(self) -> list["Project"]:
        """The projects below this one that have a config of their own and hold some of the targets."""
        return [project.with_buffers(self.buffers) for project in self._inner]

    @property
    def config_tree(self) -> Config:
        """The config with those of the inner projects, which takes a walk to find."""
        return (
            replace(self.config, inner=tuple(below.config_tree for below in self._inner))
            if self._inner
            else self.config
        )

    @cached_property
    def _inner(self) -> list["Project"]:
        if self._open_inner is None:
            return []
        endings = tuple(os.sep + name for name in CONFIG_NAMES)
        folders = {os.path.dirname(file) for file in self.files if file.endswith(endings) and self._is_targeted(file)}
        for folder in {os.path.dirname(path) for path in (*self._target_files, *self._reported)}:
            folders.update(upwards(folder))
        projects: list[Project] = []
        for folder in sorted(folders):
            is_deeper = any(_is_below(folder, project.root) for project in projects)
            if _is_below(folder, self.root) and not is_deeper and (found := config_in(folder)):
                config = replace(self.config, root=folder, is_project=True, file=found[0], settings=found[1])
                targets = [target for target in self.targets if _is_below(target, folder)]
                is_whole = self._is_targeted(found[0]) and found[0] not in self._target_files
                projects.append(self._open_inner(config, [folder, *targets] if is_whole else targets, []))
        return projects

    def is_inner(self, path: str) -> bool:
        """Whether a config below this project's decides what is said about the path."""
        return any(_is_below(path, project.root) for project in self._inner)

    @property
    def checked_files(self) -> list[str]:
        """The files that are reported on, under this config or one further down."""
        inner = (file for project in self._inner for file in project.checked_files)
        return (
            sorted(filter(self.reports_on, {*self.files, *inner}))
            if self._inner
            else [*filter(self.reports_on, self.files)]
        )

    @cached_property
    def _reported(self) -> tuple[str, ...]:
        return tuple(os.path.join(target, "") for target in self.targets if target not in self._target_files)

    def _is_targeted(self, path: str) -> bool:
        return path in self._target_files or (path + os.sep).startswith(self._reported)

    def reports_on(self, path: str) -> bool:
        """Whether the path was asked about, and neither this config nor one further down excludes it."""
        if not self._is_targeted(path):
            return False
        if not self._inner:
            return True
        inner = next((project for project in self._inner if _is_below(path, project.root)), None)
        if inner is None:
            return True
        # A file that only code leads to is on neither walk.
        is_kept = path in inner._file_set or path not in self._file_set
        is_excluded = path not in self.named_files and self._walker.config_excludes(path)
        return is_kept and not is_excluded and inner.reports_on(path)

    @cached_property
    def _file_set(self) -> frozenset[str]:
        return frozenset(self.files)

    def holds(self, path: str) -> bool:
        """Whether the path lies inside the project once links are resolved, so that code may lead us to it."""
        folder, name = os.path.split(path)
        if folder not in self._held_folders:
            is_held = self.holds(folder) if _is_below(folder, self.root) else lies_in(folder, self.root)
            self._held_folders[folder] = is_held
        is_plain = self._held_folders[folder] and name != os.pardir and not _is_link(path)
        return is_plain or lies_in(path, self.root)

    def source(self, path: str) -> Source:
        """Raises `UnreadableError`."""
        if path not in self._sources:
            self._sources[path] = self.file_types.read_as(path).source_of(path, self.text_of(path))
        return self._sources[path]

    def text_of(self, path: str) -> str:
        """All of the file, which for a notebook is its JSON. Raises `UnreadableError`."""
        text = self.buffers[path] if path in self.buffers else self.file_types.decode(path, read_bytes(path))
        return text.removeprefix("\ufeff")

    def bytes_of(self, path: str) -> bytes:
        """What a search looks at: of a notebook only the code, unless it is damaged. Raises `UnreadableError`."""
        if is_notebook(path):
            with suppress(UnreadableError):
                return self.source(path).text.encode(errors="replace")
        buffer = self.buffers.get(path)
        return read_bytes(path) if buffer is None else buffer.encode(errors="replace")

    def searched_bytes(self, path: str) -> bytes:
        """`bytes_of`, or nothing for a file that cannot be read."""
        if (data := self._searched.get(path)) is None:
            try:
                data = self.bytes_of(path)
            except UnreadableError:
                data = b""
            if self.keeps_searched_bytes:
                self._searched[path] = data
        return data


class _Opener(Struct, frozen=True):
    """Opens a project, and those inside it in the same way."""

    file_types: FileTypes[FileType]
    logs: tuple[str, ...]
    buffers: Mapping[str, str]
    use_cache: bool
    force_exclude: bool
    has_inner: bool

    def __call__(self, config: Config, targets: list[str], excluded: list[str]) -> Project:
        settings = replace(
            config.settings, exclude=(*config.settings.exclude, *excluded), usage=self.logs or config.settings.usage
        )
        config, cache = replace(config, settings=settings), Cache(config.root if self.use_cache else None)
        if self.force_exclude:
            walker = Walker(config, self.file_types, cache)
            targets = [
                target
                for target in targets
                if not walker.excludes(target)
                or (self.has_inner and walker.is_candidate(target) and _has_inner_config(target, config.root))
            ]
        project = Project(config, self.file_types, targets, cache, as_walked=self.force_exclude)
        project.buffers = self.buffers
        project._open_inner = self if self.has_inner else None
        return project


def _has_inner_config(path: str, root: str) -> bool:
    return any(_is_below(folder, root) and config_in(folder) for folder in upwards(os.path.dirname(path)))


def _is_link(path: str) -> bool:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return False
    # A junction on Windows has only the tag.
    return stat.S_ISLNK(status.st_mode) or bool(getattr(status, "st_reparse_tag", 0))


def _is_below(path: str, folder: str) -> bool:
    return path != folder and path.startswith(os.path.join(folder, ""))
