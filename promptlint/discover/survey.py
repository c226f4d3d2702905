"""The first look at every file: whether it is worth reading, and which leads it mentions."""

from collections.abc import Iterable

from ahocorasick_rs import BytesAhoCorasick
from msgspec import Struct

from promptlint.discover.files import Files
from promptlint.discover.scan import Scanner, compiled
from promptlint.discover.sightings import Mention
from promptlint.errors import UnreadableError
from promptlint.source import decode, read_bytes
from promptlint.walk import DATA_SUFFIXES


class Survey(Struct, array_like=True):
    stamp: str
    is_wanted: bool = False
    is_commented: bool = False
    mentions: list[Mention] = []


def survey(path: str, files: Files, scanner: Scanner, finder: "MentionFinder") -> Survey:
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
    return Survey(stamp, is_wanted, b"promptlint:" in data, finder.search(data) if is_code else [])


class MentionFinder:
    """Looks for all the leads in one pass over a file."""

    def __init__(self, mentions: Iterable[Mention]) -> None:
        self._mentions = sorted(mentions)
        self._words = BytesAhoCorasick([mention.word.encode() for mention in self._mentions])

    def search(self, data: bytes) -> list[Mention]:
        found: set[int] = set()
        for index, start, _ in self._words.find_matches_as_indexes(data, overlapping=True) if self._mentions else ():
            if index not in found and compiled(self._mentions[index].pattern).match(data, start):
                found.add(index)
        return [self._mentions[index] for index in sorted(found)]

    def search_file(self, path: str, files: Files) -> list[Mention]:
        try:
            return self.search(_bytes_of(path, files))
        except UnreadableError:
            return []


def _bytes_of(path: str, files: Files) -> bytes:
    buffer = files.project.buffers.get(path)
    return read_bytes(path) if buffer is None else buffer.encode(errors="replace")


def _is_garbled(path: str, data: bytes) -> bool:
    """The scan cannot see into text of another encoding, so such a file is read, and reported."""
    try:
        return not data.isascii() and not decode(path, data)
    except UnreadableError:
        return True
