"""The little of a project that a draft reads, so that it costs no more in a large one."""

from promptlint.model import Inventory
from promptlint.project.files import Files
from promptlint.project.project import Project
from promptlint.project.source import size_of
from promptlint_lsp.focus import items_in, own_sources_of

# An import of a larger file leads nowhere, unless something that is shown is written there.
MOST_BYTES = 64_000


class _Nearby(Project):
    def holds(self, path: str) -> bool:
        return (path in self.files or size_of(path) <= MOST_BYTES) and super().holds(path)


def nearby(project: Project, focus: Inventory) -> Files:
    """Only the open files, and those in which their part of the project is written, are searched for callers."""
    paths = {*project.buffers, *(span.path for item in items_in(focus) for span in own_sources_of(item))}
    view = _Nearby(project.config, project.file_types, project.targets, project.cache, as_walked=True)
    view.buffers, view.files = project.buffers, sorted(paths)
    return Files(view)
