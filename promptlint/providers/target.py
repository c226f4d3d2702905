"""Turns a model's name, in any host's spelling, into what a request is weighed and priced for."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Api, Count
from promptlint.project.config import Config
from promptlint.project.settings import ModelOverride
from promptlint.providers.hosts import split_host
from promptlint.providers.payload import Definition, Payload, RequestWeight
from promptlint.providers.provider import CachePolicy, CountTokens, ModelFacts, Provider, ToolSearch
from promptlint.providers.registry import UNKNOWN_PROVIDER, default_model, identify_model

# No recorded request has later turns, so their framing is an estimate.
CONVERSATION_ERROR = 0.1


class Target(Struct, frozen=True, kw_only=True):
    model: str
    """The name without its host's prefixes."""
    provider: Provider
    facts: ModelFacts
    api: Api
    """The API whose layout is counted, which is one of the provider's own."""
    assumed: bool = False
    """Neither the code nor the config names a model, so this is a default."""
    host: str = ""
    """Who serves it, if the name or the API says: `aws`, `vertex`, `azure`, `groq` and so on."""
    price_names: tuple[str, ...] = ()
    """What the price table may call it, most specific first."""

    provider_known: bool = False
    """The model's name or the API tells which provider gets the request."""

    @property
    def label(self) -> str:
        return f"{self.model} (assumed)" if self.assumed else self.model

    @property
    def tool_search(self) -> ToolSearch | None:
        """How this model loads tools on demand through this API, if it can."""
        search = self.provider.tool_search
        return search if search and search.api == self.api and self.facts.searches_tools else None

    @property
    def cache(self) -> CachePolicy:
        return _cache_policy(self.provider, self.facts)

    @property
    def lacks_cache(self) -> bool:
        """Its maker caches for other models, and is known not to for this one."""
        is_known = self.facts.confirmed and not self.assumed and self.cache.automatic == "always"
        return is_known and self.facts.cache_minimum is None

    @property
    def is_cache_sure(self) -> bool:
        """Prices count on no hit that is not promised, nor on a guess at who serves an API that makers share."""
        return self.cache.automatic != "best effort" and not (self.assumed and self.provider.shares_apis)

    @property
    def sends_instructions_last(self) -> bool:
        return self.model.startswith(self.cache.late_instructions)

    @property
    def refuses_top_level_marker(self) -> bool:
        return self.host == self.facts.top_level_marker_refused_on and not self.assumed

    def weigh_tool(self, definition: Definition, count: CountTokens) -> Count:
        """What one more tool adds to a request that has tools."""
        return self.provider.renderer.tool(definition, self.facts, count)

    def weigh_request(self, payload: Payload, count: CountTokens) -> RequestWeight:
        renderer = self.provider.renderer
        weight = renderer.request(payload, self.facts, self.api, count)
        blocks = sum(message.tool_blocks for message in payload.messages)
        messages = weight.messages + Count(blocks * renderer.tool_block_tokens)
        if blocks or len(payload.messages) > 1:
            messages = messages.give_or_take(CONVERSATION_ERROR)
        return replace(weight, messages=messages.or_more(bool(payload.uncounted)))


def choose_target(
    config: Config, written: str | None, api: Api | None = None, provider: str | None = None, usual: Sequence[str] = ()
) -> Target:
    """`--model`, else the model as written, else the configured one.

    Failing those it assumes the first of the project's `usual` models that fits, or the provider's default.
    """
    named = config.forced_model or written or config.settings.model
    fitting = (model for model in usual if _fits(resolve(model, api, config.settings.models), api, provider))
    target = resolve(named or next(fitting, None) or default_model(api or provider), api, config.settings.models)
    if named:
        return target
    return replace(target, assumed=True, provider_known=api == target.api and not target.provider.shares_apis)


def _fits(target: Target, api: Api | None, provider: str | None) -> bool:
    if not target.provider_known:
        return False
    return api in (target.api, "litellm") if api else provider in (None, target.provider.name)


def resolve(written: str, api: Api | None = None, overrides: dict[str, ModelOverride] | None = None) -> Target:
    host, hosted_name, name = split_host(written)
    overrides = overrides or {}
    undated = re.sub(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$", "", name)
    override = next((overrides[key] for key in overrides if key.lower() in (written.lower(), name, undated)), None)
    known_as = name
    price_names: tuple[str, ...] = (hosted_name, name, undated)
    if override and override.like:
        host, hosted_name, known_as = split_host(override.like)
        price_names = (hosted_name, known_as)
    provider, facts = identify_model(known_as)
    left_out = _cache_policy(provider, facts).left_out
    if left_out and re.search(left_out, known_as):
        facts = replace(facts, cache_minimum=None)
    if override:
        facts = _overridden(facts, override)
    return Target(
        model=name,
        provider=provider,
        facts=replace(facts, style=provider.host_styles.get(host, facts.style)),
        api=api if api and api in provider.apis else provider.apis[0],
        host=host,
        price_names=tuple(dict.fromkeys(price_names)),
        provider_known=provider is not UNKNOWN_PROVIDER,
    )


def _cache_policy(provider: Provider, facts: ModelFacts) -> CachePolicy:
    return provider.older_cache if facts.has_older_cache else provider.cache


def _overridden(facts: ModelFacts, override: ModelOverride) -> ModelFacts:
    fields = ("tokenizer", "preamble", "forced_preamble", "cache_minimum")
    given = {field: getattr(override, field) for field in fields if getattr(override, field) is not None}
    if override.preamble is not None and facts.forced_preamble == facts.preamble:
        given.setdefault("forced_preamble", override.preamble)
    return replace(facts, **given)
