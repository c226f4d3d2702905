"""A prompt, as written in one place."""

from typing import Literal

from msgspec import Struct

from promptlint.model.text import Span, Text

Role = Literal["system", "user"]

Evidence = Literal["flow", "declared", "name", "wording"]
"""Why we take it for a prompt, surest first: it reaches a message; a comment or the config says so;
it is plainly named a system prompt; its name, place and wording together suggest it."""


class Prompt(Struct, frozen=True, kw_only=True):
    """Each separately written part of a composed prompt is a `Prompt` of its own."""

    name: str
    role: Role
    text: Text
    span: Span
    evidence: Evidence
    reason: str = ""
    """The evidence in words, such as `passed as system=`."""
    whole: Text | None = None
    """The composed prompt of which this is the heaviest part, if there is one."""
    minor: bool = False
    """It is only ever a lighter part of composed prompts, which are judged at their heaviest part."""
