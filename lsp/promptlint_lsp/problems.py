"""What keeps a project from being checked, and the line of its config that is at fault."""

import os
import re
from collections.abc import Collection, Iterator

from lsprotocol import types
from msgspec import Struct
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path

from promptlint.errors import UnreadableError
from promptlint.model import Span
from promptlint.output.escape import for_terminal
from promptlint.project.config import CONFIG_NAMES
from promptlint.project.source import Source, decode, read_bytes
from promptlint_lsp.document import SOURCE
from promptlint_lsp.positions import Positions, Shift

STATUS = "promptlint/status"
TABLE = "tool.promptlint"
_ABOUT_CONFIG = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, CONFIG_NAMES))})): (.+)", re.S)
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")
_HEADER_OR_KEY = re.compile(r"""^[ \t]*(?:\[+([^\[\]\n]+)\]+[ \t]*(?:#.*)?$|([^\n#=\[{]+)=)""", re.M)


class Problem(Struct, frozen=True):
    message: str
    span: Span | None = None
    """Its line in the config file, as that was saved."""
    text: str = ""
    """All of that file."""


def problem_from(error: str) -> Problem:
    """An error about a config starts with the file, and then gives a position or quotes the key and the value."""
    about = _ABOUT_CONFIG.fullmatch(error)
    if not (about and os.path.isfile(about[1])):
        return Problem(error)
    path, reason = about.groups()
    try:
        source = Source(path, decode(read_bytes(path)))
    except UnreadableError as unreadable:
        return Problem(reason, Span(path, unreadable.line, 1, unreadable.line, 1), "\n" * unreadable.line)
    if position := _POSITION.search(reason):
        last = source.text.rstrip().count("\n") + 1
        line = min(int(position[1] or last), last)
    else:
        line = _line_of(re.findall(r"`([^`]+)`", reason.partition("; ")[0]), source)
    text = source.lines[line - 1]
    span = Span(path, line, len(text) - len(text.lstrip()) + 1, line, len(text) + 1)
    return Problem(_POSITION.sub("", reason), span, source.text)


def _line_of(quoted: list[str], source: Source) -> int:
    """That of the key which is quoted first or, in a list over several lines, that of the value which is next."""
    wanted = f"{TABLE}.{quoted[0]}" if quoted and quoted[0] != TABLE else TABLE
    around = [(key, offset) for key, offset in _keys(source) if re.match(rf"{re.escape(key)}(?![^.\[])", wanted)]
    _, offset = max(around, key=lambda found: len(found[0]), default=("", 0))
    value = len(quoted) > 1 and re.compile(rf"""["']{re.escape(quoted[1])}["']""").search(source.text, offset)
    return source.position(value.start() if value else offset)[0]


def _keys(source: Source) -> Iterator[tuple[str, int]]:
    """The full name and the offset of each table and key, as if the file were a pyproject.toml."""
    prefix = "" if TABLE in source.text or source.path.endswith("pyproject.toml") else f"{TABLE}."
    table = prefix
    for match in _HEADER_OR_KEY.finditer(source.text):
        name = re.sub(r"""["']""", "", match[1] or match[2]).strip()
        if match[1]:
            table = f"{prefix}{name}."
        yield (prefix if match[1] else table) + name, match.start()


class Problems:
    """Keeps the client told of them: in a message when one is new, in its status, and on the config's line."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._by_error: dict[str, Problem] = {}

    def update(self, errors: Collection[str]) -> tuple[list[str], set[str]]:
        """Gives the errors that are new, and the config files whose diagnostics have changed."""
        old, self._by_error = self._by_error, {error: problem_from(error) for error in sorted(errors)}
        if old == self._by_error:
            return [], set()
        self._server.protocol.notify(STATUS, {"problems": list(map(_for_status, self._by_error.values()))})
        paths = {problem.span.path for problem in (*old.values(), *self._by_error.values()) if problem.span}
        return [error for error in self._by_error if error not in old], paths

    def diagnostics(self, path: str, shown: Positions | None) -> list[types.Diagnostic]:
        """`shown` is the file's buffer, if it is open."""
        diagnostics = []
        for problem in self._by_error.values():
            if problem.span and problem.span.path == path:
                positions = shown or Positions(problem.text, self._server.workspace.position_codec)
                area = positions.range(Shift(problem.text, positions.text)(problem.span))
                message = f"{for_terminal(problem.message)}\nNothing is checked until this is mended and saved."
                diagnostics.append(types.Diagnostic(area, message, types.DiagnosticSeverity.Error, source=SOURCE))
        return diagnostics


def _for_status(problem: Problem) -> dict[str, object]:
    place = {"uri": from_fs_path(problem.span.path), "line": problem.span.line} if problem.span else {}
    return {"message": for_terminal(problem.message), **place}
