"""What a language offers an editor that wants to know quickly what an edit to code has changed."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from promptlint.model import Span
from promptlint.project.files import Files
from promptlint.recognize.facts import FileFacts


class Reread(NamedTuple):
    """The part of a file that an edit can reach. All is empty if nothing that was found rests on the edit."""

    before: FileFacts
    after: FileFacts
    places: list[Span]
    """Where that part was before the edit."""
    names: set[str]
    """What other files may know the edited code by."""


class Rereader(Protocol):
    def reread(self, before: Files, after: Files, places: Collection[Span]) -> Reread:
        """`places` are those in the file at which something was found before. Both versions must parse."""
        ...
