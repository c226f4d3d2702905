"""A project as it was at some commit. Nothing is checked out: what differs stands in for the disk, as buffers do."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from promptlint.errors import UnreadableError
from promptlint.git.repository import Repository, Tree
from promptlint.project.cache import Cache, digest
from promptlint.project.project import Project
from promptlint.project.stamps import FileStamps
from promptlint.project.walk import Walker


class Archive:
    """What the views of several commits have in common."""

    def __init__(self, project: Project, repository: Repository) -> None:
        self.project = project
        self.repository = repository
        self._walker = Walker(project.config, project.file_types)
        self._walked = dict.fromkeys(project.files, True)
        self._blobs_on_disk: dict[str, str] = {}

    def conditions(self, tree: Tree, sources: Iterable[str]) -> str:
        """A cache key for what besides the tree decides its weights: the config, the date and unversioned files."""
        project, stamps = self.project, FileStamps(self.project)
        unversioned = filter(OldFiles(self, tree).is_unversioned, sorted(sources))
        return digest(
            repr(project.config_tree),
            time.strftime("%Y-%m-%d", time.gmtime()),  # Prices go by the day.
            *(target for target in project.targets if target in project.named_files or os.path.isdir(target)),
            *(path + stamps.stamp(path) for path in unversioned),
        )

    def spare_cache(self) -> Cache:
        """A copy of today's cache, never saved, so that only the files which differ are parsed."""
        self.project.cache.save()
        return self.project.cache.copy()

    def is_walked(self, path: str) -> bool:
        """By today's settings. A file that is still there has had its answer from the walk."""
        if path not in self._walked:
            may_be = self._walker.is_candidate(path)
            self._walked[path] = may_be and not os.path.lexists(path) and not self._walker.excludes(path)
        return self._walked[path]

    def is_on_disk(self, path: str, blob: str) -> bool:
        if path not in self._blobs_on_disk:
            self._blobs_on_disk[path] = _blob_id(path, "sha1" if len(blob) == 40 else "sha256")
        return self._blobs_on_disk[path] == blob


class OldFiles(Mapping[str, str]):
    """The text of each file that differs from the one on disk. One that did not exist yet is empty."""

    def __init__(self, archive: Archive, tree: Tree) -> None:
        self._archive = archive
        self._tree = tree
        self._texts: dict[str, str] = {}
        self.asked: set[str] = set()
        """Every path that was looked for, whether or not it was there."""

    def __contains__(self, path: object) -> bool:
        assert isinstance(path, str)
        self.asked.add(path)
        if blob := self._blob(path):
            return not self._archive.is_on_disk(path, blob)
        return self.came_later(path)

    def __getitem__(self, path: str) -> str:
        if path not in self._texts:
            if path not in self:
                raise KeyError(path)
            blob = self._blob(path)
            data = self._archive.repository.read(blob, path) if blob else b""
            try:
                self._texts[path] = self._archive.project.file_types.decode(path, data)
            except UnreadableError:
                self._texts[path] = data.decode(errors="replace")
        return self._texts[path]

    def __iter__(self) -> Iterator[str]:
        return (path for path in self._tree if self._archive.is_walked(path) and path in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def came_later(self, path: str) -> bool:
        return not self._blob(path) and os.path.isfile(path) and not self.is_unversioned(path)

    def is_unversioned(self, path: str) -> bool:
        """Ignored, in a submodule or outside the project. Git has no other version, so it counts as unchanged."""
        if self._blob(path):
            return False
        is_inside = path.startswith(os.path.join(self._archive.project.root, ""))
        return not is_inside or path.startswith(self._submodules) or self._archive.repository.ignores(path)

    @cached_property
    def _submodules(self) -> tuple[str, ...]:
        return tuple(path for path in self._tree if path.endswith(os.sep))

    def _blob(self, path: str) -> str | None:
        if path in self._tree or not os.path.isfile(path):
            return self._tree.get(path)
        # A link leads where it does today.
        root = self._archive.project.root
        target = os.path.join(root, os.path.relpath(os.path.realpath(path), os.path.realpath(root)))
        self.asked.add(target)
        return self._tree.get(target)


class PastProject(Project):
    """It has today's root and settings. `only` narrows discovery to some files, and whatever those lead to."""

    def __init__(self, archive: Archive, tree: Tree, cache: Cache, only: Iterable[str] | None = None) -> None:
        today = archive.project
        super().__init__(today.config_tree, today.file_types, [today.root, *today.targets], cache)
        self.buffers = self.old = OldFiles(archive, tree)
        # What a worker asked for would be missing from `old.asked`.
        self.is_read_alone = only is not None
        if only is None:
            only = [*filter(archive.is_walked, tree), *today.files]
        self.files = sorted(path for path in set(only) if path in tree or self._is_unchanged(path))
        self.named_files = today.named_files.intersection(self.files)

    def holds(self, path: str) -> bool:
        return super().holds(path) and not self.old.came_later(path)

    def _is_unchanged(self, path: str) -> bool:
        return os.path.isfile(path) and not self.old.came_later(path)


def _blob_id(path: str, algorithm: str) -> str:
    """Worked out here, since asking git would run the repository's filters."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as stream:
            header = b"blob %d\0" % os.fstat(stream.fileno()).st_size
            return hashlib.file_digest(
                stream, lambda: hashlib.new(algorithm, header, usedforsecurity=False)
            ).hexdigest()
    except OSError:
        return ""
