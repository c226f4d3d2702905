"""A project as the process that all projects share sees it. That process must stay small, and quick to answer."""

from weakref import WeakValueDictionary

from promptlint.project.project import Project
from promptlint.project.source import Source
from promptlint_lsp.turns import give_way

# Parsing more would hold up the other projects, and leave much memory behind.
MANY_FILES = 300

_alive = WeakValueDictionary[str, Source]()


class TooMuchError(Exception):
    """The work is for a process of its own."""


class SharedProject(Project):
    is_read_alone = True
    keeps_searched_bytes = False
    is_limited = True

    def source(self, path: str) -> Source:
        give_way()
        if path not in self._sources:
            if self.is_limited and len(self._sources) >= MANY_FILES:
                raise TooMuchError
            # Each check reads the same files again, and several results may be alive.
            source, earlier = super().source(path), _alive.get(path)
            self._sources[path] = _alive[path] = earlier if earlier and earlier.text == source.text else source
        return self._sources[path]

    def bytes_of(self, path: str) -> bytes:
        give_way()
        return super().bytes_of(path)
