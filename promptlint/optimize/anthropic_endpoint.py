"""Anthropic's Messages API."""

import os

from promptlint.model import Json
from promptlint.optimize.endpoint import Answer, CallError, is_passing
from promptlint.optimize.tasks import Reply
from promptlint.providers.anthropic_errors import explain_failure, require_key


class AnthropicEndpoint:
    name = "Anthropic"

    def __init__(self, timeout: float) -> None:
        self.identity = os.environ.get("ANTHROPIC_BASE_URL", "")
        self._timeout = timeout

    def connect(self) -> None:
        require_key("optimize")
        import anthropic

        # The SDK's own retries would escape the budget, and wait for as long as a 429 asks.
        self._sdk = anthropic.Anthropic(timeout=self._timeout, max_retries=0)

    def send(self, body: dict[str, Json]) -> Answer:
        import anthropic
        import httpx2

        try:
            message = self._sdk.messages.create(**body)
            reply = Reply(
                text="".join(block.text for block in message.content if block.type == "text"),
                calls=[(block.name, block.input) for block in message.content if block.type == "tool_use"],
                stop_reason=str(message.stop_reason),
            )
            usage = message.usage
            cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
            return Answer(reply, usage.input_tokens + cached, usage.output_tokens)
        except anthropic.APIStatusError as error:
            raise CallError(
                explain_failure(error, self._timeout),
                can_retry=is_passing(error.status_code),
                may_be_billed=False,
                retry_after=error.response.headers.get("retry-after"),
            ) from None
        except anthropic.APIError as error:
            raise CallError(
                explain_failure(error, self._timeout),
                can_retry=not isinstance(error, anthropic.APITimeoutError),
                may_be_billed=not isinstance(error.__cause__, httpx2.ConnectError),
            ) from None
        except (AttributeError, TypeError, ValueError):
            reason = f"the answer from {self._sdk.base_url.host} is not a message"
            raise CallError(reason, can_retry=False, may_be_billed=True) from None
