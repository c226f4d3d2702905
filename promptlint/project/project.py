"""A project's config, files and cache: what every command and the language server start from."""

import os
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import cached_property

from msgspec.structs import replace

from promptlint.errors import PromptlintError
from promptlint.project.cache import Cache
from promptlint.project.config import Config, find_config, load_config
from promptlint.project.file_types import FileType, FileTypes
from promptlint.project.source import Source, lies_in, read_bytes
from promptlint.project.walk import Walker

Progress = Callable[[int, int], None]
"""Told how many files are done, and how many there are."""


class Project:
    """A view of the files at one moment. Use `with_buffers` to look again."""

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
        self._sources: dict[str, Source] = {}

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
        config = replace(config, settings=replace(config.settings, exclude=(*config.settings.exclude, *exclude)))
        if logs := tuple(os.path.abspath(os.path.expanduser(log)) for log in usage):
            config = replace(config, settings=replace(config.settings, usage=logs))
        if force_exclude:
            walker = Walker(config, file_types)
            targets = [target for target in targets if not walker.excludes(target)]
        project = cls(config, file_types, targets, Cache(config.root if use_cache else None), as_walked=force_exclude)
        project.buffers = buffers or {}
        return project

    def with_buffers(self, buffers: Mapping[str, str], *, walk_again: bool = False) -> "Project":
        """The same project and cache, with these texts in place of the files on disk."""
        other = copy(self)
        other.buffers = buffers
        other._sources = {}
        if walk_again:
            other.__dict__.pop("files", None)
            other.__dict__.pop("_reported", None)
        return other

    @cached_property
    def files(self) -> list[str]:
        """Every file to discover in: the targets and, in a real project, all the rest."""
        walker = Walker(self.config, self.file_types, self.cache)
        whole = self.config.is_project or self.root in self.targets
        # Not a set: each walk comes sorted, which makes the last sort nearly free.
        found = dict.fromkeys(walker.walk(self.root) if whole else ())
        for target in self.targets:
            if target in self._target_files:
                found[target] = None
            elif target != self.root and (not whole or not self.holds(target) or walker.excludes(target)):
                found.update(dict.fromkeys(walker.walk(target)))
        # A buffer that was never saved is on no walk.
        unsaved = [path for path in self.buffers if path not in found and not os.path.exists(path)]
        return sorted([*found, *(path for path in unsaved if self.holds(path) and not walker.excludes(path))])

    @cached_property
    def _reported(self) -> tuple[str, ...]:
        return tuple(os.path.join(target, "") for target in self.targets if target not in self._target_files)

    def reports_on(self, path: str) -> bool:
        return path in self._target_files or path.startswith(self._reported)

    def holds(self, path: str) -> bool:
        """Whether the path lies inside the project once links are resolved, so that code may lead us to it."""
        return lies_in(path, self.root)

    def source(self, path: str) -> Source:
        """Raises `UnreadableError`."""
        if path not in self._sources:
            text = self.buffers[path] if path in self.buffers else self.file_types.decode(path, read_bytes(path))
            self._sources[path] = Source(path, text.removeprefix("\ufeff"))
        return self._sources[path]
