"""Gets replies from Anthropic's Messages API, or from the disk if they have been paid for before."""

import json
import os
import threading
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from promptlint.cost.prices import Price
from promptlint.model import Json
from promptlint.optimize.budget import Budget, StoppedError
from promptlint.optimize.tasks import Reply
from promptlint.project.atomic import write_atomically
from promptlint.project.cache import cache_folder, digest
from promptlint.providers.anthropic_errors import explain_failure

if TYPE_CHECKING:
    import anthropic

REPLY_FORMAT = "1"
ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60
# More than any model adds to a request of its own accord, for tools, thinking or an output format.
HIDDEN_TOKENS = 1500


class Client:
    """One of these serves every thread."""

    def __init__(self, price: Price, budget: Budget, timeout: float, *, use_cache: bool) -> None:
        self.budget = budget
        self.calls = 0
        self.reused = 0
        self.stopping = threading.Event()
        """Once it is set, no further call is made."""
        self._price = price
        self._timeout = timeout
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
        return self._price.at(input_tokens).dollars(uncached=input_tokens, output=output_tokens)

    def _file(self, body: dict[str, Json], sample: int) -> str | None:
        """A file for each reply, apart from the other caches, so that neither a crash nor an upgrade loses one."""
        key = digest(REPLY_FORMAT, os.environ.get("ANTHROPIC_BASE_URL", ""), json.dumps(body), str(sample))
        return self._folder and os.path.join(self._folder, f"{key}.json")

    @cached_property
    def _sdk(self) -> "anthropic.Anthropic":
        import anthropic

        # The SDK's own retries would escape the budget, and wait for as long as a 429 asks.
        return anthropic.Anthropic(timeout=self._timeout, max_retries=0)

    def _call(self, body: dict[str, Json]) -> Reply:
        with self._lock:
            sdk = self._sdk
        import anthropic

        attempt = 0
        while True:
            try:
                return self._attempt(sdk, body)
            except anthropic.APIError as error:
                wait = _wait_after(error, FIRST_WAIT_SECONDS * 2**attempt)
                attempt += 1
                if wait is None or attempt == ATTEMPTS:
                    raise StoppedError(explain_failure(error, self._timeout)) from None
                self.stopping.wait(wait)

    def _attempt(self, sdk: "anthropic.Anthropic", body: dict[str, Json]) -> Reply:
        import anthropic
        import httpx2

        # No token is shorter than a byte.
        size = len(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        most = self.dollars(size + HIDDEN_TOKENS, body["max_tokens"])
        self.budget.hold(most)
        # A call whose answer was lost may have been billed in full.
        spent = most
        try:
            if self.stopping.is_set():
                spent = 0
                raise StoppedError("interrupted")
            message = sdk.messages.create(**body)
            with self._lock:
                self.calls += 1
            usage = message.usage
            cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
            spent = self.dollars(usage.input_tokens + cached, usage.output_tokens)
            return Reply(
                text="".join(block.text for block in message.content if block.type == "text"),
                calls=[(block.name, block.input) for block in message.content if block.type == "tool_use"],
                stop_reason=str(message.stop_reason),
            )
        except anthropic.APIError as error:
            if isinstance(error, anthropic.APIStatusError) or isinstance(error.__cause__, httpx2.ConnectError):
                spent = 0
            raise
        except (AttributeError, TypeError, ValueError):
            raise StoppedError(f"the answer from {sdk.base_url.host} is not a message") from None
        finally:
            self.budget.settle(most, spent)


def _wait_after(error: "anthropic.APIError", backoff: float) -> float | None:
    """In seconds. None if trying again would not help, or not soon."""
    import anthropic

    if not isinstance(error, anthropic.APIStatusError):
        return None if isinstance(error, anthropic.APITimeoutError) else backoff
    if error.status_code not in (408, 409, 429) and error.status_code < 500:
        return None
    try:
        wait = float(error.response.headers.get("retry-after", backoff))
    except ValueError:
        wait = backoff
    return wait if 0 <= wait <= LONGEST_WAIT_SECONDS else None
