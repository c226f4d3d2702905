"""What passes between the server and its worker processes."""

import struct
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from promptlint.model import Edit, Finding, Span
from promptlint.project.config import Config

APART = "--apart"
"""Tells a worker process to answer one question and end."""
LENGTH = struct.Struct("!Q")
"""It goes before each answer."""


class Question(Struct, frozen=True):
    number: int
    root: str
    method: Callable[..., object]
    """Of that project's `Session`."""
    arguments: tuple[object, ...]


class Snapshot(Struct, frozen=True, kw_only=True):
    """One project, as the editor has it at one moment."""

    config: Config
    targets: tuple[str, ...]
    """The workspace folders and lone files that it was opened for."""
    buffers: dict[str, str]
    """The text of each open file under its root."""
    generation: int
    """Grows whenever files on disk may have changed."""


class Findings(Struct, frozen=True, kw_only=True):
    """The findings of one open file."""

    text: str
    """What their spans refer to: the buffer, with any lines that do not parse taken back."""
    is_readable: bool
    """Whether that text parses."""
    findings: list[Finding]
    """Each with its span cut down to what is underlined."""
    removable: list[tuple[str, Span]]
    """What could go, by rule. The finding that says so may lie in another file."""
    unreadable: list[Finding]
    """Why the buffer cannot be parsed. These spans refer to the buffer itself."""
    rule_pages: dict[str, str]
    """By rule, a file that explains it."""


class WeightAnnotation(Struct, frozen=True, kw_only=True):
    """The weight of one prompt, tool or request."""

    shown_as: Literal["hint", "lens"]
    anchor: Span
    label: str
    details: str
    """Markdown."""
    hover_areas: list[Span]


class Annotations(Struct, frozen=True, kw_only=True):
    """The hints, lenses and hovers of one open file."""

    text: str
    """What their spans refer to."""
    items: list[WeightAnnotation]
    total: str
    """For a status bar. Empty if the file holds nothing to weigh."""
    summary: str


class PendingAction(Struct, frozen=True, kw_only=True):
    """A code action, before its edits are worked out."""

    kind: Literal["fix", "suppress", "fix-all"]
    title: str
    path: str
    preferred: bool = False
    finding: tuple[str, Span, str] | None = None
    """Its rule, span and subject, by which it is found again."""
    fix: str = ""
    """The fix's own title."""
    refusal: str = ""
    """Why it cannot be chosen."""


class Rewrite(Struct, frozen=True):
    """The edits of one file."""

    path: str
    text: str
    edits: list[Edit]
