"""A set of files that can be searched for words, and results that are kept until a file which matters changes."""

import os
from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Raw, Struct, msgpack

from promptlint.errors import UnreadableError
from promptlint.project.allowance import Allowance, TooFarError
from promptlint.project.cache import digest
from promptlint.project.project import Project
from promptlint.project.source import Source
from promptlint.project.stamps import FileStamps, stem_of

T = TypeVar("T")

# Marks, among the words searched for, a look-up of files by their name.
_NAMESAKES = "\0"
# Searching a file for a word takes about as long as parsing this many characters.
_SEARCH_COST = 8
# However many files there are, a search may look for the few words that show a fix to be safe.
_MOST_SEARCH_COST = 32_768


class _Mentions(Struct, frozen=True, array_like=True):
    state: str
    paths: list[str]


class _Remembered(Struct, frozen=True, array_like=True):
    state: str
    grounds: str
    """The key of what it rests on. Many results share that, and it is loaded only after a change."""
    result: Raw


class _Grounds(Struct, frozen=True, array_like=True):
    words: list[str]
    paths: list[str]


class Consulted:
    """The searches and files that a result rests on."""

    def __init__(self) -> None:
        self.words: set[str] = set()
        self.paths: set[str] = set()
        self.unread: set[str] = set()
        """Those of the files that could not be understood."""
        self.costs: dict[str, int] = {}
        """Of each search and each file that was parsed, as an `Allowance` counts them."""
        self._added: set[Consulted] = set()

    def add(self, other: "Consulted") -> None:
        if (other.words or other.paths or other.unread) and other not in self._added:
            self._added.add(other)
            self.add_grounds(other)
            self.unread |= other.unread
            self.costs |= other.costs

    def add_grounds(self, other: "Consulted") -> None:
        self.words |= other.words
        self.paths |= other.paths


