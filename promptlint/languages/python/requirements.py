"""Which version of a package, and of Python, a project says that it runs on.

Requirements(files, path).package("anthropic").is_before("0.40")
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from promptlint.errors import UnreadableError
from promptlint.languages.python import requirement_files
from promptlint.languages.python.requirement_files import PYTHON, Listed, canonical_name
from promptlint.project.files import Files

Version = tuple[int, ...]

_VENVS = (".venv", "venv", "env")
_NO_LIMIT = (10**9,)
# Appended to a version, this gives one that is later than it and earlier than any other release.
_JUST_AFTER = (0, 0, 0, 0, 0, 0, 1)


class VersionRange(NamedTuple):
    """The versions from `lowest` up to, but not including, `limit`. By default, all of them."""

    lowest: Version = ()
    limit: Version = _NO_LIMIT

    @classmethod
    def parse(cls, specifier: str) -> "VersionRange":
        """From a specifier such as `>=1.2,<2`. One that is not valid allows every version."""
        if not specifier:
            return cls()
        from packaging.specifiers import SpecifierSet
        from packaging.version import Version as Release

        lowest, limit = cls()
        try:
            clauses = [
                (clause.operator, Release(clause.version.removesuffix(".*")).release, clause.version.endswith(".*"))
                for clause in SpecifierSet(specifier)
            ]
        except ValueError:
            return cls()
        for operator, numbers, has_wildcard in clauses:
            if operator not in ("<", "<=", "!="):
                lowest = max(lowest, _without_zeros(numbers))
            if operator == "<":
                limit = min(limit, _without_zeros(numbers))
            elif operator == "~=" or (operator == "==" and has_wildcard):
                *same, last = numbers if has_wildcard else numbers[:-1]
                limit = min(limit, (*same, last + 1))
            elif operator in ("<=", "==", "==="):
                limit = min(limit, (*numbers, *_JUST_AFTER))
        return cls(lowest, limit)

    def is_before(self, version: str) -> bool:
        """Whether even the newest allowed version, which an installer would pick, is older than this one."""
        return self.limit <= _numbers(version)

    def spans(self, version: str) -> bool:
        """Whether it allows both this version and an older one."""
        return self.lowest < _numbers(version) < self.limit


def _numbers(version: str) -> Version:
    return _without_zeros(tuple(map(int, version.split("."))))


def _without_zeros(numbers: Version) -> Version:
    while numbers and not numbers[-1]:
        numbers = numbers[:-1]
    return numbers


class _ListedByPath(dict[str, tuple[str, Listed]]):
    """Each file's latest text, and what it lists."""


class Requirements:
    """What holds for one source file. Its own list decides, and then the nearest folder's, a lock file first."""

    def __init__(self, files: Files, path: str) -> None:
        self._files = files
        self._path = path

    def package(self, *names: str) -> VersionRange:
        """Give several names for a package that is published under each, such as a full and a slim build."""
        return self._first([canonical_name(name) for name in names], requirement_files.FOR_PACKAGES)

    def installed(self, *names: str) -> VersionRange:
        """The version in the nearest virtual environment. Only fixes ask, so that findings are the same everywhere."""
        files, wanted = self._files, set(map(canonical_name, names))
        environments = (os.path.join(folder, name) for folder in files.folders_above(self._path) for name in _VENVS)
        environment = next((path for path in environments if files.exists(os.path.join(path, "pyvenv.cfg"))), None)
        if environment is None:
            return VersionRange()
        lib = os.path.join(environment, "lib")
        for folder in (os.path.join(environment, "Lib"), *(os.path.join(lib, python) for python in files.entries(lib))):
            for entry in files.entries(os.path.join(folder, "site-packages")):
                name, _, version = entry.removesuffix(".dist-info").partition("-")
                if entry.endswith(".dist-info") and canonical_name(name) in wanted:
                    return VersionRange.parse(f"=={version}")
        return VersionRange()

    def python(self) -> VersionRange:
        return self._first([PYTHON], requirement_files.FOR_PYTHON)

    def _first(self, names: list[str], readers: dict[str, requirement_files.Reader]) -> VersionRange:
        for listed in self._nearest_first(readers):
            for specifier in (specifier for name in names for specifier in listed.specifiers(name)):
                if (allowed := VersionRange.parse(specifier)) != VersionRange():
                    return allowed
        return VersionRange()

    def _nearest_first(self, readers: dict[str, requirement_files.Reader]) -> Iterator[Listed]:
        known = self._files.project.cache.in_memory(_ListedByPath)
        with suppress(UnreadableError):
            if "# /// script" in (script := self._files.source(self._path).text):
                yield requirement_files.read_or_nothing(requirement_files.script_metadata, script)
        for folder in self._files.folders_above(self._path):
            for name, read in (readers | dict.fromkeys(_metadata_in(folder), requirement_files.metadata)).items():
                if not self._files.exists(path := os.path.join(folder, name)):
                    continue
                try:
                    text = self._files.source(path).text
                except UnreadableError:
                    continue
                if path not in known or known[path][0] != text:
                    known[path] = text, requirement_files.read_or_nothing(read, text)
                yield known[path][1]


def _metadata_in(folder: str) -> list[str]:
    """The metadata file of an unpacked wheel. A folder with several holds installed packages, and has none."""
    if os.path.exists(os.path.join(folder, "__init__.py")) or not os.path.isdir(folder):
        return []
    found = [name for name in os.listdir(folder) if name.endswith(".dist-info")]
    return [os.path.join(found[0], "METADATA")] if len(found) == 1 else []
