"""Which version of a framework, and of Python, a project says that it runs on."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from promptlint.errors import UnreadableError
from promptlint.project.files import Files

Version = tuple[int, ...]

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_MANIFESTS = ("requirements.txt", "pyproject.toml", "setup.cfg", "setup.py", "Pipfile")
_MORE_REQUIREMENTS = ("base", "prod", "production", "lock", "dev")
_CLAUSE = r"(===?|~=|[<>!]=|[<>^~]|) *(\d{1,9}(?:\.\d{1,9}){0,5})"
_CLAUSES = r"((?:[=~<>!^]{0,3} *\d[\w.*]*[ ,]*)*)"
_NO_LIMIT = (10**9,)


class Allowed(NamedTuple):
    """The versions from `lowest` up to, but not including, `limit`."""

    lowest: Version = ()
    limit: Version = _NO_LIMIT

    def is_before(self, version: str) -> bool:
        """Whether the newest that is allowed, which is what an installer picks, is older than this."""
        return self.limit <= parse_version(version)

    def spans(self, version: str) -> bool:
        return self.lowest < parse_version(version) < self.limit


def parse_version(text: str) -> Version:
    numbers = [int(number) for number in text.split(".")]
    while numbers and not numbers[-1]:
        numbers.pop()
    return tuple(numbers)


class Requirements:
    """What holds for one source file. The nearest folder that names a package decides, a lock file first."""

    def __init__(self, files: Files, path: str) -> None:
        self._files = files
        self._path = path

    def package(self, names: tuple[str, ...]) -> Allowed:
        name = "(?:" + "|".join(each.replace("-", "[-_.]") for each in names) + ")"
        locked = rf'^name = "{name}"\s+version = "([\d.]+)'
        # As `name[extra] (>=1,<2)` in a list, or as `name = "^1"` or `name = {version = "^1"}` in a table.
        listed = rf"""(?:^ *|["']|^Requires-Dist: ){name}(?:\[[^\]\n]*\])? *"""
        listed += r"""(?:\(?(?=[=~<>!]=|[<>])|= *(?:\{[^\n]*?version *= *)?")""" + _CLAUSES
        more = [
            name for each in _MORE_REQUIREMENTS for name in (f"requirements-{each}.txt", f"requirements/{each}.txt")
        ]
        return self._first(dict.fromkeys(_LOCKS, locked) | dict.fromkeys((*_MANIFESTS, *more), listed), listed)

    def python(self) -> Allowed:
        required = r"""^ *(?:requires-python|python_requires|python) *[=:] *["']?""" + _CLAUSES
        pinned = {".python-version": r"^(?:cpython[-@])?(\d+\.\d+)", "Dockerfile": r"^FROM python:(\d+\.\d+)"}
        return self._first(pinned | dict.fromkeys(_MANIFESTS[1:], required), required)

    def _first(self, patterns: dict[str, str], in_metadata: str) -> Allowed:
        for folder in self._files.folders_above(self._path):
            places = {os.path.join(folder, name): pattern for name, pattern in patterns.items()}
            for path, pattern in (places | dict.fromkeys(self._metadata(folder), in_metadata)).items():
                try:
                    clauses = self._files.exists(path) and _search(pattern, self._files.source(path).text)
                except UnreadableError:
                    continue
                if clauses:
                    return allowed_by(clauses)
        return Allowed()

    def _metadata(self, folder: str) -> list[str]:
        """An unpacked wheel's. Several mean a folder of installed packages, for which none of them speaks."""
        if os.path.exists(os.path.join(folder, "__init__.py")) or not os.path.isdir(folder):
            return []
        found = [name for name in os.listdir(folder) if name.endswith(".dist-info")]
        return [os.path.join(folder, found[0], "METADATA")] if len(found) == 1 else []


@lru_cache(maxsize=64)
def _search(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.M | re.I)
    return match[1] if match else ""


def allowed_by(clauses: str) -> Allowed:
    lowest, limit = Allowed()
    for operator, text in re.findall(_CLAUSE, clauses):
        numbers = [int(number) for number in text.split(".")]
        if operator not in ("<", "<=", "!="):
            lowest = max(lowest, parse_version(text))
        if operator == "<":
            limit = min(limit, parse_version(text))
        elif operator not in (">", ">=", "!="):
            # How many leading numbers may not change.
            fixed = {"~=": max(1, len(numbers) - 1), "^": 1 if numbers[0] else 2, "~": 2}.get(operator, len(numbers))
            *same, last = numbers[:fixed]
            limit = min(limit, (*same, last + 1))
    return Allowed(lowest, limit)
