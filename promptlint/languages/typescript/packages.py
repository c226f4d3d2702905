"""Finds the file that an import names, and the version of a package that a project asks for."""

import os
import re
from collections.abc import Iterator
from itertools import chain

import msgspec

from promptlint.errors import UnreadableError
from promptlint.model import Json
from promptlint.project.files import Files

_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json")
_COMPILED = re.compile(r"\.[mc]?jsx?\Z")
_BUILD_FOLDER = re.compile(r"\A(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|src)/)?")
# A tsconfig.json may have comments and trailing commas.
_NOT_JSON = re.compile(r"""("(?:[^"\\\n]|\\.)*+")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*+|/\*.*?\*/)*+[\]}])""", re.S)
_LOWER_BOUND = re.compile(r"(?:\A|[|@])[\s^~>=v]*(\d{1,4})\b(?:\.(\d{1,6}))?(?:\.(\d{1,6}))?")
_MAX_EXTENDS = 5


class Packages:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._documents: dict[str, dict[str, Json]] = {}
        self._resolved: dict[tuple[str, str], str | None] = {}

    def resolve(self, specifier: str, importer: str) -> str | None:
        """None for what lies outside the project."""
        key = specifier, os.path.dirname(importer)
        if key not in self._resolved:
            stems = () if "\0" in specifier else self._stems(specifier, importer)
            self._resolved[key] = next(filter(None, map(self._file_at, stems)), None)
        return self._resolved[key]

    def major_version(self, package: str, near: str) -> int | None:
        """The highest that the nearest package.json which lists the package allows."""
        for folder in self._files.folders_above(near):
            manifest = self._document(os.path.join(folder, "package.json"))
            for group in ("dependencies", "devDependencies", "peerDependencies"):
                wanted = str(_table(manifest, group).get(package, ""))
                if majors := re.findall(r"(?:\A|[|@:])[\s^~>=v]*(\d{1,4})\b", wanted):
                    return max(map(int, majors))
        return None

    def lowest_version(self, package: str, near: str) -> tuple[int, ...] | None:
        """The one that is installed, or else the lowest that the nearest package.json which lists it allows."""
        folders = self._files.folders_above(near)
        installed = (
            self._document(os.path.join(folder, "node_modules", package, "package.json")) for folder in folders
        )
        manifests = (self._document(os.path.join(folder, "package.json")) for folder in folders)
        groups = ("dependencies", "devDependencies", "peerDependencies")
        ranges = chain(
            (manifest.get("version") for manifest in installed),
            (_table(manifest, group).get(package) for manifest in manifests for group in groups),
        )
        allowed = _LOWER_BOUND.findall(str(next(filter(None, ranges), "")))
        return min((tuple(int(number or 0) for number in version) for version in allowed), default=None)

    def _stems(self, specifier: str, importer: str) -> Iterator[str]:
        if specifier.startswith("."):
            yield os.path.join(os.path.dirname(importer), specifier)
            return
        folders = self._files.folders_above(importer)
        configs = [os.path.join(folder, name) for folder in folders for name in ("tsconfig.json", "jsconfig.json")]
        if config := next(filter(self._files.exists, configs), None):
            yield from self._mapped(specifier, config, 0)
        if specifier.startswith(("@/", "~/", "#")):
            # A bundler's config may set these, and they mean the same nearly everywhere.
            rest = specifier.lstrip("@~#/")
            yield from (os.path.join(folder, inner, rest) for folder in folders for inner in ("src", ""))
        else:
            yield from self._in_workspace(specifier)

    def _mapped(self, specifier: str, config: str, depth: int) -> Iterator[str]:
        document, folder = self._document(config), os.path.dirname(config)
        settings = _table(document, "compilerOptions")
        base = os.path.join(folder, str(settings.get("baseUrl", "")))
        yield from (os.path.join(base, target) for target in _targets(_table(settings, "paths"), specifier))
        if "baseUrl" in settings:
            yield os.path.join(base, specifier)
        for parent in _strings(document.get("extends")) if depth < _MAX_EXTENDS else ():
            path = os.path.normpath(os.path.join(folder, parent.removesuffix(".json") + ".json"))
            yield from self._mapped(specifier, path, depth + 1)

    def _in_workspace(self, specifier: str) -> Iterator[str]:
        """The source of another package in the project, though its manifest may point at what is built from it."""
        steps = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        name, inner = "/".join(steps[:length]), "/".join(steps[length:])
        for path in self._files.named("package"):
            if path.endswith(".json") and (manifest := self._document(path)).get("name") == name:
                exported = _targets(_table(manifest, "exports"), f"./{inner}" if inner else ".")
                main = [] if inner else list(_strings(manifest.get("main")))
                for target in (*exported, *main, inner or "index", f"src/{inner or 'index'}"):
                    yield os.path.join(os.path.dirname(path), _BUILD_FOLDER.sub("src/", target))
                    yield os.path.join(os.path.dirname(path), target)

    def _file_at(self, stem: str) -> str | None:
        stem = os.path.normpath(stem)
        if stem.endswith(".d.ts"):
            return None
        # In TypeScript, `./a.js` means `./a.ts`.
        bare = _COMPILED.sub("", stem)
        candidates = [stem, *(start + suffix for start in (bare, os.path.join(stem, "index")) for suffix in _SUFFIXES)]
        return next(filter(self._files.exists, candidates), None)

    def _document(self, path: str) -> dict[str, Json]:
        if path not in self._documents:
            try:
                text = self._files.source(path).text if self._files.exists(path) else "{}"
                self._documents[path] = msgspec.json.decode(_NOT_JSON.sub(r"\1", text), type=dict)
            except (UnreadableError, msgspec.DecodeError, RecursionError):
                self._documents[path] = {}
        return self._documents[path]


def _table(document: dict[str, Json], key: str) -> dict[str, Json]:
    found = document.get(key)
    return found if isinstance(found, dict) else {}


def _strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _targets(patterns: dict[str, Json], specifier: str) -> Iterator[str]:
    """What a table such as `{"@/*": ["src/*"]}` maps it to, the most exact pattern first."""
    for pattern in sorted(patterns, key=lambda pattern: -len(pattern.partition("*")[0])):
        start, star, end = pattern.partition("*")
        if specifier.startswith(start) and specifier.endswith(end) and (star or specifier == pattern):
            middle = specifier.removeprefix(start).removesuffix(end)
            yield from (target.replace("*", middle) for target in _strings(patterns[pattern]))
