"""A cache for a process that lives through thousands of versions of a file, and must forget the old ones."""

import os
from typing import TypeVar

from promptlint.project.cache import Cache, Table

T = TypeVar("T")

ENTRIES_PER_SAVE = 500


class ForgetfulTable(Table[T]):
    """What is added after the first save stays only as long as it is used between each save and the next."""

    def __init__(self, file: str | None, kind: type[T]) -> None:
        super().__init__(file, kind)
        self._passing: set[str] | None = None

    @property
    def unsaved(self) -> int:
        return len(self._changed)

    def save(self) -> None:
        if self._passing is None:
            self._passing = set()
        else:
            for key in self._passing - self._used.keys():
                self._stored.pop(key, None)
            self._passing = (self._passing & self._used.keys()) | (self._changed - self._stored.keys())
        super().save()


class ForgetfulCache(Cache):
    _is_saved = False

    def table(self, name: str, kind: type[T]) -> Table[T]:
        if name not in self._tables:
            self._tables[name] = ForgetfulTable(self._folder and os.path.join(self._folder, name), kind)
        return self._tables[name]

    def save_if_due(self) -> None:
        """At first, so that the next start is warm, and then whenever enough has piled up."""
        unsaved = sum(table.unsaved for table in self._tables.values() if isinstance(table, ForgetfulTable))
        if not self._is_saved or unsaved >= ENTRIES_PER_SAVE:
            self._is_saved = True
            self.save()
