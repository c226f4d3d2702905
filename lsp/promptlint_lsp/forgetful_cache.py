"""A cache for a process that lives through thousands of versions of a file, and must forget the old ones."""

from typing import Any, TypeVar

from promptlint.project.cache import Cache, CacheTable
from promptlint_lsp.turns import give_way

T = TypeVar("T")

ENTRIES_PER_SAVE = 500


class ForgetfulTable(CacheTable[T]):
    """What is added after the first save stays only as long as it is used between each save and the next."""

    def __init__(self, file: str | None, kind: type[T]) -> None:
        super().__init__(file, kind)
        self._is_saved = False
        self._temporary: set[str] = set()
        self._recent: set[str] = set()
        self.unsaved: set[str] = set()

    def get(self, key: str) -> T | None:
        give_way()
        self._recent.add(key)
        return super().get(key)

    def put(self, key: str, value: T) -> T:
        if self._is_saved and key not in self:
            self._temporary.add(key)
        self._recent.add(key)
        self.unsaved.add(key)
        return super().put(key, value)

    def save(self) -> None:
        for key in self._temporary - self._recent:
            self.discard(key)
        self._temporary &= self._recent
        self._is_saved, self._recent, self.unsaved = True, set(), set()
        super().save()


class ForgetfulCache(Cache):
    def __init__(self, scope: str | None = None) -> None:
        super().__init__(scope)
        self._is_saved = False
        self._forgetful: list[ForgetfulTable[Any]] = []

    def new_table(self, file: str | None, kind: type[T]) -> CacheTable[T]:
        table = ForgetfulTable(file, kind)
        self._forgetful.append(table)
        return table

    def reload(self) -> None:
        """Takes the tables that another process has saved in place of its own."""
        self._tables, self._forgetful, self._is_saved = {}, [], False

    def save_if_due(self) -> None:
        """At first, so that the next start is warm, and then whenever enough has piled up."""
        if not self._is_saved or sum(len(table.unsaved) for table in self._forgetful) >= ENTRIES_PER_SAVE:
            self._is_saved = True
            self.save()
