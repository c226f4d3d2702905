"""What a rule wants changed, and the source edits that do it."""

from msgspec import Struct

from promptlint.model.text import Span


class Change(Struct, frozen=True, kw_only=True):
    """A rule's proposal, in terms of the model. `promptlint.fix` turns it into a `Fix`."""

    title: str
    safe: bool


class Edit(Struct, frozen=True):
    span: Span
    replacement: str


class Fix(Struct, frozen=True, kw_only=True):
    title: str
    safe: bool
    edits: tuple[Edit, ...]
    saving: int = 0
