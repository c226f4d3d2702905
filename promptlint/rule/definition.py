"""A rule, and the examples that document and test it."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from promptlint.model import Finding
from promptlint.rule.context import Context


class Example(Struct, frozen=True, kw_only=True):
    """A tiny project. Examples run as tests, and `promptlint rule` shows them."""

    title: str
    files: dict[str, str]
    flagged: bool
    """False for a near miss."""
    committed: dict[str, str] = {}
    """What the files were at the revision, for a rule that needs `--since`."""


class Rule(Struct, frozen=True, kw_only=True):
    name: str
    summary: str
    explanation: str
    """Markdown: what it costs, when the rule fires and stays silent, and what to do."""
    check: Callable[[Context], Iterable[Finding]]
    limits: dict[str, int] = {}
    """Default thresholds, by their key under `[tool.promptlint.limits]`."""
    examples: Callable[[], Iterable[Example]] = tuple
    """A function, so that linting does not pay for building them."""
    is_about_size: bool = True
    """If so, `--add-ignores` records a finding's `count`, and the finding comes back when that grows."""
    runs_last: bool = False
    """It judges what the other rules found."""
