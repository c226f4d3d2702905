"""The table of model facts. docs/counting.md says how far each row has been checked."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Provider = Literal["anthropic", "openai", "gemini", "other"]
Version = tuple[int, int]


class Facts(Struct, frozen=True):
    provider: Provider
    tokenizer: str
    style: str
    """Which of its provider's ways of laying out a request the model has."""
    cache_minimum: int | None = None
    """The shortest prefix that is cached. None if the model has no cache that we know of."""
    preamble: int = 0
    """Hidden tokens that a request with tools pays once, besides any syntax that the renderer writes out."""
    forced_preamble: int = 0
    """The same when a tool call is required."""
    confirmed: bool = True
    """False if some of these facts are carried over from another model, which makes every count an estimate."""
    binds_history: bool = False
    """Thinking blocks are rejected when they are sent back after what came before them has changed."""


def _claude(tokenizer: str, style: str, minimum: int | None, auto: int, forced: int, confirmed: bool = True) -> Facts:
    return Facts("anthropic", f"claude-{tokenizer}", style, minimum, auto, forced, confirmed)


_LATEST_CLAUDE = replace(_claude("4.8", "4.8", 512, 286, 406, confirmed=False), binds_history=True)

# By family, oldest first. For Claude: tokenizer, style, cache minimum, preamble, forced preamble.
FAMILIES: dict[str, dict[Version, Facts]] = {
    "opus": {
        (3, 0): _claude("3", "3", 1024, 530, 281, confirmed=False),
        (4, 0): _claude("3", "4", 1024, 313, 315),
        (4, 1): _claude("3", "4", 1024, 313, 315),
        (4, 5): _claude("3", "4", 4096, 496, 588),
        (4, 6): _claude("3", "4.6", 4096, 497, 589),
        (4, 7): _claude("4.7", "4.7", 2048, 675, 804),
        (4, 8): _claude("4.8", "4.8", 1024, 290, 410),
        (5, 0): _claude("4.8", "4.8", 512, 286, 406),
        (5, 5): _LATEST_CLAUDE,
    },
    "sonnet": {
        (3, 0): _claude("3", "3", None, 159, 235, confirmed=False),
        (3, 5): _claude("3", "3", 1024, 346, 313),
        (3, 7): _claude("3", "3", 1024, 346, 313),
        (4, 0): _claude("3", "4", 1024, 313, 315),
        (4, 5): _claude("3", "4", 1024, 496, 588),
        (4, 6): _claude("3", "4.6", 1024, 497, 589),
        (5, 0): _claude("4.8", "4.8", 1024, 354, 474),
        (5, 5): _LATEST_CLAUDE,
    },
    "haiku": {
        (3, 0): _claude("3", "3", 2048, 264, 340),
        (3, 5): _claude("3", "3", 2048, 264, 355),
        (4, 5): _claude("3", "4", 4096, 496, 588),
        (5, 5): _LATEST_CLAUDE,
    },
    "fable": {(5, 0): replace(_LATEST_CLAUDE, binds_history=False), (5, 1): _LATEST_CLAUDE},
    "mythos": {(5, 0): replace(_LATEST_CLAUDE, binds_history=False), (5, 1): _LATEST_CLAUDE},
    "gpt": {
        (3, 5): Facts("openai", "cl100k_base", "gpt-4"),
        (4, 0): Facts("openai", "cl100k_base", "gpt-4"),
        (4, 1): Facts("openai", "o200k_base", "gpt-4", 1024),
        (4, 5): Facts("openai", "o200k_base", "gpt-4", 1024),
        **{(5, minor): Facts("openai", "o200k_base", "gpt-5", 1024) for minor in range(7)},
    },
    "gpt-4o": {(4, 0): Facts("openai", "o200k_base", "gpt-4", 1024)},
    "o1-early": {(1, 0): Facts("openai", "o200k_base", "gpt-4", 1024)},
    "o": {(major, 0): Facts("openai", "o200k_base", "o", 1024) for major in (1, 3, 4)},
    "gemini": {
        (1, 5): Facts("gemini", "gemini", "strings"),
        (2, 0): Facts("gemini", "gemini", "strings"),
        (2, 5): Facts("gemini", "gemini", "python", 2048),
        **{(3, minor): Facts("gemini", "gemini", "declaration", 4096) for minor in (0, 1, 5, 6)},
    },
}

UNKNOWN = Facts("other", "unknown", "gpt-4", confirmed=False)


# What is assumed when neither the code nor the config names a model.
DEFAULT_MODEL = "claude-sonnet-4-6"
DEFAULT_MODELS = {"openai": "gpt-5.4", "gemini": "gemini-3.5-flash"}
