"""Reads source files, and converts between offsets and positions in them."""

import os
import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from io import BufferedReader
from itertools import accumulate
from typing import BinaryIO, NamedTuple

from promptlint.errors import UnreadableError
from promptlint.model import Span, Unreadable

MAX_FILE_BYTES = 16 * 2**20
# Most of a notebook is its outputs, which are not read.
MAX_NOTEBOOK_BYTES = 256 * 2**20
MAX_DEPTH = 200
TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels"
UNKNOWN_ENCODING = "not valid UTF-8, and it declares no other known encoding"
CELL_END = "# %%% end of cell "
"""With its number, this closes each cell in the script that a notebook is read as. So the text is its own map."""


def is_notebook(path: str) -> bool:
    return path[-6:].lower() == ".ipynb"


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as stream:
            size = os.fstat(stream.fileno()).st_size
            _refuse_if_large(size, MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_FILE_BYTES)
            # A pipe or a device reports no size.
            return stream.readall() if size else read_limited(BufferedReader(stream))
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from None


def size_of(path: str) -> int:
    """Zero if there is no such file."""
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def read_limited(stream: BinaryIO) -> bytes:
    """For a pipe, whose size is not known in advance."""
    data = stream.read(MAX_FILE_BYTES + 1)
    _refuse_if_large(len(data), MAX_FILE_BYTES)
    return data


def _refuse_if_large(size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableError(f"larger than the limit of {limit // 2**20} MB")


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


class CellLines(NamedTuple):
    number: int
    above: int
    """How many lines of the script come before it."""
    closing: int
    """The line of the comment that closes it."""


class Source:
    """A file's text with every line ending turned into `\\n`. Positions are the same as in the file.

    That of a notebook is the script that its cells make.
    """

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]

    @cached_property
    def cells(self) -> list[CellLines]:
        """Empty unless it is a notebook's script."""
        ends = re.finditer(rf"(?m)^{CELL_END}(\d+)$", self.text) if is_notebook(self.path) else ()
        cells: list[CellLines] = []
        for end in ends:
            cells.append(CellLines(int(end[1]), cells[-1].closing if cells else 0, self.position(end.start())[0]))
        return cells

    def cell_at(self, line: int) -> CellLines | None:
        index = bisect_left(self.cells, line, key=lambda cell: cell.closing)
        return self.cells[index] if index < len(self.cells) else None

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def offset(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column - 1

    def span(self, start: int, end: int) -> Span:
        return self.span_at(*self.position(start), *self.position(end))

    def span_at(self, line: int, column: int, end_line: int, end_column: int) -> Span:
        if self.cells and (cell := self.cell_at(line)):
            return Span(self.path, line, column, end_line, end_column, cell.number, cell.above)
        return Span(self.path, line, column, end_line, end_column)

    def offsets(self, span: Span) -> tuple[int, int]:
        return self.offset(span.line, span.column), self.offset(span.end_line, span.end_column)

    def slice(self, span: Span) -> str:
        start, end = self.offsets(span)
        return self.text[start:end]
