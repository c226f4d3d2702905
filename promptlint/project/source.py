"""Reads source files, and converts between offsets and positions in them."""

import os
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import BinaryIO

from promptlint.errors import UnreadableError
from promptlint.model import Span, Unreadable

MAX_FILE_BYTES = 16 * 2**20
MAX_DEPTH = 200
TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels"
UNKNOWN_ENCODING = "not valid UTF-8, and it declares no other known encoding"


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            _refuse_if_large(size)
            # A pipe or a device reports no size.
            return stream.read() if size else read_limited(stream)
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from None


def read_limited(stream: BinaryIO) -> bytes:
    """For a pipe, whose size is not known in advance."""
    data = stream.read(MAX_FILE_BYTES + 1)
    _refuse_if_large(len(data))
    return data


def _refuse_if_large(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MB")


def unreadable_file(path: str, error: UnreadableError) -> Unreadable:
    return Unreadable(Span(path, error.line, error.column, error.line, error.column), str(error))


def lies_in(path: str, folder: str) -> bool:
    """Once links are resolved."""
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(os.path.realpath(folder), ""))


def decode(data: bytes, encoding: str = "utf-8-sig") -> str:
    """The text with its own line endings, and without a byte order mark."""
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"not valid {error.encoding.upper()}; save it as UTF-8", line) from None
    except (LookupError, ValueError):
        raise UnreadableError(UNKNOWN_ENCODING) from None


class Source:
    """A file's text with every line ending turned into `\\n`. Positions are the same as in the file."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def offset(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column - 1

    def span(self, start: int, end: int) -> Span:
        return Span(self.path, *self.position(start), *self.position(end))

    def offsets(self, span: Span) -> tuple[int, int]:
        return self.offset(span.line, span.column), self.offset(span.end_line, span.end_column)

    def slice(self, span: Span) -> str:
        start, end = self.offsets(span)
        return self.text[start:end]
