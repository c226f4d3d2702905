"""Finds many words in one pass over a file's bytes."""

from collections.abc import Iterable, Iterator
from threading import Lock

from hyperscan import Database

# Hyperscan refuses a very long word, and ends one at a zero byte.
_LONGEST_HEAD = 255


class WordSearch:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = [word.encode() for word in words]
        self._heads = [word[:_LONGEST_HEAD].partition(b"\0")[0] for word in self._words]
        self._database, self._lock = Database(), Lock()
        self._searched = [index for index, head in enumerate(self._heads) if head]
        if self._searched:
            self._database.compile([self._heads[index] for index in self._searched], self._searched, literal=True)

    def find(self, data: bytes) -> Iterator[tuple[int, int, int]]:
        """The index, start and end of each word wherever it stands, inside another too."""
        ends: list[tuple[int, int]] = []
        if self._searched:
            # Its working memory serves one scan at a time.
            with self._lock:
                self._database.scan(data, lambda index, _start, end, _flags, _context: ends.append((index, end)))
        for index, head_end in ends:
            word, start = self._words[index], head_end - len(self._heads[index])
            if data.startswith(word, start):
                yield index, start, start + len(word)
