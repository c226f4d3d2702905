"""Tells the files that are not the user's to edit, by the signs that GitHub's Linguist goes by."""

import os
import re
from collections.abc import Callable
from contextlib import suppress

from promptlint.errors import UnreadableError
from promptlint.project.cache import digest
from promptlint.project.config import upwards
from promptlint.project.globs import Globs
from promptlint.project.project import Project
from promptlint.project.source import read_bytes
from promptlint.project.stamps import FileStamps
from promptlint.project.worktree import top_of

GENERATED, VENDORED, BUILT, LOCKED, RECORDED = "generated", "vendored", "built", "a lock file", "recorded"
HEADER_CHARACTERS = 4000

# Patterns, not compiled, since a run without findings never needs them.
_FOLDERS = {
    VENDORED: r"_?vendor(?:s|ed)?|(?:3rd|third)[-_]?party|bower_components|node_modules|(?:site|dist)-packages"
    r"|__pypackages__|\.yarn",
    GENERATED: r"_*(?:auto[-_]?)?generated_*|baml_client",
    BUILT: r".*\.(?:egg|dist)-info|_build|\.next|\.nuxt|\.aws-sam|\.serverless|cdk\.out",
    RECORDED: r"__snapshots__|_*fixtures_*|(?:vcr_)?cassettes|_*recordings_*|goldens?|testdata",
}
# These are also ordinary names for one's own code, so they count only if the folder is no package.
_DOUBTFUL_FOLDERS = {VENDORED: r"extern(?:als?)?|deps|dependencies", BUILT: r"build|dist|out|target", GENERATED: r"gen"}
_NAMES = {
    LOCKED: r".*[.-]lock(?:\.\w+)?|npm-shrinkwrap\.json",
    GENERATED: r"(?:.*[._-])?(?:auto_?)?generated\.\w+|.*\.(?:gen|g)\.\w+|.*_pb2(?:_grpc)?\.py",
    BUILT: r".*[.-]min\.\w+|.*\.bundle\.\w+",
    RECORDED: r".*\.(?:snap|golden|cassette|approved|expected|received|recorded)(?:\.\w+)?",
}
_OPENING_COMMENTS = (
    r"""(?s)(?:\s*(?:(?:#|//)[^\n]*|<!--.*?-->|\{#.*?#\}|/\*.*?\*/|---(?=\n)|[rR]?(\"\"\"|''').*?(?:\1|\Z)))*"""
)
_COMMENT_KEY = r""""(?:\$comment|_+comment_*|//|_+note|_+warning)"\s*:\s*"([^"\n]*)"""
_GENERATED_KEY = r"""(?im)^[ \t{]{0,4}"?(?:[_$@]+|x-)(?:auto_?)?generated\w*"?\s*:(?!\s*false)"""
_NOTICE = (
    r"(?im)@generated\b|^\W*(?:code |file |automatically |auto[- ]?)generated\b"
    r"|^\W*generated (?:by|from|with|code|file)\b"
    r"|\b(?:file|module|code) (?:is|was|has been) (?:automatically |auto[- ]?|machine[- ])?generated\b"
    r"|\bdo(?: not|n't) (?:edit|modify)(?: (?:this file|by hand|manually|directly)\b|\W*$|[.!:;])"
)
_RECORDING = r"(?m)\A(?:---\n)?(?:http_)?interactions:|^recorded_with:"


