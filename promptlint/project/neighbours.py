"""Where the code may be that uses the files asked about. Without a marker of the project's root, that takes a guess."""

import os
from typing import NamedTuple

from promptlint.project.config import is_package, upwards
from promptlint.project.ownership import outermost
from promptlint.project.project import Project
from promptlint.project.walk import ENVIRONMENT_MARKERS, FOREIGN_FOLDERS

# Files and folders. A tree with more is more likely a home or a downloads folder than one program.
MAX_ENTRIES = 5000


class Neighbours(NamedTuple):
    trees: list[str]
    loose_files: list[str]
    is_complete: bool
    """False if a named file's own folder is too large to search."""


def neighbours_of(project: Project) -> Neighbours:
    if project.config.is_project:
        return Neighbours([outermost(project.root)], [], is_complete=True)
    trees, loose_files, is_complete = set[str](), list[str](), True
    folders = {target if os.path.isdir(target) else os.path.dirname(target) for target in project.targets}
    for folder in folders:
        levels = _levels(folder, project)
        widest = next((level for level in reversed(levels) if level in project.targets or _is_small(level)), None)
        trees.update([widest] if widest else [])
        loose_files += [file for level in levels for file in _files_in(level)]
        is_complete &= widest is not None
    return Neighbours(sorted(trees), loose_files, is_complete)


def _levels(folder: str, project: Project) -> list[str]:
    """The folder and its parents, as far as the one that holds its package, or a small working directory."""
    above, here = list(upwards(folder)), os.getcwd()
    # A folder of a package need not be marked as one itself.
    tops = [index + 1 for index, level in enumerate(above) if is_package(level, project.file_types)]
    if here in above[1:] and _is_small(here):
        tops.append(above.index(here))
    return above[: max(tops, default=0) + 1]


def _is_small(top: str) -> bool:
    entries = 0
    for _, folders, files in os.walk(top):
        entries += len(folders) + len(files)
        if entries > MAX_ENTRIES:
            return False
        is_environment = not ENVIRONMENT_MARKERS.isdisjoint([*folders, *files])
        folders[:] = [] if is_environment else [name for name in folders if name not in FOREIGN_FOLDERS]
    return True


def _files_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.path for entry in entries if entry.is_file()]
    except OSError:
        return []
