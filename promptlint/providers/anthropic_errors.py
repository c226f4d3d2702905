"""What the commands that call Anthropic's API say when they cannot."""

import os
from typing import TYPE_CHECKING

from promptlint.errors import PromptlintError

if TYPE_CHECKING:
    import anthropic


def require_key(asker: str) -> None:
    """Without one, the SDK would go on to look for profiles and other credentials."""
    if not (os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
        raise PromptlintError(f"{asker} needs a key: set ANTHROPIC_API_KEY")


def explain_failure(error: "anthropic.APIError", timeout: float) -> str:
    import anthropic

    if isinstance(error, anthropic.AuthenticationError):
        return "Anthropic refused the API key (401); check ANTHROPIC_API_KEY"
    if isinstance(error, anthropic.RateLimitError):
        wait = error.response.headers.get("retry-after", "")
        return f"Anthropic's rate limit was reached (429); try again {f'in {wait} s' if wait.isdigit() else 'later'}"
    if isinstance(error, anthropic.APITimeoutError):
        return f"Anthropic did not answer within {timeout:g} s; see --timeout"
    if isinstance(error, anthropic.APIStatusError):
        detail = error.body.get("error") if isinstance(error.body, dict) else None
        reason = detail.get("message") if isinstance(detail, dict) else error.response.reason_phrase
        return f"Anthropic answered {error.status_code}: {reason}"
    return f"could not connect to {error.request.url.host}"
