"""Finds log files and streams their lines to the reader of each format."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, filterfalse
from typing import BinaryIO, cast

import msgspec
from msgspec import Raw

from promptlint.errors import PromptlintError
from promptlint.project.project import Progress
from promptlint.usage.formats.claude_code import TranscriptLine, TranscriptReader
from promptlint.usage.formats.codex import Payload, RolloutReader
from promptlint.usage.formats.exchanges import ExchangeReader
from promptlint.usage.formats.otlp import SpanReader
from promptlint.usage.formats.response import ABSENT
from promptlint.usage.log import UsageLog

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD_BYTES = 128 * 2**20
MEGABYTE = 2**20

NOT_JSON = "cut short or not JSON"
UNKNOWN = "in no known format"
TOO_LONG = f"longer than {MAX_RECORD_BYTES // MEGABYTE} MB"

# JavaScript cuts strings between the halves of a character, and writes the half that is left.
_SURROGATE_ESCAPE = rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
# A line of server-sent events, with its data if that is an object.
_SERVER_SENT = re.compile(rb"data: ?(\{.*)|data: ?\[DONE\]|(?:event|id|retry|):", re.DOTALL)
ROLLOUT_TYPES = frozenset(
    {"session_meta", "turn_context", "response_item", "event_msg", "token_usage_record", "compacted"}
)


class _Line(TranscriptLine, rename="camel"):
    resource_spans: Raw = ABSENT
    payload: Payload | str | None = None


def read_logs(files: Sequence[str], progress: Progress | None = None) -> UsageLog:
    """`progress` is told in megabytes."""
    reader = _LogReader()
    done, total = 0, sum(map(os.path.getsize, files)) // MEGABYTE
    for path in files:
        name = os.path.basename(path).partition(".")[0]
        try:
            with _open(path) as stream:
                for record in _records(stream, path):
                    if fault := reader.read(record, name):
                        reader.retry(record, name, fault)
                    if progress:
                        done += len(record)
                        progress(min(done // MEGABYTE, total), total)
        except EOFError:
            reader.log.skipped[NOT_JSON] += 1
        except (OSError, zlib.error, zstd.ZstdError) as error:
            raise PromptlintError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
        reader.end_file()
    return reader.finish()


class _LogReader:
    def __init__(self) -> None:
        self.log = UsageLog()
        self._decode = msgspec.json.Decoder(_Line, strict=False).decode
        self._transcripts = TranscriptReader(self.log)
        self._rollouts = RolloutReader(self.log)
        self._spans = SpanReader(self.log)
        self._exchanges = ExchangeReader(self.log)
        self._reads_exchanges = False

    def retry(self, record: bytes, file: str, fault: str | None) -> None:
        """Reads what can be saved of a line, or counts it as skipped."""
        if fault == NOT_JSON and (event := _SERVER_SENT.match(record)):
            fault = self.read(event[1], file) if event[1] else None
        elif fault == NOT_JSON:
            mended = re.sub(_SURROGATE_ESCAPE, rb"\\ufffd", record.decode(errors="replace").encode())
            fault = fault if mended == record else self.read(mended, file)
        if fault:
            self.log.skipped[fault] += 1

    def end_file(self) -> None:
        self.log.files += 1
        self._rollouts.end_file()
        self._exchanges.end_file()

    def finish(self) -> UsageLog:
        self._rollouts.finish()
        self._spans.finish()
        self._exchanges.finish()
        return self.log

    def read(self, record: bytes, file: str) -> str | None:
        """Why the line could not be read, if it could not."""
        if len(record) > MAX_RECORD_BYTES:
            return TOO_LONG
        try:
            # Lines tend to be like the one before, which saves a pass over the request's bytes.
            if self._reads_exchanges and self._exchanges.read_if_untyped(record):
                return None
            self._reads_exchanges = False
            line = self._decode(record)
            if line.resource_spans:
                self._spans.read(line.resource_spans)
                return None
            if isinstance(line.payload, Payload) and (line.type in ROLLOUT_TYPES or self._rollouts.is_open):
                self._rollouts.read(line.type or "", line.payload, line.timestamp, file)
                return None
            is_exchange = line.type in ("request", "response", "message")
            if not is_exchange and self._transcripts.read(line, file):
                return None
            is_known = self._exchanges.read(record.lstrip())
            self._reads_exchanges = is_known and line.type is None
            return None if is_known else UNKNOWN
        except (msgspec.ValidationError, RecursionError, OverflowError):
            return UNKNOWN
        except (msgspec.DecodeError, UnicodeError):
            return NOT_JSON


def _open(path: str) -> BinaryIO:
    if path.lower().endswith(".gz"):
        return cast(BinaryIO, gzip.open(path))
    if path.lower().endswith(".zst"):
        return cast(BinaryIO, zstd.open(path))
    return open(path, "rb", buffering=MEGABYTE)


def _records(stream: BinaryIO, path: str) -> Iterator[bytes]:
    """Each line, or each document of a file that is JSON but not JSON Lines."""
    line = stream.readline(MAX_RECORD_BYTES + 1).removeprefix(b"\xef\xbb\xbf")
    if line.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise PromptlintError(f"{path}: this is UTF-16; save it as UTF-8")
    if line.strip() == b"{" or re.match(rb"\s*\[\s*(?:\{|$)", line):
        whole = line + stream.read(MAX_RECORD_BYTES)
        if len(whole) > MAX_RECORD_BYTES:
            raise PromptlintError(f"{path}: one JSON document {TOO_LONG}; save it with a record on each line")
        try:
            documents = msgspec.json.decode(whole, type=list[Raw]) if whole.lstrip()[:1] == b"[" else None
        except (msgspec.DecodeError, RecursionError):
            yield from filter(bytes.strip, io.BytesIO(whole))
            return
        # Indented documents that follow each other each end with a brace in the first column.
        yield from (
            map(bytes, documents) if documents is not None else filter(bytes.strip, re.split(rb"(?<=\n\})", whole))
        )
        return
    next_line = partial(stream.readline, MAX_RECORD_BYTES + 1)
    for record in filterfalse(bytes.isspace, chain([line] if line else [], iter(next_line, b""))):
        yield record
        while len(record) > MAX_RECORD_BYTES and not record.endswith(b"\n"):
            record = next_line()
