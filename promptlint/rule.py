"""What a rule is made of. See docs/architecture.md for how to write one."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from promptlint.model import Finding, Inventory, Span
from promptlint.model.difference import Difference
from promptlint.project.cache import Cache
from promptlint.project.settings import Settings

if TYPE_CHECKING:
    from promptlint.cost.scale import Scale


class IdleSuppression(Struct, frozen=True):
    """A suppression comment that silences nothing."""

    span: Span
    reason: str


class Context(Struct, frozen=True, kw_only=True):
    """All that a rule may look at."""

    inventory: Inventory
    scale: "Scale"
    settings: Settings
    cache: Cache
    """For whatever is too slow to work out on every run."""
    limits: Mapping[str, int]
    """Every rule's thresholds, with the user's overrides."""
    selected: frozenset[str] = frozenset()
    """The rules of this run, so that one can leave a finding to another."""
    differences: tuple[Difference, ...] = ()
    """With `--since`: everything as it was then and is now."""
    idle_suppressions: tuple[IdleSuppression, ...] = ()
    """Known only to a rule that `runs_last`."""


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
    runs_last: bool = False
    """It judges what the other rules found."""
