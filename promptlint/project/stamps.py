"""Tells cheaply whether a file has changed since a cached result was worked out."""

import os
import re
import stat
import time
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from functools import cached_property
from typing import Any

from promptlint.errors import UnreadableError
from promptlint.project.cache import digest
from promptlint.project.project import Project
from promptlint.project.source import read_bytes
from promptlint.project.walk import SETTLE_NS

# A question is a file's path, or one of these marks followed by a path or a name.
EXISTS = "?"
ENTRIES = ">"
NAMESAKES = "*"
# Like `NAMESAKES`, a question about the walked files. No file's name holds a slash.
MENTIONING = NAMESAKES + "/"
# A project that needs more searches than this needs hundreds, and indexing every word takes as long as fifty.
_SEARCHES_BEFORE_INDEX = 12


class FileStamps:
    """Each question is answered once, so all that share a view of the project see the files at the same moment."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._stamps = project.stamps
        self._contents: dict[str, str] = {}
        self._settled_before = time.time_ns() - SETTLE_NS
        self.by_word: dict[str, list[str]] = {}
        """The answers that `mentioning` has given."""
        self.searches: dict[Hashable, tuple[Any, dict[str, str]]] = {}
        """The answer to each `remembered` search, with what it consulted."""
        self._earlier_by_word: Mapping[str, list[str]] = {}
        self._changed: Collection[str] = ()
        self._searches = 0

    def stamp(self, question: str) -> str:
        """Changes when the file, or the list of files of some name, does. Empty if there is no such file."""
        if question not in self._stamps:
            self._stamps[question] = self._fresh_stamp(question)
        return self._stamps[question]

    def agree(self, consulted: dict[str, str]) -> bool:
        """Whether each question still has this answer. A file that was only touched, or saved unchanged, does."""
        for question, answer in consulted.items():
            stamp, _, content = answer.partition("|")
            if self.stamp(question) != stamp and not (content and content == self._content(question)):
                return False
        return True

    def stamp_with_content(self, path: str) -> str:
        """The answer to record for a file that was read, which lets `agree` see past a mere touch."""
        return f"{self.stamp(path)}|{self._content(path)}"

    def _content(self, path: str) -> str:
        if path not in self._contents:
            try:
                self._contents[path] = digest(self.project.source(path).text)
            except UnreadableError:
                self._contents[path] = ""
        return self._contents[path]

    @cached_property
    def by_stem(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.project.files:
            folder, _, name = path.rpartition(os.sep)
            index.setdefault(stem_of(folder if name in self.project.file_types.package_files else name), []).append(
                path
            )
        return index

    def recall(self, by_word: Mapping[str, list[str]], changed: Collection[str]) -> None:
        """Takes over an earlier run's `by_word`, so that only the files that changed since are searched again."""
        self._earlier_by_word, self._changed = by_word, changed

    def mentioning(self, word: str) -> list[str]:
        """The files of code that hold the word."""
        if word not in self.by_word:
            earlier = self._earlier_by_word.get(word)
            if earlier is None:
                self.by_word[word] = sorted(self._holding(word))
            else:
                changed = self._code.intersection(self._changed)
                kept = self._code.intersection(earlier) - changed
                self.by_word[word] = sorted([*kept, *self._search(word, changed)])
        return self.by_word[word]

    def _holding(self, word: str) -> list[str]:
        self._searches += 1
        if self._searches <= _SEARCHES_BEFORE_INDEX or not (word.isascii() and word.isidentifier()):
            return self._search(word, self._code)
        return self._index.get(word.encode(), [])

    def _search(self, word: str, paths: set[str]) -> list[str]:
        encoded = word.encode(errors="replace")
        whole = re.compile(rb"%b\b(?<!\w%b)" % (re.escape(encoded), re.escape(encoded)))
        read = self.project.searched_bytes
        return [path for path in paths if encoded in (data := read(path)) and whole.search(data)]

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        only_words = re.sub(rb"\W", b" ", bytes(range(256)))
        index = defaultdict[bytes, list[str]](list)
        for path in self._code:
            for word in set(self.project.searched_bytes(path).translate(only_words).split()):
                index[word].append(path)
        return index

    @cached_property
    def _code(self) -> set[str]:
        return {path for path in self.project.files if self.project.file_types.read_as(path).is_code}

    def _fresh_stamp(self, question: str) -> str:
        if question.startswith(MENTIONING):
            return digest(*self.mentioning(question.removeprefix(MENTIONING)))
        if question.startswith(NAMESAKES):
            return digest(*self.by_stem.get(question[1:], ()))
        if question.startswith(EXISTS):
            return "yes" if self.stamp(question[1:]) and self.project.holds(question[1:]) else ""
        if question.startswith(ENTRIES):
            return digest(*entries_of(question[1:]))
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


def stem_of(path: str) -> str:
    return path.rpartition(os.sep)[2].partition(".")[0]


def entries_of(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
