"""Decides who gets the calls of a run, under which model name and at what price."""

import os
from urllib.parse import urlsplit

from msgspec import Struct

from promptlint.cost.prices import Price, price_of
from promptlint.errors import PromptlintError
from promptlint.model import Request
from promptlint.optimize.anthropic_endpoint import AnthropicEndpoint
from promptlint.optimize.endpoint import Endpoint
from promptlint.optimize.openai_endpoint import OPENAI_KEY, OpenAIEndpoint, Server
from promptlint.project.project import Project
from promptlint.providers.target import Target, resolve

OPENAI_URL = "https://api.openai.com/v1"
GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta/openai/"
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Route(Struct, frozen=True, kw_only=True):
    endpoint: Endpoint
    model: str
    """As the endpoint is to be asked for it."""
    price: Price | None
    options: tuple[str, ...] = ()
    """The arguments of the call site that the endpoint takes as they are."""
    writes_unasked: bool = False
    """Input may be written to the cache, and billed as that, with no marker."""


def choose_route(
    project: Project, target: Target, request: Request | None, url: str | None, key_variable: str | None, timeout: float
) -> Route:
    """A prompt goes to its model's maker, or to a server that the user names. It never goes to another company."""
    provider, api = target.provider.name, request.api if request else None
    written = project.config.forced_model or (request and request.model) or project.settings.model or target.model
    if provider == "anthropic" and not url:
        if key_variable:
            raise PromptlintError("--api-key-env is for OpenAI-compatible servers; Claude takes ANTHROPIC_API_KEY")
        options = ("thinking", "output_config") if api == "anthropic" else ()
        price = _price(target.model, project)
        return Route(endpoint=AnthropicEndpoint(timeout), model=target.model, price=price, options=options)
    server = _server(target, api == "openai-responses", url, key_variable)
    is_makers = server.url in (OPENAI_URL, GEMINI_URL) or (provider == "openai" and not url)
    model = target.model if is_makers and not written.startswith("ft:") else written
    # What the table asks for an open model is some host's price. On this machine it has none.
    is_free = not target.provider_known and urlsplit(server.url).hostname in LOOPBACK
    return Route(
        endpoint=OpenAIEndpoint(server, timeout),
        model=model,
        price=None if is_free else _price(model, project),
        options=("reasoning",) if server.uses_responses else ("reasoning_effort", "verbosity"),
        writes_unasked=target.cache.automatic == "always",
    )


def _server(target: Target, uses_responses: bool, url: str | None, key_variable: str | None) -> Server:
    provider, configured = target.provider.name, os.environ.get("OPENAI_BASE_URL")
    limit_key = "max_completion_tokens" if provider == "openai" else "max_tokens"
    if url:
        # OpenAI's key is not sent to a server that was merely named.
        name = _host(url, "--base-url")
        return Server(name=name, url=url, key_variable=key_variable, needs_key=bool(key_variable), limit_key=limit_key)
    if provider == "gemini":
        usual = "GOOGLE_API_KEY" if os.environ.get("GOOGLE_API_KEY") else "GEMINI_API_KEY"
        return Server(name="Google", url=GEMINI_URL, key_variable=key_variable or usual, needs_key=True)
    if provider != "openai" and not configured:
        raise PromptlintError(
            f"say where {target.model} is served, as in --base-url http://localhost:11434/v1, or use --model"
        )
    return Server(
        name=_host(configured, "OPENAI_BASE_URL") if configured else "OpenAI",
        url=configured or OPENAI_URL,
        key_variable=key_variable or OPENAI_KEY,
        needs_key=bool(key_variable) or not configured,
        uses_responses=uses_responses and provider == "openai",
        limit_key=limit_key,
    )


def _host(url: str, origin: str) -> str:
    """Without any password that the URL holds."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        pass
    raise PromptlintError(f"{origin} must be a URL such as http://localhost:8080/v1")


def _price(model: str, project: Project) -> Price | None:
    price = price_of(resolve(model, overrides=project.settings.models), project.cache)
    return price if price and price.at().output else None
