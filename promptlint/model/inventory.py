"""Everything found in a project."""

from msgspec import Struct

from promptlint.model.context import ConfiguredServer, ContextFile
from promptlint.model.json_dump import JsonDump
from promptlint.model.prompt import Prompt
from promptlint.model.request import Request
from promptlint.model.text import Span
from promptlint.model.tool import Tool


class Unreadable(Struct, frozen=True):
    span: Span
    reason: str
    named: bool = False
    """The file was named on the command line, not met on a walk."""
    is_folder: bool = False
    is_template: bool = False
    """It only becomes source once a project generator has filled it in."""


class NotRead(Struct, frozen=True):
    """A file that uses an LLM library, and gave no request."""

    path: str
    reason: str


class Inventory(Struct, frozen=True, kw_only=True):
    """It covers the whole project, whichever paths were asked about. Each tuple is in source order."""

    prompts: tuple[Prompt, ...] = ()
    tools: tuple[Tool, ...] = ()
    requests: tuple[Request, ...] = ()
    json_dumps: tuple[JsonDump, ...] = ()
    context: tuple[ContextFile, ...] = ()
    servers: tuple[ConfiguredServer, ...] = ()
    unreadable: tuple[Unreadable, ...] = ()
    not_read: tuple[NotRead, ...] = ()
    commented: tuple[str, ...] = ()
    """The files that hold the word `promptlint:`, and so may have suppression comments."""
