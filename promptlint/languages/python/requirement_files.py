"""Reads the files in which a Python project lists its requirements."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from promptlint.project.toml import load_toml

PYTHON = "python"
"""The name under which the interpreter is listed, beside the packages."""

_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")
_COMMENT_OR_OPTION = re.compile(r"(?:^|\s)(?:#|--).*")
_LOCKED = re.compile(r'^name = "([^"\n]+)"\nversion = "([^"\n]+)"', re.M)
_POETRY_CLAUSE = re.compile(r"(\^|~=|~|[<>!=]=?|) *(\d{1,9}(?:\.\d{1,9}){0,5})(\.\*)?[\w.+]*")


def canonical_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Listed:
    """The requirements in one file. Each is parsed only when its package is asked for."""

    def __init__(self, requirements: Iterable[object] = ()) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for requirement in requirements:
            if isinstance(requirement, str) and (name := _NAME.match(requirement)):
                self._by_name[canonical_name(name[1])].append(requirement.strip())

    def specifiers(self, name: str) -> Iterator[str]:
        for requirement in self._by_name.get(name, ()):
            from packaging.requirements import InvalidRequirement, Requirement

            with suppress(InvalidRequirement, RecursionError):
                yield str(Requirement(requirement).specifier)


Reader = Callable[[str], Iterable[object]]
"""From a file's text to requirements such as `anthropic>=0.40`. It raises `ValueError` for a broken file."""


def read_or_nothing(read: Reader, text: str) -> Listed:
    try:
        return Listed(read(text))
    except ValueError:
        return Listed()


def _lock(text: str) -> Iterator[str]:
    # Tools write these in one layout, with no commented-out entries, and tomllib is slow on their megabytes.
    return (f"{name}=={version}" for name, version in _LOCKED.findall(text))


def _requirements_txt(text: str) -> Iterator[str]:
    return (_COMMENT_OR_OPTION.sub("", line) for line in text.replace("\\\n", " ").split("\n"))


def _pyproject(text: str) -> Iterator[object]:
    document = load_toml(text)
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    yield f"{PYTHON} {project.get('requires-python', '')}"
    yield from _strings(project.get("dependencies"))
    yield from _version_table(_table(poetry, "dependencies"))
    for groups in (
        _table(project, "optional-dependencies"),
        _table(document, "dependency-groups"),
        _table(document, "tool", "pdm", "dev-dependencies"),
    ):
        for group in groups.values():
            yield from _strings(group)
    for key in ("override-dependencies", "constraint-dependencies", "dev-dependencies"):
        yield from _strings(_table(document, "tool", "uv").get(key))
    yield from _version_table(_table(poetry, "dev-dependencies"))
    for name in _table(poetry, "group"):
        yield from _version_table(_table(poetry, "group", name, "dependencies"))


def _pipfile(text: str) -> Iterator[str]:
    document = load_toml(text)
    yield from _version_table(_table(document, "packages"))
    yield from _version_table(_table(document, "dev-packages"))


def _conda_environment(text: str) -> Iterator[str]:
    """Conda's `name=1.2` allows any 1.2.x. What is listed under `pip:` is written as for pip."""
    for item in re.findall(r"""(?m)^\s*-\s*["']?(?:[\w-]+::)?([^#"'\n]+)""", text):
        yield re.sub(r"^([\w.-]+) *= *(\d+(?:\.\d+)*).*", r"\1==\2.*", item)


def script_metadata(text: str) -> Iterator[object]:
    """The `# /// script` comment of a file that lists its own requirements (PEP 723)."""
    if block := re.search(r"(?m)^# /// script\n((?:#.*\n)+?)# ///$", text):
        document = load_toml(re.sub(r"(?m)^# ?", "", block[1]))
        yield f"{PYTHON} {document.get('requires-python', '')}"
        yield from _strings(document.get("dependencies"))


def _table(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table[key] if isinstance(table.get(key), dict) else {}
    return table


def _strings(listed: object) -> list[object]:
    return listed if isinstance(listed, list) else []


def _version_table(table: dict[str, Any]) -> Iterator[str]:
    """Poetry's and Pipenv's `name = "^1.2"` and `name = {version = "^1.2"}`."""
    for name, entry in table.items():
        # Of several constraints or `||` alternatives, the last is by custom the newest.
        entry = entry[-1] if isinstance(entry, list) and entry else entry
        constraint = entry.get("version") if isinstance(entry, dict) else entry
        if isinstance(constraint, str):
            clauses = _POETRY_CLAUSE.findall(constraint.rpartition("|")[2])
            yield f"{name} {','.join(_standard_clause(*clause) for clause in clauses)}"


def _standard_clause(operator: str, version: str, wildcard: str) -> str:
    """`^1.2` is `>=1.2,==1.*`, `~1.2.3` is `>=1.2.3,==1.2.*`, and `1.2` is `==1.2`."""
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}{wildcard}"
    numbers = version.split(".")
    first_nonzero = next((index for index, number in enumerate(numbers) if int(number)), len(numbers))
    fixed = numbers[: first_nonzero + 1] if operator == "^" else numbers[:2]
    return f">={version},=={'.'.join(fixed)}.*"


def _setup_cfg(text: str) -> Iterator[str]:
    import configparser

    config = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#",))
    try:
        config.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from None
    yield f"{PYTHON} {config.get('options', 'python_requires', fallback='')}"
    yield from config.get("options", "install_requires", fallback="").split("\n")
    for _, extra in config.items("options.extras_require") if config.has_section("options.extras_require") else ():
        yield from extra.split("\n")


def _setup_py(text: str) -> Iterator[object]:
    """Any string may be a requirement, since the list is often built away from the call."""
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(error) from None
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg == "python_requires" and isinstance(node.value, ast.Constant):
            yield f"{PYTHON} {node.value.value!s}"
        elif isinstance(node, ast.Constant):
            yield node.value


def metadata(text: str) -> Iterator[str]:
    """A wheel's `METADATA`, whose headers end at the first empty line."""
    for line in text.partition("\n\n")[0].split("\n"):
        header, _, value = line.partition(": ")
        if header == "Requires-Dist":
            yield value
        elif header == "Requires-Python":
            yield f"{PYTHON} {value}"


def _pinned_python(pattern: str) -> Reader:
    return lambda text: [f"{PYTHON}=={version}.*" for version in re.findall(pattern, text, re.M | re.I)]


_MANIFESTS: dict[str, Reader] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "Pipfile": _pipfile,
}

# By file name, in the order in which they are believed.
FOR_PACKAGES: dict[str, Reader] = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), _lock),
    "requirements.txt": _requirements_txt,
    **_MANIFESTS,
    **dict.fromkeys(("environment.yml", "environment.yaml"), _conda_environment),
    **{
        name: _requirements_txt
        for kind in ("base", "prod", "production", "lock", "dev")
        for name in (f"requirements-{kind}.txt", f"requirements/{kind}.txt")
    },
}
FOR_PYTHON: dict[str, Reader] = {
    ".python-version": _pinned_python(r"^(?:cpython[-@])?(\d+\.\d+)"),
    "Dockerfile": _pinned_python(r"^FROM python:(\d+\.\d+)"),
    **_MANIFESTS,
}
