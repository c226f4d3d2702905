"""promptlint: a linter for the token cost of LLM prompts and tools. See docs/python-api.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from promptlint.errors import PromptlintError
from promptlint.version import __version__

if TYPE_CHECKING:
    from promptlint.api import check, report, rules
    from promptlint.trim.runtime import trim_tools

__all__ = ["PromptlintError", "__version__", "check", "report", "rules", "trim_tools"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, since every command imports this package first.
    if name in __all__:
        return getattr(import_module("promptlint.trim.runtime" if name == "trim_tools" else "promptlint.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
