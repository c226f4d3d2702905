"""Tables of plain data kept between runs. Losing or corrupting one never changes a result."""

import os
import sys
import zlib
from _blake2 import blake2b  # It is hashlib's, which would load OpenSSL too.
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

import msgspec

from promptlint.project.atomic import write_atomically
from promptlint.version import __version__

T = TypeVar("T")
Additions = list[tuple[str, type, str, Any]]
"""The name and kind of a table, a key and its value."""

# Entries that a run did not use stay until there are this many, so that commands do not evict each other's.
SPARE_ENTRIES = 5000
LONG_TEXT = 1000


def digest(*parts: str | bytes) -> str:
    hasher = blake2b(digest_size=12)
    for part in parts:
        hasher.update(part.encode(errors="surrogatepass") if isinstance(part, str) else part)
        hasher.update(b"\0")
    return hasher.hexdigest()


def key_of(*parts: object) -> str:
    """A digest of plain data and structs."""
    try:
        return digest(msgspec.msgpack.encode(parts))
    except (UnicodeError, OverflowError):
        # Several times slower, but it can write a lone surrogate or a huge integer.
        return digest(repr(parts))


def text_key(text: str) -> str:
    """Stands for the text in a `digest`. Every rule asks about each prompt, and a long one is digested only once."""
    return f"{len(text)}:{text if len(text) < LONG_TEXT else _recent_digest(text)}"


_recent_digest = lru_cache(maxsize=256)(digest)


def cache_folder(*names: str) -> str | None:
    """A place in the user's cache. None for an account with no home, as in many containers."""
    if folder := os.environ.get("PROMPTLINT_CACHE_DIR"):
        return os.path.join(folder, *names)
    # As platformdirs has it, which takes a tenth of a warm run to import.
    if sys.platform == "win32":
        folder = os.path.join(os.environ.get("LOCALAPPDATA", ""), "promptlint", "promptlint", "Cache")
    else:
        usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
        chosen = os.environ.get("XDG_CACHE_HOME", "").strip()
        folder = os.path.join(chosen if os.path.isabs(chosen) else os.path.expanduser(usual), "promptlint")
    return os.path.join(folder, *names) if os.path.isabs(folder) else None


@cache
def installation() -> str:
    """Changes with promptlint's code, the interpreter, and any package installed beside them."""
    packages, code = os.path.dirname(msgspec.__path__[0]), os.path.dirname(os.path.dirname(__file__))
    stamps = [sys.version, __version__, str(os.stat(packages).st_mtime_ns)]
    # Installing changes the folder of packages. Only in a checkout are files edited in place.
    pending = [] if os.path.dirname(code) == packages else [code]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if not entry.is_dir():
                    stamps.append(str(entry.stat().st_mtime_ns))
                elif entry.name != "__pycache__":
                    pending.append(entry.path)
    return digest(" ".join(sorted(stamps)))


class CacheTable(Generic[T]):
    """Values by key, each decoded only when it is asked for."""

    def __init__(self, file: str | None, kind: type[T]) -> None:
        self._file = file
        self.kind = kind
        self._stored: dict[str, msgspec.Raw] = {}
        self._used: dict[str, T] = {}
        self.puts: list[str] = []
        """The keys that were put since the last save, in order."""
        if file:
            with suppress(OSError, msgspec.DecodeError), open(file, "rb") as stream:
                seal, body = stream.readline(), stream.read()
                if seal == _seal(body):
                    self._stored = msgspec.msgpack.decode(body, type=dict[str, msgspec.Raw])

    def __bool__(self) -> bool:
        return bool(self._used or self._stored)

    def __contains__(self, key: str) -> bool:
        return key in self._used or key in self._stored

    def get(self, key: str) -> T | None:
        if key not in self._used and key in self._stored:
            with suppress(msgspec.DecodeError):
                self._used[key] = msgspec.msgpack.decode(self._stored[key], type=self.kind)
        return self._used.get(key)

    def put(self, key: str, value: T) -> T:
        self._used[key] = value
        self.puts.append(key)
        return value

    def discard(self, key: str) -> None:
        self._stored.pop(key, None)
        self._used.pop(key, None)

    def save(self) -> None:
        """Ends a run: writes what changed, and forgets the oldest entries that the run did not use."""
        changed, used = self._used.keys() & self.puts, self._used
        self.puts, self._used = [], {}
        if not changed:
            return
        for key in changed:
            # A lone surrogate or a huge integer has no encoding; such a value is just computed again.
            with suppress(UnicodeError, OverflowError):
                self._stored[key] = msgspec.Raw(msgspec.msgpack.encode(used[key]))
        for key in [key for key in self._stored if key not in used][:-SPARE_ENTRIES]:
            del self._stored[key]
        if self._file:
            body = msgspec.msgpack.encode(self._stored)
            with suppress(OSError):
                os.makedirs(os.path.dirname(self._file), mode=0o700, exist_ok=True)
                write_atomically(self._file, _seal(body) + body, sync=False)


class Cache:
    """The tables of one project. With no `scope` they live in memory only."""

    def __init__(self, scope: str | None = None) -> None:
        self._folder = scope and cache_folder(digest(scope, sys.prefix))
        self._tables: dict[str, CacheTable[Any]] = {}
        self._in_memory: dict[type, Any] = {}

    def in_memory(self, kind: type[T]) -> T:
        """The one instance of this class, for what cannot be saved, such as syntax trees. It bounds its own size."""
        if kind not in self._in_memory:
            self._in_memory[kind] = kind()
        instance: T = self._in_memory[kind]
        return instance

    def table(self, name: str, kind: type[T]) -> CacheTable[T]:
        if name not in self._tables:
            self._tables[name] = self.new_table(self._folder and os.path.join(self._folder, name), kind)
        return self._tables[name]

    def new_table(self, file: str | None, kind: type[T]) -> CacheTable[T]:
        """A subclass may keep its tables in another way."""
        return CacheTable(file, kind)

    def additions(self, work: Callable[[], T]) -> tuple[T, Additions]:
        """Does the work, and also gives what it put in the tables, for another process to `take_in`."""
        before = {name: len(table.puts) for name, table in self._tables.items()}
        return work(), [
            (name, table.kind, key, table.get(key))
            for name, table in self._tables.items()
            for key in table.puts[before.get(name, 0) :]
        ]

    def take_in(self, additions: Additions) -> None:
        for name, kind, key, value in additions:
            table: CacheTable[Any] = self.table(name, kind)
            if key not in table:
                table.put(key, value)

    def copy(self) -> "Cache":
        """With tables of its own. What lives only in memory is shared, since a syntax tree cannot be copied."""
        from copy import deepcopy

        return deepcopy(self, {id(self._in_memory): self._in_memory})

    def save(self) -> None:
        for table in self._tables.values():
            table.save()


def _seal(body: bytes) -> bytes:
    return f"{installation()} {zlib.crc32(body)}\n".encode()
