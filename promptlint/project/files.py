"""The project's files, read so that a cached result knows which of them it rests on."""

import os
import stat
import time
from functools import cached_property

from promptlint.errors import UnreadableError
from promptlint.project.cache import digest
from promptlint.project.project import Project
from promptlint.project.source import Source, read_bytes
from promptlint.project.walk import SETTLE_NS

# Besides a file's path, a question can be whether a path exists, or which files have some name.
_EXISTS = "?"
_NAMESAKES = "*"


class Files:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.consulted: dict[str, str] = {}
        """What was asked since this was last cleared, with the `stamp` of each answer."""
        self.broken: dict[str, UnreadableError] = {}
        """The Python files in which something that was needed could not be parsed."""
        self._stamps: dict[str, str] = {}
        self._contents: dict[str, str] = {}
        self._settled_before = time.time_ns() - SETTLE_NS

    def stamp(self, question: str) -> str:
        """Changes when the file, or the list of files of some name, does. Empty if there is no such file."""
        if question not in self._stamps:
            self._stamps[question] = self._fresh_stamp(question)
        return self._stamps[question]

    def agree(self, consulted: dict[str, str]) -> bool:
        """A file that was only touched, or saved unchanged, still gives the same answer."""
        for question, answer in consulted.items():
            stamp, _, content = answer.partition("|")
            if self.stamp(question) != stamp and not (content and content == self._content(question)):
                return False
        return True

    def source(self, path: str) -> Source:
        if path not in self.consulted:
            self.consulted[path] = f"{self.stamp(path)}|{self._content(path)}"
        return self.project.source(path)

    def _content(self, path: str) -> str:
        if path not in self._contents:
            try:
                self._contents[path] = digest(self.project.source(path).text)
            except UnreadableError:
                self._contents[path] = ""
        return self._contents[path]

    def exists(self, path: str) -> bool:
        """Whether there is such a file inside the project."""
        answer = self.consulted[_EXISTS + path] = self.stamp(_EXISTS + path)
        return bool(answer)

    def named(self, stem: str) -> list[str]:
        """The files with this name, less its suffixes. A package goes by its folder's name."""
        self.consulted[_NAMESAKES + stem] = self.stamp(_NAMESAKES + stem)
        return self._by_stem.get(stem, [])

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
        """The nearest file whose path ends so, with or without its suffix, unless two are equally near."""
        ending = os.sep + os.path.normpath(ending).lstrip("./\\")
        fitting = [
            path
            for path in self.named(_stem(ending))
            if not path.endswith(".py") and (path.endswith(ending) or os.path.splitext(path)[0].endswith(ending))
        ]
        closeness = {path: len(os.path.commonpath([path, near])) for path in fitting}
        nearest = [path for path in fitting if closeness[path] == max(closeness.values())]
        return nearest[0] if len(nearest) == 1 else None

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.project.files:
            index.setdefault(_stem(path.removesuffix(os.sep + "__init__.py")), []).append(path)
        return index

    def _fresh_stamp(self, question: str) -> str:
        if question.startswith(_NAMESAKES):
            return digest(*self._by_stem.get(question[1:], ()))
        if question.startswith(_EXISTS):
            return "yes" if self.stamp(question[1:]) and self.project.holds(question[1:]) else ""
        if question in self.project.buffers:
            return digest(self.project.buffers[question])
        try:
            status = os.stat(question)
            if not stat.S_ISREG(status.st_mode):
                return ""
            if status.st_ctime_ns > self._settled_before:
                return digest(read_bytes(question))
        except (OSError, ValueError):
            return ""
        except UnreadableError as error:
            return str(error)
        return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def _stem(path: str) -> str:
    return path.rpartition(os.sep)[2].partition(".")[0]
