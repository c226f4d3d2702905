"""Gets replies from an endpoint, or from the disk if they have been paid for before."""

import json
import os
import threading
from contextlib import suppress

import msgspec

from promptlint.model import Json
from promptlint.optimize.budget import Budget, StoppedError
from promptlint.optimize.endpoint import CallError
from promptlint.optimize.routing import Route
from promptlint.optimize.tasks import Reply
from promptlint.project.atomic import write_atomically
from promptlint.project.cache import cache_folder, digest

REPLY_FORMAT = "1"
ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60
# More than any model adds to a request of its own accord, for tools, thinking or an output format.
HIDDEN_TOKENS = 1500


class Client:
    """One of these serves every thread."""

    def __init__(self, route: Route, budget: Budget, *, use_cache: bool) -> None:
        self.budget = budget
        self.calls = 0
        self.reused = 0
        self.stopping = threading.Event()
        """Once it is set, no further call is made."""
        self.endpoint = route.endpoint
        self._price = route.price
        self._writes_unasked = route.writes_unasked
        self.saves_replies = use_cache
        self._folder = cache_folder("replies") if use_cache else None
        self._lock = threading.Lock()

    def ask(self, body: dict[str, Json], sample: int = 0) -> Reply:
        """Each `sample` of one request is a call of its own. Raises `StoppedError`."""
        if reply := self.recall(body, sample):
            with self._lock:
                self.reused += 1
            return reply
        reply = self._call(body)
        if file := self._file(body, sample):
            with suppress(OSError):
                os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
                write_atomically(file, json.dumps(msgspec.to_builtins(reply)).encode(), mode=0o600)
        return reply

    def recall(self, body: dict[str, Json], sample: int = 0) -> Reply | None:
        if file := self._file(body, sample):
            with suppress(OSError, ValueError, msgspec.ValidationError), open(file) as stream:
                return msgspec.convert(json.load(stream), Reply)
        return None

    def dollars(self, input_tokens: int, output_tokens: int) -> float:
        if self._price is None:
            return 0
        rates = self._price.at(input_tokens)
        rate = rates.cache_write if self._writes_unasked else rates.uncached
        return (input_tokens * rate + output_tokens * rates.output) / 1e6

    def _file(self, body: dict[str, Json], sample: int) -> str | None:
        """A file for each reply, apart from the other caches, so that neither a crash nor an upgrade loses one."""
        key = digest(REPLY_FORMAT, self.endpoint.identity, json.dumps(body), str(sample))
        return self._folder and os.path.join(self._folder, f"{key}.json")

    def _call(self, body: dict[str, Json]) -> Reply:
        attempt = 0
        while True:
            try:
                return self._attempt(body)
            except CallError as error:
                wait = _wait_after(error, FIRST_WAIT_SECONDS * 2**attempt)
                attempt += 1
                if wait is None or attempt == ATTEMPTS:
                    raise StoppedError(str(error)) from None
                self.stopping.wait(wait)

    def _attempt(self, body: dict[str, Json]) -> Reply:
        # No token is shorter than a byte.
        size = len(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        most = self.dollars(size + HIDDEN_TOKENS, body["max_tokens"])
        self.budget.hold(most)
        # A call whose answer was lost, or that says nothing of its usage, may have been billed in full.
        spent = most
        try:
            if self.stopping.is_set():
                spent = 0
                raise StoppedError("interrupted")
            answer = self.endpoint.send(body)
            with self._lock:
                self.calls += 1
            if answer.input_tokens is not None:
                spent = self.dollars(answer.input_tokens, answer.output_tokens)
            return answer.reply
        except CallError as error:
            spent = most if error.may_be_billed else 0
            raise
        finally:
            self.budget.settle(most, spent)


def _wait_after(error: CallError, backoff: float) -> float | None:
    """In seconds. None if trying again would not help, or not soon."""
    try:
        wait = float(error.retry_after or backoff)
    except ValueError:
        wait = backoff
    return wait if error.can_retry and 0 <= wait <= LONGEST_WAIT_SECONDS else None
