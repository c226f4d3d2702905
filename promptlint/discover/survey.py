"""The first look at every file: whether it is worth reading, and which of the leads' names it mentions."""

from collections.abc import Collection

from msgspec import Struct

from promptlint.discover.files import Files
from promptlint.discover.scan import Scanner
from promptlint.errors import UnreadableError
from promptlint.source import decode, read_bytes
from promptlint.walk import DATA_SUFFIXES


class Survey(Struct, array_like=True):
    stamp: str
    is_wanted: bool = False
    is_commented: bool = False
    mentions: list[str] = []


def survey(path: str, files: Files, scanner: Scanner, names: Collection[str]) -> Survey:
    stamp = files.stamp(path)
    is_code = path.lower().endswith((".py", *DATA_SUFFIXES))
    is_wanted = scanner.wants_path(path)
    try:
        data = _bytes_of(path, files)
    except UnreadableError:
        # A huge data file is no finding; code that we cannot see is.
        return Survey(stamp, is_wanted or path.lower().endswith(".py"))
    if is_code and not is_wanted:
        is_wanted = _is_garbled(path, data) or scanner.wants(path, data.lower())
    return Survey(stamp, is_wanted, b"promptlint:" in data, _mentioned(data, names) if is_code else [])


def mentions(path: str, files: Files, names: Collection[str]) -> list[str]:
    try:
        return _mentioned(_bytes_of(path, files), names)
    except UnreadableError:
        return []


def _bytes_of(path: str, files: Files) -> bytes:
    buffer = files.project.buffers.get(path)
    return read_bytes(path) if buffer is None else buffer.encode(errors="replace")


def _mentioned(data: bytes, names: Collection[str]) -> list[str]:
    return [name for name in names if name.encode() in data]


def _is_garbled(path: str, data: bytes) -> bool:
    """The scan cannot see into text of another encoding, so such a file is read, and reported."""
    try:
        return not data.isascii() and not decode(path, data)
    except UnreadableError:
        return True
