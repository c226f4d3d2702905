"""Finds the file behind an import, and keeps each file's outline."""

import os
import sys
from typing import Any
from weakref import WeakValueDictionary

from promptlint.languages.python.outline import Outline
from promptlint.project.files import Files, remembered
from promptlint.project.source import Source

# Kept from one run to the next, as in an editor. A run keeps all of its own.
MAX_OUTLINES = 200


class _OutlineCache:
    def __init__(self) -> None:
        # The most recently used file is last. Each has its outline and the one before, which keeps its parsed
        # statements alive, so that after an edit only the changed ones are parsed again.
        self._by_path: dict[str, list[Outline]] = {}
        self._parsed_statements: WeakValueDictionary[str, Any] = WeakValueDictionary()

    def outline(self, source: Source) -> Outline:
        kept = self._by_path.get(source.path, [])
        if not kept or kept[0].source.text != source.text:
            kept = [self._new_outline(source), *kept[:1]]
        self._by_path.pop(source.path, None)
        self._by_path[source.path] = kept
        if len(self._by_path) > MAX_OUTLINES:
            del self._by_path[next(iter(self._by_path))]
        return kept[0]

    def _new_outline(self, source: Source) -> Outline:
        outline = Outline(source)
        if not outline.is_sound:
            from promptlint.languages.python.syntax import sound_outline

            outline = sound_outline(outline)
        outline.parsed_statements = self._parsed_statements
        return outline


@remembered
def outline_of(files: Files, path: str) -> Outline:
    """Raises `UnreadableError`."""
    return files.project.cache.in_memory(_OutlineCache).outline(files.source(path))


@remembered
def find_module(files: Files, importer: str, level: int, dotted: str) -> str | None:
    """The project's file for `from <level dots><dotted> import …`, or None if it is someone else's module."""
    steps = dotted.split(".") if dotted else []
    if level:
        folder = importer
        for _ in range(level):
            folder = os.path.dirname(folder)
        return module_file(files, os.path.join(folder, *steps))
    if not steps or steps[0] in sys.stdlib_module_names:
        return None
    for base in _import_bases(files, importer):
        if (path := module_file(files, os.path.join(base, *steps))) and path != importer:
            return path
    # Another source folder of the same repository, such as `src` or a workspace member.
    ending = os.sep + os.path.join(*steps)
    candidates = [
        path
        for path in files.named(steps[-1])
        if (stem := _without_file_part(path)) != path
        and stem.endswith(ending)
        and path != importer
        and (len(steps) > 1 or path.endswith("__init__.py") or stem.endswith(os.sep + "src" + ending))
        and len(package_folders(files, stem.removesuffix(ending) + os.sep + "_")) == 0
    ]
    if len(candidates) == 1:
        return candidates[0]
    # A script is run from its own folder, even if that is also a package.
    beside = module_file(files, os.path.join(os.path.dirname(importer), *steps))
    return beside if beside and beside != importer and _is_run_from_its_folder(files, importer) else None


def _is_run_from_its_folder(files: Files, path: str) -> bool:
    """It is a script, or a script beside it imports it by its bare name."""
    if "__main__" in files.source(path).text:
        return True
    folder, name = os.path.split(path.removesuffix(".py"))
    near = (other for other in files.mentioning(name) if os.path.dirname(other) == folder and other.endswith(".py"))
    texts = (files.source(other).text for other in near)
    return any("__main__" in text and f"\nfrom {name} import " in text for text in texts)


def module_file(files: Files, stem: str) -> str | None:
    return next((path for path in (os.path.join(stem, "__init__.py"), stem + ".py") if files.exists(path)), None)


@remembered
def module_name(files: Files, path: str) -> str:
    packages = package_folders(files, path)
    stem = _without_file_part(path)
    return os.path.relpath(stem, os.path.dirname(packages[-1] if packages else stem)).replace(os.sep, ".")


def package_folders(files: Files, path: str) -> list[str]:
    """The folders above a file, nearest first, as far as the outermost that is a package."""
    folders = files.folders_above(path)
    marked = [index for index, folder in enumerate(folders) if files.exists(os.path.join(folder, "__init__.py"))]
    return folders[: marked[-1] + 1] if marked else []


def _import_bases(files: Files, importer: str) -> list[str]:
    """Where `sys.path` can plausibly point: a script's own folder, and those above its package."""
    folders = files.folders_above(importer)
    packages = package_folders(files, importer)
    # `src` is a root of imports even with a stray `__init__.py`.
    sources = [folder for folder in packages if os.path.basename(folder) == "src"]
    if len(packages) == len(folders):
        return [os.path.dirname(folders[-1]), folders[-1], *sources]
    return [*folders[len(packages) :], *sources]


def _without_file_part(path: str) -> str:
    return path.removesuffix(os.sep + "__init__.py").removesuffix(".py")
