"""What `optimize` needs of an API. Requests are written in the shape of Anthropic's, and each endpoint converts."""

from typing import Protocol

from msgspec import Struct

from promptlint.model import Json
from promptlint.optimize.tasks import Reply


class Answer(Struct, frozen=True):
    reply: Reply
    input_tokens: int | None
    """None if the server did not say."""
    output_tokens: int


class CallError(Exception):
    def __init__(self, message: str, *, can_retry: bool, may_be_billed: bool, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.can_retry = can_retry
        self.may_be_billed = may_be_billed
        self.retry_after = retry_after


class Endpoint(Protocol):
    @property
    def name(self) -> str:
        """Who gets the requests, for messages."""

    @property
    def identity(self) -> str:
        """Keeps its saved replies apart from those of other endpoints."""

    def connect(self) -> None:
        """Sends nothing. Raises `PromptlintError` if the key or the SDK is missing."""

    def send(self, body: dict[str, Json]) -> Answer:
        """One attempt, from any thread. Raises `CallError`."""


def is_passing(status: int) -> bool:
    """Whether a request that failed with this HTTP status may succeed later."""
    return status in (408, 409, 429) or status >= 500
