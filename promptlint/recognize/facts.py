"""What reading one file shows, before files are linked. This is what the cache holds."""

import os
import re
from collections.abc import Hashable
from typing import NamedTuple

from msgspec import Struct

from promptlint.model import Prompt, Request, Role, Span, Tool, Unreadable

# Given a string of some length, a block of YAML, a line of words, or a name that may stand for a prompt.
_STORES_TEXT = (
    r"""["']?(?:\s*:[^=\n]{0,60})?\s*[:=][\s(\[]*(?:(?:[\w.]+\(\s*(?:default=)?\(?\s*)?[rf]*(?:"{3}|'{3}|["'][^"'\n]{20})"""
    r"""|[|>]|[A-Z]\w* (?:[a-z]+ ){3}|[\w.]*(?:[A-Z]{4}|prompt|reminder|instruction|template))"""
)


class Mention(NamedTuple):
    """What a file must hold for a lead to matter there: a word, at which a pattern matches."""

    word: str
    pattern: str
    beside: tuple[str, ...] = ()
    """One of these must stand in the file too."""


class FieldFollowUp(Struct, frozen=True, tag=True):
    """An attribute or key of this name is read into a message, so text stored under it is a prompt."""

    name: str
    role: Role
    owner: str = ""
    """Set for a name too common to trust outside this class and its subclasses."""

    @property
    def mention(self) -> Mention:
        return Mention(self.name, self.pattern, (self.owner,) if self.owner else ())

    @property
    def kind(self) -> Hashable:
        return self

    @property
    def pattern(self) -> str:
        return rf"{self.name}(?<!\w{self.name})(?:{_STORES_TEXT}|\((?<=def {self.name}\())"


class WrapperFollowUp(Struct, frozen=True, tag=True):
    """A function of the project passes these parameters on to a model, so its callers are worth reading."""

    name: str
    parameters: tuple[str, ...]
    path: str
    function: int
    statement: int
    """Offsets of the function and of the statement that passes them on."""
    method_of: str
    may_chain: bool
    """Whether callers that only pass their own parameter on are wrappers in turn."""
    inner: "WrapperFollowUp | None" = None
    """The wrapper which that statement calls, unless it builds the message or request itself."""

    @property
    def mention(self) -> Mention:
        """For other files than its own."""
        folder, file = os.path.split(self.path)
        if self.method_of:
            # With a name of one word, the object has to be traced, which starts from its class or module.
            beside = () if self.is_told_by_name else (self.method_of, f"{file.removesuffix('.py')} import")
            return Mention(f".{self.name}(", "", beside)
        modules = (re.escape(name) for name in (os.path.basename(folder), file.removesuffix(".py")))
        qualified = "|".join(rf"(?<={module}\.){self.name}\(" for module in modules)
        return Mention(self.name, rf"(?:(?<=import )|(?<=, )|(?<=  )){self.name}(?:[,)\r\n]| as | +#)|{qualified}")

    @property
    def kind(self) -> Hashable:
        """Leads of one kind find the same calls."""
        return self.name, self.parameters, "" if self.is_told_by_name else self.path

    @property
    def is_told_by_name(self) -> bool:
        """A method's name of several words is evidence even on an object that we cannot trace."""
        return bool(self.method_of) and "_" in self.name.strip("_")

    @property
    def depth(self) -> int:
        return 1 + (self.inner.depth if self.inner else 0)


FollowUp = FieldFollowUp | WrapperFollowUp


class Attachment(Struct, frozen=True):
    """Added to an agent or server after it was made, as `@agent.tool` does."""

    owner: Span
    tool: Tool | None = None
    prompts: tuple[Span, ...] = ()
    is_optional: bool = False


class Mount(Struct, frozen=True):
    """A server that offers another's tools under a prefix."""

    server: Span
    prefix: str


class FileFacts(Struct, omit_defaults=True):
    prompts: list[Prompt] = []
    tools: list[Tool] = []
    requests: list[Request] = []
    superseded: list[Span] = []
    """Requests that another one covers: a dict that a call spreads, or a wrapper whose callers are known."""
    attachments: list[Attachment] = []
    mounts: list[Mount] = []
    follow_ups: list[FollowUp] = []
    unreadable: list[Unreadable] = []
    consulted: dict[str, str] = {}
    """It holds for as long as `Files.stamp` gives these answers."""
