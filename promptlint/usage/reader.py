"""Finds log files and streams their lines to the reader of each format."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, filterfalse
from typing import BinaryIO, cast

import msgspec
from msgspec import Raw

from promptlint.errors import PromptlintError
from promptlint.project.project import Progress
from promptlint.usage.formats.claude_code import ReadAlone, TranscriptLine, TranscriptReader
from promptlint.usage.formats.codex import Payload, RolloutReader
from promptlint.usage.formats.exchanges import ExchangeReader
from promptlint.usage.formats.otlp import SpanReader
from promptlint.usage.formats.response import ABSENT
from promptlint.usage.log import UsageLog
from promptlint.usage.stretches import Stretch, stretches_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD_BYTES = 128 * 2**20
MEGABYTE = 2**20
# Less is read before another process has started.
SHARED_FROM_BYTES = 32 * MEGABYTE

NOT_JSON = "cut short or not JSON"
UNKNOWN = "in no known format"
TOO_LONG = f"longer than {MAX_RECORD_BYTES // MEGABYTE} MB"

# JavaScript cuts strings between the halves of a character, and writes the half that is left.
_SURROGATE_ESCAPE = rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
# A line of server-sent events, with its data if that is an object.
_SERVER_SENT = re.compile(rb"data: ?(\{.*)|data: ?\[DONE\]|(?:event|id|retry|):", re.DOTALL)
EXCHANGE_TYPES = frozenset({"request", "response", "message"})
ROLLOUT_TYPES = frozenset(
    {"session_meta", "turn_context", "response_item", "event_msg", "token_usage_record", "compacted"}
)


class _Line(TranscriptLine, rename="camel"):
    resource_spans: Raw = ABSENT
    payload: Payload | str | None = None


_decode_line = msgspec.json.Decoder(_Line, strict=False).decode


def read_logs(files: Sequence[str], progress: Progress | None = None) -> UsageLog:
    """`progress` is told in megabytes."""
    reader = _LogReader()
    sizes = {path: os.path.getsize(path) for path in files}
    total = sum(sizes.values())
    stretches = {path: stretches_of(path) for path in files} if total >= SHARED_FROM_BYTES else {}
    done = sum(sizes[path] for path in stretches if stretches[path])

    def report(size: int) -> None:
        if progress:
            progress(min(size, total) // MEGABYTE, total // MEGABYTE)

    read_alone = _read_side_by_side([*chain(*stretches.values())], lambda read, of: report(done * read // of))
    for path in files:
        name = _name_of(path)
        try:
            if stretches.get(path):
                for stretch in stretches[path]:
                    reader.read_stretch(stretch, read_alone.pop(stretch), name)
            else:
                with _open(path) as stream:
                    for record in _records(stream, path):
                        if fault := reader.read(record, name):
                            reader.retry(record, name, fault)
                        done += len(record)
                        # Once in each megabyte.
                        if done % MEGABYTE < len(record):
                            report(done)
        except EOFError:
            reader.log.skipped[NOT_JSON] += 1
        except (OSError, zlib.error, zstd.ZstdError) as error:
            raise PromptlintError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
        reader.end_file()
    return reader.finish()


def _read_side_by_side(stretches: list[Stretch], progress: Progress) -> dict[Stretch, ReadAlone | None]:
    if not stretches:
        return {}
    from promptlint.discover.workers import Workers

    with closing(Workers(None, len(stretches))) as workers:
        read = workers.run(_read_alone, {str(index): stretch for index, stretch in enumerate(stretches)}, progress)
    return dict(zip(stretches, read.values(), strict=True))


def _read_alone(_shared: None, _key: str, stretch: Stretch) -> ReadAlone | None:
    """None unless each line is a sound one of a transcript."""
    transcripts, name = TranscriptReader(UsageLog()), _name_of(stretch.path)
    try:
        # Decoding them all first is quicker than taking turns with the reader.
        for line in list(map(_decode_line, stretch.lines())):
            if line.resource_spans or line.payload or line.type in EXCHANGE_TYPES or not transcripts.read(line, name):
                return None
    except (OSError, msgspec.DecodeError, RecursionError, OverflowError, UnicodeError):
        return None
    return transcripts.read_alone()


def _name_of(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


class _LogReader:
    def __init__(self) -> None:
        self.log = UsageLog()
        self._transcripts = TranscriptReader(self.log)
        self._rollouts = RolloutReader(self.log)
        self._spans = SpanReader(self.log)
        self._exchanges = ExchangeReader(self.log)
        self._reads_exchanges = False

    def read_stretch(self, stretch: Stretch, read_alone: ReadAlone | None, file: str) -> None:
        if read_alone and self._transcripts.take_in(read_alone):
            self._reads_exchanges = False
            return
        for record in stretch.lines():
            if fault := self.read(record, file):
                self.retry(record, file, fault)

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
            line = _decode_line(record)
            if line.resource_spans:
                self._spans.read(line.resource_spans)
                return None
            if isinstance(line.payload, Payload) and (line.type in ROLLOUT_TYPES or self._rollouts.is_open):
                self._rollouts.read(line.type or "", line.payload, line.timestamp, file)
                return None
            if line.type not in EXCHANGE_TYPES and self._transcripts.read(line, file):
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
