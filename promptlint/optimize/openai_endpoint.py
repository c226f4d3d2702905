"""OpenAI's API, and any server that speaks it, through the official SDK."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from msgspec import Struct

from promptlint.errors import PromptlintError
from promptlint.model import Json
from promptlint.optimize.endpoint import Answer, CallError, is_passing
from promptlint.optimize.openai_wire import chat_answer, chat_request, responses_answer, responses_request
from promptlint.text.wording import shorten

if TYPE_CHECKING:
    import openai

OPENAI_KEY = "OPENAI_API_KEY"


class Server(Struct, frozen=True, kw_only=True):
    name: str
    url: str
    key_variable: str | None
    """The environment variable that holds its key."""
    needs_key: bool
    uses_responses: bool = False
    limit_key: str = "max_tokens"
    """OpenAI's own models refuse this name, and many other servers know no other."""


class OpenAIEndpoint:
    def __init__(self, server: Server, timeout: float) -> None:
        self.name = server.name
        self.identity = f"{server.url} {'responses' if server.uses_responses else 'chat'}"
        self._server = server
        self._timeout = timeout

    def connect(self) -> None:
        server = self._server
        self._key = os.environ.get(server.key_variable or "", "")
        if server.needs_key and not self._key:
            raise PromptlintError(f"optimize needs a key: set {server.key_variable}")
        if find_spec("openai") is None:
            raise PromptlintError('this needs the OpenAI SDK: pip install "openai>=3.77"')
        import openai

        # The SDK takes these from the environment, but they are not another server's to see.
        account = () if server.key_variable == OPENAI_KEY else ("OpenAI-Organization", "OpenAI-Project")
        hidden: dict[str, Json] = dict.fromkeys(account, openai.Omit())
        # Its own retries would escape the budget. It refuses to start without a key, even for a server that has none.
        self._sdk = openai.OpenAI(
            base_url=server.url,
            api_key=self._key or "none",
            default_headers=hidden,
            timeout=self._timeout,
            max_retries=0,
        )

    def send(self, body: dict[str, Json]) -> Answer:
        import httpx2
        import openai

        try:
            if self._server.uses_responses:
                return responses_answer(self._sdk.responses.create(**responses_request(body)))
            return chat_answer(self._sdk.chat.completions.create(**chat_request(body, self._server.limit_key)))
        except openai.APIStatusError as error:
            raise CallError(
                self._explain(error),
                can_retry=is_passing(error.status_code) and error.code != "insufficient_quota",
                may_be_billed=False,
                retry_after=error.response.headers.get("retry-after"),
            ) from None
        except openai.APITimeoutError:
            reason = f"{self.name} did not answer within {self._timeout:g} s; see --timeout"
            raise CallError(reason, can_retry=False, may_be_billed=True) from None
        except openai.APIError as error:
            was_sent = not isinstance(error.__cause__, httpx2.ConnectError)
            raise CallError(f"could not connect to {self.name}", can_retry=True, may_be_billed=was_sent) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            reason = f"the answer from {self.name} is not a completion"
            raise CallError(reason, can_retry=False, may_be_billed=True) from None

    def _explain(self, error: "openai.APIStatusError") -> str:
        if error.status_code == 401:
            variable = self._server.key_variable
            advice = f"check {variable}" if variable else "name the variable that holds one with --api-key-env"
            return f"{self.name} refused the API key (401); {advice}"
        said = error.body.get("message") if isinstance(error.body, dict) else None
        reason = str(said or error.response.reason_phrase)
        reason = reason.replace(self._key, "[hidden]") if self._key else reason
        return f"{self.name} answered {error.status_code}: {shorten(reason, 300)}"
