"""Withholds code that the project's version of a package would not compile or send."""

from collections.abc import Mapping

from promptlint.languages.splice import NotEditableError
from promptlint.languages.typescript.sites import Site

Version = tuple[int, ...]

# By what is written and where, the package and its first version that takes that.
IN_A_BLOCK = {
    "cache_control": ("@anthropic-ai/sdk", (0, 33, 0)),
    "defer_loading": ("@anthropic-ai/sdk", (0, 78, 0)),
    "prompt_cache_breakpoint": ("openai", (6, 46, 0)),
    "providerOptions": ("ai", (4, 2, 0)),
}
IN_A_REQUEST = {
    "cache_control": ("@anthropic-ai/sdk", (0, 78, 0)),
    "prompt_cache_options": ("openai", (6, 46, 0)),
    "providerOptions": ("@ai-sdk/anthropic", (3, 0, 47)),
}
SYSTEM_AS_MESSAGE = ("ai", (6, 0, 0))
# Before it, `messages` may be those of a user interface, which take no marker.
ONE_KIND_OF_MESSAGE = ("ai", (5, 0, 0))


def has(site: Site, package: str, version: Version) -> bool:
    """Raises `NotEditableError` if that cannot be told."""
    lowest = site.evaluator.packages.lowest_version(package, site.module.path)
    if lowest is None:
        raise NotEditableError(f"no package.json tells which version of {package} it runs with")
    return lowest >= version


def require(site: Site, key: str, needs: Mapping[str, tuple[str, Version]]) -> None:
    if key not in needs:
        raise NotEditableError
    package, version = needs[key]
    if not has(site, package, version):
        raise NotEditableError(f"`{key}` there needs {package} {'.'.join(map(str, version))} or later")
