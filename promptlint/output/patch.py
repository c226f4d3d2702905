"""Unified diffs, of files and of texts."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping

from promptlint.fix.write import edited_file
from promptlint.languages.registry import LANGUAGES
from promptlint.model import Edit
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.style import Style
from promptlint.project.project import Project
from promptlint.project.source import read_bytes
from promptlint.text.line_diff import hunks

COLORS = {"+": "green", "-": "red", "@": "cyan"}


def patch(project: Project, edits_by_file: Mapping[str, list[Edit]]) -> bytes:
    """What `git apply` takes: each file's lines in that file's own encoding, whatever the console's is."""
    lines = []
    for path, edits in edits_by_file.items():
        encoding = "utf-8" if path in project.buffers else LANGUAGES.read_as(path).encoding_of(read_bytes(path))
        for index, line in enumerate(diff_lines(project, {path: edits})):
            is_name = index < 2
            lines.append(os.fsencode(line) if is_name else line.encode(encoding.removesuffix("-sig")))
    return b"".join(line + b"\n" for line in lines)


def diff_lines(project: Project, edits_by_file: Mapping[str, list[Edit]]) -> Iterator[str]:
    """A unified diff. Lines keep the file's carriage returns and byte order mark."""
    for path, edits in edits_by_file.items():
        old, mark = project.buffers.get(path), ""
        if old is None:
            data = read_bytes(path)
            old, mark = LANGUAGES.decode(path, data), "\ufeff" if data.startswith(BOM_UTF8) else ""
        before, after = (re.findall(r".*\n|.+", mark + text) for text in (old, edited_file(path, old, edits)))
        name = display_path(path)
        if os.path.isabs(name):
            name = os.path.relpath(path, project.root).replace(os.sep, "/")
        if before != after:
            yield from (f"--- {_quoted(f'a/{name}')}", f"+++ {_quoted(f'b/{name}')}")
        for line in hunks(before, after):
            yield line.removesuffix("\n")
            if not line.endswith("\n"):
                yield "\\ No newline at end of file"


def _quoted(name: str) -> str:
    """As git writes a name that holds a quote, a backslash or a control character."""
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'


def text_diff(before: str, after: str) -> list[str]:
    """Without the header, since it is of a text and not of a file."""
    return [line.removesuffix("\n") for line in hunks(before.splitlines(), after.splitlines(), context=1)]


def colored(diff: Iterable[str], style: Style) -> Iterator[str]:
    """For people to read, so control codes are made harmless."""
    for line in diff:
        shown = for_terminal(line.removesuffix("\r"))
        yield style(shown, COLORS[line[0]]) if line[0] in COLORS else shown
