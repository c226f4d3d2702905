"""The one place that writes to a user's source files."""

import os
import re
from collections.abc import Iterable

from promptlint.errors import PromptlintError
from promptlint.languages.registry import LANGUAGES
from promptlint.model import Edit
from promptlint.project.atomic import write_atomically
from promptlint.project.source import Source, read_bytes

LINE_ENDING = re.compile(r"\r\n|\r|\n")


class RewriteError(PromptlintError):
    """The file was left as it was, for the reason given."""


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Each `\\n` in a replacement becomes the ending of the line that it lands on."""
    endings = list(LINE_ENDING.finditer(text))
    line_starts = [0, *(ending.end() for ending in endings)]
    parts = []
    position = 0
    for edit in sorted(edits, key=lambda edit: edit.span):
        span = edit.span
        start = line_starts[span.line - 1] + span.column - 1
        if start < position:
            raise RewriteError(f"two edits overlap at line {span.line}")
        ending = endings[min(span.line, len(endings)) - 1][0] if endings else "\n"
        parts += [text[position:start], edit.replacement.replace("\n", ending)]
        position = line_starts[span.end_line - 1] + span.end_column - 1
    return "".join(parts) + text[position:]


def write_edits(source: Source, edits: Iterable[Edit]) -> None:
    """Applies edits that were worked out on `source` to its file, wholly or not at all.

    The file keeps its mode, owner, encoding, byte order mark and line endings, and a link stays a link.
    Raises `RewriteError` if it cannot be written or no longer holds that text, or else `UnreadableError`.
    """
    before = read_bytes(source.path)
    text = LANGUAGES.decode(source.path, before)
    if Source(source.path, text).text != source.text:
        raise RewriteError("it changed while promptlint was running")
    encoding = LANGUAGES.read_as(source.path).encoding_of(before)
    try:
        if text.encode(encoding) != before:
            raise RewriteError(f"saving it as {encoding} would change other bytes")
        _replace(os.path.realpath(source.path), before, apply_edits(text, edits).encode(encoding))
    except UnicodeEncodeError:
        raise RewriteError(f"the new text cannot be saved as {encoding}") from None
    except OSError as error:
        raise RewriteError(error.strerror or str(error)) from None


def _replace(path: str, before: bytes, after: bytes) -> None:
    # Renaming over a file needs no permission on the file itself.
    if not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK)):
        raise RewriteError("it is read-only")

    def require_unchanged() -> None:
        if read_bytes(path) != before:
            raise RewriteError("it changed while promptlint was running")

    write_atomically(path, after, before_rename=require_unchanged)
