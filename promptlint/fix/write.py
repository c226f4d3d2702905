"""The one place that writes to a user's source files."""

import errno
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


def edited_file(path: str, text: str, edits: Iterable[Edit]) -> str:
    """A file's whole text, after edits of what is read of it. Raises `RewriteError`."""
    language, file, edits = LANGUAGES.read_as(path), Source(path, text), list(edits)
    source = language.source_of(path, text)
    if source.text == file.text:
        return apply_edits(text, edits)
    if reason := next(filter(None, (language.why_not_edited(source, edit) for edit in edits)), ""):
        raise RewriteError(reason)
    after = apply_edits(text, language.edits_in_file(file, edits))
    if language.source_of(path, after).text != apply_edits(source.text, edits):
        raise RewriteError("its cells would not hold the code that was verified")
    return after


def write_edits(source: Source, edits: Iterable[Edit], *, only_try: bool = False) -> None:
    """Applies edits that were worked out on `source` to its file, wholly or not at all.

    The file keeps its mode, owner, extended attributes, encoding, byte order mark and line endings, and a link stays
    a link. With `only_try`, it stops short of writing.
    Raises `RewriteError` if it cannot be written or no longer holds that text, or else `UnreadableError`.
    """
    before = read_bytes(source.path)
    text = LANGUAGES.decode(source.path, before)
    if LANGUAGES.read_as(source.path).source_of(source.path, text).text != source.text:
        raise RewriteError("it changed while promptlint was running")
    encoding = LANGUAGES.read_as(source.path).encoding_of(before)
    try:
        if text.encode(encoding) != before:
            raise RewriteError(f"saving it as {encoding} would change other bytes")
        path, after = os.path.realpath(source.path), edited_file(source.path, text, edits).encode(encoding)
        _require_replaceable(path)
        if not only_try:
            _replace(path, before, after)
    except UnicodeEncodeError:
        raise RewriteError(f"the new text cannot be saved as {encoding}") from None
    except OSError as error:
        raise RewriteError(error.strerror or str(error)) from None


def _require_replaceable(path: str) -> None:
    # Renaming over a file needs no permission on the file itself.
    status = os.stat(path)
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise RewriteError("it is read-only")

    if status.st_nlink > 1:
        raise RewriteError("it has other hard links, which would change too or be cut off")


def _replace(path: str, before: bytes, after: bytes) -> None:
    status = os.stat(path)

    def finish(draft: str) -> None:
        drafted = os.stat(draft)
        if (drafted.st_uid, drafted.st_gid) != (status.st_uid, status.st_gid):
            raise RewriteError("it would get another owner or group")
        _copy_attributes(path, draft)
        if read_bytes(path) != before:
            raise RewriteError("it changed while promptlint was running")

    write_atomically(path, after, before_rename=finish)


def _copy_attributes(path: str, draft: str) -> None:
    """Access control lists are among them, and a new file may inherit one that the old file does not have."""
    wanted, present = _attributes(path), _attributes(draft)
    for name in present.keys() - wanted.keys():
        os.removexattr(draft, name)
    for name, value in wanted.items() - present.items():
        os.setxattr(draft, name, value)


def _attributes(path: str) -> dict[str, bytes]:
    try:
        names = os.listxattr(path) if hasattr(os, "listxattr") else []
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
    # The kernel derives these two from the content.
    return {name: os.getxattr(path, name) for name in names if name not in ("security.ima", "security.evm")}
