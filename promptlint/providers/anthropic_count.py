"""Asks Anthropic's count_tokens endpoint. Only `count --api` comes here."""

from promptlint.errors import PromptlintError
from promptlint.model import Json
from promptlint.providers.anthropic_errors import explain_failure, require_key
from promptlint.providers.wire import Body

ACCEPTED = ("messages", "system", "tools", "tool_choice", "thinking", "output_config", "cache_control", "speed")


class RemoteCounter:
    def __init__(self, timeout: float) -> None:
        require_key("--api")
        import anthropic

        # The SDK's retries wait for as long as a 429 asks, which can be hours.
        self._client = anthropic.Anthropic(timeout=timeout, max_retries=0)
        self._timeout = timeout
        self._baselines: dict[str, int] = {}

    def count(self, content: Body | str, model: str) -> int:
        """A text or a tool list has to be sent inside a request, so what that request costs alone is taken off."""
        if isinstance(content, str):
            if not content.strip():
                return 0
            # The one token of the smallest request's own text is not frame.
            return self._ask(model, {"messages": _user(content)}) - self._baseline(model) + 1
        if content.kind == "tools":
            return self._ask(model, {"messages": _user("a"), "tools": _tools(content)}) - self._baseline(model)
        return self._ask(model, {key: content.data[key] for key in ACCEPTED if key in content.data})

    def _baseline(self, model: str) -> int:
        if model not in self._baselines:
            self._baselines[model] = self._ask(model, {"messages": _user("a")})
        return self._baselines[model]

    def _ask(self, model: str, arguments: dict[str, Json]) -> int:
        import anthropic

        try:
            reply = self._client.messages.count_tokens(model=model, **{"messages": [], **arguments})
        except anthropic.APIError as error:
            raise PromptlintError(explain_failure(error, self._timeout)) from None
        if not isinstance(getattr(reply, "input_tokens", None), int):
            raise PromptlintError(f"the answer from {self._client.base_url.host} holds no token count")
        return reply.input_tokens


def _user(text: str) -> list[Json]:
    return [{"role": "user", "content": text}]


def _tools(body: Body) -> list[Json]:
    return [
        {"name": tool.name, "input_schema": tool.schema}
        | ({"description": tool.description} if tool.description else {})
        | ({"defer_loading": True} if tool.deferred else {})
        for tool in body.payload.tools
    ]
