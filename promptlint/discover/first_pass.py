"""The first look at every file: whether it is worth reading, and which leads it mentions."""

from functools import lru_cache

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec import Struct

from promptlint.discover.scan import REACH, Scanner, compiled
from promptlint.errors import UnreadableError
from promptlint.project.files import Files
from promptlint.project.source import decode, read_bytes
from promptlint.project.walk import DATA_SUFFIXES
from promptlint.recognize.facts import Mention


class ScanResult(Struct, array_like=True):
    stamp: str
    is_wanted: bool = False
    is_commented: bool = False
    mentions: list[Mention] = []


class ScanContext:
    """What every job on a project's files needs."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.scanner = Scanner(files.project)

    def bytes_of(self, path: str) -> bytes:
        buffer = self.files.project.buffers.get(path)
        return read_bytes(path) if buffer is None else buffer.encode(errors="replace")


def survey(reading: ScanContext, path: str, mentions: tuple[Mention, ...]) -> ScanResult:
    stamp = reading.files.stamp(path)
    is_code = path.lower().endswith((".py", *DATA_SUFFIXES))
    is_wanted = reading.scanner.wants_path(path)
    try:
        data = reading.bytes_of(path)
    except UnreadableError:
        # A huge data file is no finding; code that we cannot see is.
        return ScanResult(stamp, is_wanted or path.lower().endswith(".py"))
    if is_code and not is_wanted:
        is_wanted = _is_garbled(path, data) or reading.scanner.wants(path, data.lower())
    return ScanResult(stamp, is_wanted, b"promptlint:" in data, _search(data, mentions) if is_code else [])


def search(reading: ScanContext, path: str, mentions: tuple[Mention, ...]) -> list[Mention]:
    try:
        return _search(reading.bytes_of(path), mentions)
    except UnreadableError:
        return []


def _search(data: bytes, mentions: tuple[Mention, ...]) -> list[Mention]:
    """All of them in one pass."""
    found: set[int] = set()
    for index, start, _ in _words_of(mentions).find_matches_as_indexes(data, overlapping=True) if mentions else ():
        if index not in found and compiled(mentions[index].pattern).match(data, start, start + REACH):
            found.add(index)
    candidates = [mentions[index] for index in sorted(found)]
    return [each for each in candidates if not each.beside or any(word.encode() in data for word in each.beside)]


@lru_cache(maxsize=1)
def _words_of(mentions: tuple[Mention, ...]) -> BytesAhoCorasick:
    return BytesAhoCorasick([mention.word.encode() for mention in mentions], implementation=Implementation.DFA)


def _is_garbled(path: str, data: bytes) -> bool:
    """The scan cannot see into text of another encoding, so such a file is read, and reported."""
    try:
        return not data.isascii() and not decode(path, data)
    except UnreadableError:
        return True