class Corpus:
    def __init__(self, project: Project, name: str, paths: Collection[str]) -> None:
        self.project = project
        self.paths = paths
        self.consulted = Consulted()
        self.allowance = Allowance()
        # A power of two, so that a new file seldom changes it, and with it every result.
        self._search_cost = min(_SEARCH_COST << len(paths).bit_length(), _MOST_SEARCH_COST)
        self._name = f"{name} {self._search_cost}"
        self._touched: dict[str, bool] = {}
        self._read = project.searched_bytes
        self._held: dict[tuple[str, str], bool] = {}
        self._results: dict[Hashable, tuple[Any, Consulted]] = {}

    def mentioning(self, word: str) -> list[str]:
        """The files that hold this text anywhere."""
        self.consulted.words.add(word)
        self._spend({f"\n{word}": self._search_cost})
        state, earlier_state, changed = self._changes
        table, key = self.project.cache.table("mentions", _Mentions), digest(self._name, word)
        saved = table.get(key)
        if saved is None or saved.state != state:
            known, stale = (saved.paths, changed) if saved and saved.state == earlier_state else ([], self._stamps)
            encoded = word.encode(errors="replace")
            found = [path for path in stale if path in self._stamps and encoded in self._read(path)]
            saved = table.put(key, _Mentions(state, sorted([*(path for path in known if path not in stale), *found])))
        return saved.paths

    def holds(self, path: str, *words: str) -> bool:
        """Whether a file that `mentioning` gave has one of these texts too. That spares a search of all the others."""
        for word in words:
            if (path, word) not in self._held:
                self._held[path, word] = word.encode(errors="replace") in self._read(path)
            if self._held[path, word]:
                return True
        return False

    def files_named(self, stem: str) -> list[str]:
        """The files of this name, less its suffix, and those that stand for a folder of this name."""
        self.consulted.words.add(_NAMESAKES + stem)
        return self._by_stem.get(stem, [])

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.paths:
            index.setdefault(self._stem(path), []).append(path)
        return index

    def _stem(self, path: str) -> str:
        folder, name = os.path.split(path)
        return stem_of(folder if name in self.project.file_types.package_files else name)

    def source(self, path: str) -> Source:
        """Raises `UnreadableError`."""
        self.consulted.paths.add(path)
        return self.project.source(path)

    def lengths(self, paths: Iterable[str]) -> dict[str, int]:
        """In characters, of those files that can be read."""
        lengths = {}
        for path in paths:
            with suppress(UnreadableError):
                lengths[path] = len(self.source(path).text)
        return lengths

    def pay_for_parsing(self, paths: Iterable[str]) -> None:
        """Raises `TooFarError`, as a search and a shared step also may."""
        self._spend(self.lengths(paths))

    def _spend(self, costs: dict[str, int]) -> None:
        self.allowance.spend(costs)
        self.consulted.costs |= costs

    def remember(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """`compute` may depend on the key, and on what it asks of this corpus."""
        state, earlier_state, _ = self._changes
        table, key = self.project.cache.table("searches", _Remembered), digest(self._name, key)
        saved = table.get(key)
        if saved and saved.state == earlier_state != state and not self._is_touched(saved.grounds):
            saved = table.put(key, _Remembered(state, saved.grounds, saved.result))
        if saved is None or saved.state != state:
            result, consulted = self._recorded(compute)
            words, paths = sorted(consulted.words), sorted(consulted.paths)
            grounds = digest("\n".join(words), "\n".join(paths))
            self.project.cache.table("search-grounds", _Grounds).put(grounds, _Grounds(words, paths))
            saved = table.put(key, _Remembered(state, grounds, Raw(msgpack.encode(result))))
        return msgpack.decode(saved.result, type=kind)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """A step that several results share. Each of them then rests on all that the step consulted."""
        if key not in self._results:
            self._results[key] = self._recorded(compute)
        result: T
        result, consulted = self._results[key]
        try:
            self.allowance.spend(consulted.costs)
        except TooFarError:
            self.consulted.add_grounds(consulted)
            raise
        self.consulted.add(consulted)
        return result

    def _recorded(self, compute: Callable[[], T]) -> tuple[T, Consulted]:
        outer, self.consulted, paid = self.consulted, Consulted(), len(self.allowance)
        try:
            return compute(), self.consulted
        except TooFarError:
            self.allowance.keep_first(paid)
            outer.add_grounds(self.consulted)
            raise
        finally:
            self.consulted = outer

    def _is_touched(self, key: str) -> bool:
        if key not in self._touched:
            grounds = self.project.cache.table("search-grounds", _Grounds).get(key)
            self._touched[key] = grounds is None or self._has_changed(grounds.words, grounds.paths)
        return self._touched[key]

    def _has_changed(self, words: list[str], paths: list[str]) -> bool:
        changed = self._changes[2]
        if not changed.isdisjoint(paths) or not {_NAMESAKES + self._stem(path) for path in changed}.isdisjoint(words):
            return True
        searched = [word.encode(errors="replace") for word in words if not word.startswith(_NAMESAKES)]
        return any(word in self._read(path) for path in changed for word in searched)

    @cached_property
    def _stamps(self) -> dict[str, str]:
        stamps = FileStamps(self.project)
        return {path: stamps.stamp(path) for path in self.paths}

    @cached_property
    def _changes(self) -> tuple[str, str, set[str]]:
        """The state of the files now and on the last run, and the files that differ between the two."""
        table = self.project.cache.table("search-stamps", dict[str, str])
        earlier, now = table.get(self._name) or {}, self._stamps
        state = _state_of(now)
        if earlier == now:
            return state, state, set()
        table.put(self._name, now)
        return state, _state_of(earlier), {path for path in {*now, *earlier} if earlier.get(path) != now.get(path)}


def _state_of(stamps: dict[str, str]) -> str:
    return digest("\0".join([*stamps, *stamps.values()]))