class Ownership:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._foreign: dict[str, str] = {}
        self._rules_in_force: dict[str, list[tuple[Globs, str, bool]]] = {}
        self._attributes: dict[str, list[tuple[Globs, str, bool]]] = {}

    def why_foreign(self, path: str) -> str:
        """Such as `the file is generated`. Empty for a file that the user writes."""
        if path not in self._foreign:
            kind = self._kind(path)
            self._foreign[path] = kind and f"the file is {kind}"
        return self._foreign[path]

    def why_not_editable(self, path: str) -> str:
        if reason := self.why_foreign(path):
            return reason
        with suppress(OSError):
            if os.stat(path).st_nlink > 1:
                return "the file has other hard links, which would change too or be cut off"
        return ""

    def _kind(self, path: str) -> str:
        root = self._project.root
        if not self._project.holds(path):
            # A file elsewhere can be named, but a link does not show where it leads.
            is_named = path in self._project.named_files and not (os.path.islink(path) or _is_under(path, root))
            return self._by_signs(path, os.path.dirname(path)) if is_named else "outside the project"
        top, real = outermost(root), os.path.realpath(path)
        return self._by_signs(path, top) or (self._by_signs(real, os.path.realpath(top)) if real != path else "")

    def _by_signs(self, path: str, top: str) -> str:
        folders, folder = [], os.path.dirname(path)
        while _is_under(folder, top):
            folders.append(folder)
            folder = os.path.dirname(folder)
        if top_of(top) and any(os.path.lexists(os.path.join(folder, ".git")) for folder in folders):
            return "in a submodule"
        declared = self._declared(path)
        if kind := next((kind for kind, is_set in declared.items() if is_set), ""):
            return kind
        signs = [
            *map(self._folder_kind, folders),
            self._name_kind(os.path.basename(path), _NAMES),
            self._header_kind(path),
        ]
        # Linguist counts what is built or recorded as either of its two kinds, so unsetting either clears those.
        cleared = {*declared, BUILT, LOCKED, RECORDED} if declared else set()
        return next((kind for kind in signs if kind and kind not in cleared), "")

    def _folder_kind(self, folder: str) -> str:
        name = os.path.basename(folder)
        if kind := self._name_kind(name, _DOUBTFUL_FOLDERS):
            markers = self._project.file_types.package_files
            return "" if any(os.path.exists(os.path.join(folder, marker)) for marker in markers) else kind
        return self._name_kind(name, _FOLDERS)

    def _name_kind(self, name: str, patterns: dict[str, str]) -> str:
        return self._remembered(digest(name, *patterns.values()), lambda: _kind_of(name, patterns))

    def _remembered(self, key: str, compute: Callable[[], str]) -> str:
        """Compiling the patterns would take a tenth of a warm run."""
        table = self._project.cache.table("ownership", str)
        kind = table.get(key)
        return table.put(key, compute()) if kind is None else kind

    def _header_kind(self, path: str) -> str:
        def read() -> str:
            try:
                return _kind_by_header(path, self._project.source(path).text[:HEADER_CHARACTERS])
            except UnreadableError:
                return ""

        return self._remembered(digest(path, FileStamps(self._project).stamp(path)), read)

    def _declared(self, path: str) -> dict[str, bool]:
        """What `.gitattributes` files set and unset. Deeper files and later lines win."""
        own = os.path.dirname(path)
        if own not in self._rules_in_force:
            folders = list(upwards(own))[::-1]
            if not top_of(own):
                folders = [folder for folder in folders if not _is_under(self._project.root, folder)]
            self._rules_in_force[own] = [rule for folder in folders for rule in self._rules(folder)]
        return {kind: is_set for globs, kind, is_set in self._rules_in_force[own] if globs.matches(path)}

    def _rules(self, folder: str) -> list[tuple[Globs, str, bool]]:
        if folder not in self._attributes:
            file = os.path.join(folder, ".gitattributes")
            try:
                text = read_bytes(file).decode("utf-8-sig", "replace") if os.path.isfile(file) else ""
            except UnreadableError:
                text = ""
            self._attributes[folder] = [
                (Globs(folder, [pattern.strip('"')]), kind, not sign and value != "=false")
                for pattern, attributes in re.findall(r'(?m)^[ \t]*("[^"\n]*"|[^\s#]\S*)[ \t]+(.*linguist-.*)', text)
                for sign, kind, value in re.findall(r"([-!]?)linguist-(generated|vendored)(=\w+)?", attributes)
            ]
        return self._attributes[folder]


def outermost(root: str) -> str:
    """A folder with a config of its own is a project, but a run from further up its repository sees it as a part."""
    here = os.getcwd()
    return here if _is_under(root, here) and top_of(here) else root


def _kind_by_header(path: str, start: str) -> str:
    """Only comments count. A prompt may well tell the model not to edit something."""
    opening = re.match(_OPENING_COMMENTS, start)
    comments = opening[0] if opening else ""
    if path.lower().endswith((".md", ".txt")):
        comments = "\n".join(re.findall(r"(?s)<!--.*?-->", comments))
    # Only at the top: further down, such a key belongs to a schema.
    top = "\n".join(start.split("\n", 4)[:4])
    if re.search(_NOTICE, "\n".join([comments, *re.findall(_COMMENT_KEY, top)])) or re.search(_GENERATED_KEY, top):
        return GENERATED
    return RECORDED if re.search(_RECORDING, start) else ""


def _kind_of(name: str, patterns: dict[str, str]) -> str:
    return next((kind for kind, pattern in patterns.items() if re.fullmatch(pattern, name, re.IGNORECASE)), "")


def _is_under(path: str, folder: str) -> bool:
    return path != folder and path.startswith(os.path.join(folder, ""))
