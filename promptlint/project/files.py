"""The project's files, read so that a cached result knows which of them it depends on."""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from promptlint.errors import UnreadableError
from promptlint.model import Unreadable
from promptlint.project.project import Project
from promptlint.project.source import Source, unreadable_file
from promptlint.project.stamps import ENTRIES, EXISTS, MENTIONING, NAMESAKES, FileStamps, entries_of, stem_of

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class Files:
    """Make one for each result that is cached. Several may share their `stamps`."""

    def __init__(self, project: Project, stamps: FileStamps | None = None) -> None:
        self.project = project
        self._stamps = stamps or FileStamps(project)
        self.consulted: dict[str, str] = {}
        """Every question asked through this object, with its answer, in the form that `FileStamps.agree` takes."""
        self._searched: set[Hashable] = set()

    def source(self, path: str) -> Source:
        if path not in self.consulted:
            self.consulted[path] = self._stamps.stamp_with_content(path)
        return self.project.source(path)

    def unreadable(self, path: str, error: UnreadableError) -> Unreadable:
        """In a notebook, a syntax error has a cell."""
        with suppress(UnreadableError):
            return Unreadable(self.project.source(path).span_at(*[error.line, error.column] * 2), str(error))
        return unreadable_file(path, error)

    def exists(self, path: str) -> bool:
        """Whether there is such a file inside the project."""
        answer = self.consulted[EXISTS + path] = self._stamps.stamp(EXISTS + path)
        return bool(answer)

    def entries(self, folder: str) -> list[str]:
        """The names in a folder, which need not be on the walk."""
        self.consulted[ENTRIES + folder] = self._stamps.stamp(ENTRIES + folder)
        return entries_of(folder)

    def named(self, stem: str) -> list[str]:
        """The files with this name, less its suffixes. A package goes by its folder's name."""
        self.consulted[NAMESAKES + stem] = self._stamps.stamp(NAMESAKES + stem)
        return self._stamps.by_stem.get(stem, [])

    def mentioning(self, word: str, *, is_built: bool = False) -> list[str]:
        """The files of code that hold this word. A built language and one that is not never import each other."""
        self.consulted[MENTIONING + word] = self._stamps.stamp(MENTIONING + word)
        read_as = self.project.file_types.read_as
        return [path for path in self._stamps.mentioning(word) if read_as(path).is_built == is_built]

    def folders_above(self, path: str) -> list[str]:
        """Nearest first, as far as the root."""
        folders = [os.path.dirname(path)]
        while len(folders[-1]) > len(self.project.root):
            folders.append(os.path.dirname(folders[-1]))
        return folders

    def find(self, name: str, near: str) -> str | None:
        """The file that code in `near` means by a path. We cannot know its working directory, so we look around."""
        if "\0" in name:
            return None
        for folder in self.folders_above(near):
            if self.exists(path := os.path.normpath(os.path.join(folder, name))):
                return path
        return None if os.path.isabs(name) else self.find_ending(name, near)

    def find_ending(self, ending: str, near: str) -> str | None:
        """The nearest data or text file with this ending, with or without its suffix, unless two are equally near."""
        ending = os.sep + os.path.normpath(ending).lstrip("./\\")
        fitting = [
            path
            for path in self.named(stem_of(ending))
            if not self.project.file_types.read_as(path).is_code
            and (path.endswith(ending) or os.path.splitext(path)[0].endswith(ending))
        ]
        closeness = {path: len(os.path.commonpath([path, near])) for path in fitting}
        nearest = [path for path in fitting if closeness[path] == max(closeness.values())]
        return nearest[0] if len(nearest) == 1 else None


def remembered(
    search: Callable[Concatenate[Files, Arguments], Answer],
) -> Callable[Concatenate[Files, Arguments], Answer]:
    """Runs a search once for all that share a view of the project. Each asker's result rests on what it consulted."""

    @wraps(search)
    def ask(files: Files, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        known, key = files._stamps.searches, (search, *arguments, *keywords.items())
        if key not in known:
            own = Files(files.project, files._stamps)
            try:
                known[key] = search(own, *arguments, **keywords), own.consulted
            finally:
                files.consulted |= own.consulted
        elif key not in files._searched:
            files.consulted |= known[key][1]
        files._searched.add(key)
        answer: Answer = known[key][0]
        return answer

    return ask
