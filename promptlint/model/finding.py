"""One thing worth telling the author."""

from typing import Literal

from msgspec import Struct

from promptlint.model.count import Cost, Count
from promptlint.model.fix import Change, Fix, Withheld
from promptlint.model.text import Span

Severity = Literal["error", "warning", "hint"]


class Scope(Struct, frozen=True, kw_only=True):
    """Where a finding counts besides its own place."""

    suppressed_at: tuple[Span, ...] = ()
    """Further places where a comment that names the rule suppresses it."""
    parts: tuple[Span, ...] = ()
    """What it is the sum of. Asking about the file of any part shows it, since any may be what grew."""
    is_project_wide: bool = False
    """It is reported whichever paths were asked about."""


class Overlap(Struct, frozen=True, kw_only=True):
    """How a finding's saving overlaps with others', so that no token is counted twice."""

    removes: tuple[tuple[Span, str], ...] = ()
    """What the advice drops altogether, by `owner` and `subject`. Other findings about those save nothing more."""
    covers: tuple[tuple[str, Span, str], ...] = ()
    """Other findings, by rule (or `*`), `owner` and `subject`, whose savings are part of this one's."""


class Finding(Struct, frozen=True, kw_only=True):
    rule: str = ""
    """Filled in by the engine."""
    severity: Severity
    message: str
    span: Span
    subject: str = ""
    """The name of the prompt, tool or request, which identifies the finding when lines move."""
    count: Count = Count()
    """The weight of the thing that the finding is about."""
    saving: int = 0
    """Tokens saved on each request by following the advice."""
    saving_usd: float | None = None
    """Dollars saved on 1,000 requests. Unless the rule gives it, the engine prices `saving` at its real rate."""
    cost: Cost | None = None
    notes: tuple[str, ...] = ()
    help: str = ""
    """What to do about it."""
    owner: Span | None = None
    """The definition that it is about, if `span` is only a part of that or lies elsewhere."""
    scope: Scope = Scope()
    overlap: Overlap = Overlap()
    is_minor: bool = False
    """A hint so small that a long list of them is not worth reading. It is still fixed, and shown in editors."""
    assumes_as_written: bool = False
    """It holds only if the tool is sent as it is written. It becomes a hint if code changes the tool."""
    removable: tuple[Span, ...] = ()
    """Source that could go, which editors fade."""
    changes: tuple[Change, ...] = ()
    fixes: tuple[Fix, ...] = ()
    """Made from `changes` by the engine; safe ones first."""
    withheld: tuple[Withheld, ...] = ()
    """The changes that are not made, and why. A rule may give some, and the engine adds its own."""

    @property
    def places(self) -> tuple[Span, ...]:
        """Where it can be asked about or suppressed."""
        return (self.span, self.owner) if self.owner else (self.span,)
