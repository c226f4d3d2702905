"""Turns a model's name, in any host's spelling, into what a request is weighed and priced for."""

import re

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Api
from promptlint.project.config import Config
from promptlint.project.settings import ModelOverride
from promptlint.providers.facts import DEFAULT_MODEL, DEFAULT_MODELS, FAMILIES, UNKNOWN, Facts, Provider

# Prefixes that LiteLLM, LangChain and Pydantic AI put before a name, as the price table's providers.
HOSTS = {
    "bedrock": "aws",
    "bedrock_converse": "aws",
    "azure_ai": "azure",
    "azure_openai": "azure",
    "vertex_ai": "vertex",
    "vertex_ai_beta": "vertex",
    "google-vertex": "vertex",
    "google_vertexai": "vertex",
    "google_anthropic_vertex": "vertex",
    "gemini": "google",
    "google-gla": "google",
    "google_genai": "google",
    "openai-chat": "openai",
    "openai-responses": "openai",
    "together_ai": "together",
    "fireworks_ai": "fireworks",
    "xai": "x-ai",
    "models": "",
    "ft": "",
}

_VERSION = r"(?P<major>\d{1,2})(?:[-.](?P<minor>\d)(?![\dk]))?(?!\d)"
_CLAUDE = "(?P<family>opus|sonnet|haiku|fable|mythos)"
# The first that matches wins. Without a family of its own, the pattern's `family` group gives it.
_NAMES = (
    (None, rf"claude-{_CLAUDE}-{_VERSION}"),
    (None, rf"claude-{_VERSION}-{_CLAUDE}"),
    (None, rf"claude-{_CLAUDE}"),
    ("gpt-4o", r"(?:chat)?gpt-(?P<major>4)o"),
    ("gpt", r"gpt-(?P<major>3)\.?(?P<minor>5)"),
    ("gpt", r"gpt-(?P<major>\d+)(?:\.(?P<minor>\d+))?"),
    ("o1-early", r"o(?P<major>1)-(?:mini|preview)"),
    ("o", r"o(?P<major>\d)(?:-|$)"),
    ("gemini", r"gemini-(?P<major>\d{1,2})(?:\.(?P<minor>\d+))?(?!\d)"),
    ("gemini", r"gemini-"),
)


class Target(Struct, frozen=True, kw_only=True):
    model: str
    """The name without its host's prefixes."""
    facts: Facts
    api: Api
    """The API whose layout is counted: `anthropic`, `openai-chat`, `openai-responses` or `gemini`."""
    assumed: bool = False
    """Neither the code nor the config names a model, so this is a default."""
    host: str = ""
    """Who serves it, if the name or the API says: `aws`, `vertex`, `azure`, `groq` and so on."""
    price_names: tuple[str, ...] = ()
    """What the price table may call it, most specific first."""

    @property
    def provider(self) -> Provider:
        return self.facts.provider

    @property
    def label(self) -> str:
        return f"{self.model} (assumed)" if self.assumed else self.model


def default_model(provider_or_api: str | None) -> str:
    return DEFAULT_MODELS.get((provider_or_api or "").partition("-")[0], DEFAULT_MODEL)


def choose_target(config: Config, written: str | None, api: Api | None = None, provider: str | None = None) -> Target:
    """`--model`, else the model as written, else the configured one, else the provider's default."""
    named = config.forced_model or written or config.settings.model
    target = resolve(named or default_model(api or provider), api, config.settings.models)
    return target if named else replace(target, assumed=True)


def resolve(written: str, api: Api | None = None, overrides: dict[str, ModelOverride] | None = None) -> Target:
    host, hosted_name, name = _split(written)
    overrides = overrides or {}
    undated = re.sub(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$", "", name)
    key = next((key for key in overrides if key.lower() in (written.lower(), name, undated)), None)
    facts = _facts(name)
    price_names: tuple[str, ...] = (hosted_name, name, undated)
    if key is not None:
        if like := overrides[key].like:
            like_host, *like_names = _split(like)
            host, facts, price_names = like_host, _facts(like_names[1]), (like_names[0], like_names[1])
        facts = _overridden(facts, overrides[key])
    if facts.provider == "gemini" and host == "vertex":
        facts = replace(facts, style="strings")
    layout: Api = "openai-responses" if api == "openai-responses" else "openai-chat"
    if facts.provider == "anthropic" or facts.provider == "gemini":
        layout = facts.provider
    return Target(model=name, facts=facts, api=layout, host=host, price_names=tuple(dict.fromkeys(price_names)))


def _split(written: str) -> tuple[str, str, str]:
    """The host, the host's name for the model, and its maker's name for it."""
    name = written.strip().lower().removeprefix("litellm/").removeprefix("litellm:").removeprefix("gateway/")
    host = ""
    if prefixed := re.match(r"([a-z_-]+)[:/](.+)", name):
        host = HOSTS.get(prefixed[1], prefixed[1])
        name = name if prefixed[1] == "ft" else prefixed[2]
    bare = name.rpartition("/")[2] or name
    if bedrock := re.fullmatch(r"(?:[a-z-]+\.)?anthropic\.(.+?)(?:-v\d+)?(?::\w+)*", bare):
        return "aws", bare, bedrock[1]
    if re.fullmatch(r"[a-z.-]+\.[\w-]+-v\d+:\d+", bare):
        return "aws", bare, bare
    if host in ("projects", "publishers") or "@" in bare:
        return "vertex", bare, bare.partition("@")[0]
    return host, name, bare.replace("gpt-35", "gpt-3.5")


def _facts(name: str) -> Facts:
    for family, pattern in _NAMES:
        if match := re.match(pattern, name.removeprefix("ft:")):
            found = match.groupdict()
            rows = FAMILIES[family or found["family"]]
            version = (int(found["major"]), int(found.get("minor") or 0)) if found.get("major") else max(rows)
            if found.get("major") and version in rows:
                return rows[version]
            closest = min((known for known in rows if known >= version), default=max(rows))
            return replace(rows[closest], confirmed=False)
    if name.startswith("claude"):
        old = re.match(r"claude-(v?[12]\b|instant)", name)
        return replace(FAMILIES["sonnet"][(3, 0) if old else max(FAMILIES["sonnet"])], confirmed=False)
    return UNKNOWN


def _overridden(facts: Facts, override: ModelOverride) -> Facts:
    fields = ("tokenizer", "preamble", "forced_preamble", "cache_minimum")
    given = {field: getattr(override, field) for field in fields if getattr(override, field) is not None}
    if override.preamble is not None and facts.forced_preamble == facts.preamble:
        given.setdefault("forced_preamble", override.preamble)
    return replace(facts, **given)
