"""Cuts Claude Code's transcripts into stretches that several processes can read at once."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse, pairwise
from typing import BinaryIO, NamedTuple

# In bytes.
USUAL_SIZE = 4 * 2**20
LARGEST_SIZE = 64 * 2**20
WINDOW = 2**18

_RESPONSE_ID = re.compile(rb'"id": ?"(msg_\w+)"')


class Stretch(NamedTuple):
    """Whole lines of a file."""

    path: str
    start: int
    end: int

    def lines(self) -> Iterator[bytes]:
        """Those that are not blank."""
        with open(self.path, "rb") as stream:
            stream.seek(self.start)
            return filterfalse(bytes.isspace, io.BytesIO(stream.read(self.end - self.start)))


def stretches_of(path: str) -> list[Stretch]:
    """None unless the file looks like a transcript. Where it is cut bears only on the speed."""
    if path.endswith(".jsonl") and os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as stream:
            head, size = stream.read(WINDOW // 16), os.fstat(stream.fileno()).st_size
            if head.startswith(b'{"') and b'"sessionId"' in head:
                cuts = {_next_response(stream, offset) for offset in range(USUAL_SIZE, size - WINDOW, USUAL_SIZE)}
                found = [Stretch(path, start, end) for start, end in pairwise(sorted({0, *cuts, size}))]
                return found if all(end - start <= LARGEST_SIZE for _, start, end in found) else []
    return []


def _next_response(stream: BinaryIO, offset: int) -> int:
    """The first line of a response soon after the offset, since no line from there on refers back. Else 0."""
    stream.seek(offset)
    window = stream.read(WINDOW)
    for before, after in pairwise(_RESPONSE_ID.finditer(window)):
        if before[1] != after[1] and (ending := window.rfind(b"\n", before.end(), after.start())) >= 0:
            return offset + ending + 1
    return 0
