"""Finds the providers, and the one that a model's name or an API belongs to."""

import os
import re
from collections.abc import Iterable
from importlib import import_module

from msgspec.structs import replace

from promptlint.providers import makers
from promptlint.providers.makers import anthropic, openai
from promptlint.providers.provider import ModelFacts, Provider, SchemaTraits


def _find_providers() -> dict[str, Provider]:
    # `pkgutil.iter_modules` would import `inspect`, which a warm run has no other use for.
    files = sorted(file for folder in makers.__path__ for file in os.listdir(folder))
    names = [file.removesuffix(".py") for file in files if re.fullmatch(r"[a-z]\w*\.py", file)]
    providers = [import_module(f"{makers.__name__}.{name}").PROVIDER for name in names]
    return {provider.name: provider for provider in providers}


PROVIDERS = _find_providers()

# What is assumed when neither the code nor the config tells.
DEFAULT_PROVIDER = anthropic.PROVIDER

# Most models of other makers are served through OpenAI's API, and so are counted in its layout.
UNKNOWN_PROVIDER = Provider(
    name="other",
    title="The provider",
    brand="the model",
    price_id=None,
    default_model="",
    families={},
    name_patterns=(),
    shapes=openai.PROVIDER.shapes,
    shares_apis=True,
    renderer=openai.PROVIDER.renderer,
)
UNKNOWN_MODEL = ModelFacts("unknown", "gpt-4", confirmed=False)


def default_model(provider_or_api: str | None) -> str:
    """An API's name starts with its provider's, as in `openai-chat`."""
    return PROVIDERS.get((provider_or_api or "").partition("-")[0], DEFAULT_PROVIDER).default_model


def schema_traits(names: Iterable[str | None], shaped_for: str | None = None) -> SchemaTraits:
    """What holds for a tool that goes to all of these providers, where None is one that is not known.

    The provider whose shape the tool has may get it too, which can only rule trims out.
    """
    providers = {PROVIDERS.get(name or "", UNKNOWN_PROVIDER) for name in names}
    possible = providers | {PROVIDERS.get(shaped_for or "", UNKNOWN_PROVIDER)}
    if any(provider.schemas.hides_constraints for provider in possible):
        return SchemaTraits(hides_constraints=True)
    return providers.pop().schemas if len(providers) == 1 else SchemaTraits()


def identify_model(name: str) -> tuple[Provider, ModelFacts]:
    """A version that is not in the table takes the facts of the next newer one, or of the newest, unconfirmed."""
    for provider in PROVIDERS.values():
        for family, pattern in provider.name_patterns:
            if match := re.match(pattern, name.removeprefix("ft:")):
                groups = match.groupdict()
                rows = provider.families[family or groups["family"]]
                version = (int(groups["major"]), int(groups.get("minor") or 0)) if groups.get("major") else max(rows)
                if groups.get("major") and version in rows:
                    return provider, rows[version]
                closest = min((known for known in rows if known >= version), default=max(rows))
                # Of what a model refuses, only what holds "from this version on" carries over.
                refuses = rows[closest].refuses_forced_tool and version > closest
                unlisted = replace(rows[closest], confirmed=False, most_strict_tools=None, refuses_forced_tool=refuses)
                return provider, unlisted
    return UNKNOWN_PROVIDER, UNKNOWN_MODEL
