"""Files that a coding agent loads into its context."""

from msgspec import Struct

from promptlint.model.text import Span, Text


class ContextFile(Struct, frozen=True, kw_only=True):
    span: Span
    text: Text
    always_loaded: bool
