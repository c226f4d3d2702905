"""Places in source files, and text that remembers where it was written."""

import os
from typing import Literal

from msgspec import Struct

Lifetime = Literal["process", "conversation", "call", "unknown"]
"""How long a run-time value stays the same. Only text before the first value that changes can be shared."""
Cause = Literal["clock", "date", "random", "counter", "item", "input", "setting", "other"]
"""Where a run-time value comes from. A `date` changes daily at most; an `item` is a loop's, and `input` a user's."""


class Span(Struct, frozen=True, order=True, array_like=True, omit_defaults=True):
    """A stretch of a file. Lines and columns start at 1, columns count code points, the end is exclusive.

    The path is absolute. A byte order mark takes no column, and any kind of line ending ends a line. In a notebook,
    lines are those of the script that its cells make, and `where` is what to show.
    """

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    cell: int = 0
    """In a notebook, the cell that it starts in, from 1."""
    lines_above: int = 0
    """The lines of the script that come before that cell."""

    @property
    def where(self) -> str:
        """What follows the path and a colon: `12`, or `cell 3:2`."""
        return f"cell {self.cell}:{self.line - self.lines_above}" if self.cell else str(self.line)

    def line_json(self) -> dict[str, int]:
        return {"cell": self.cell, "line": self.line - self.lines_above} if self.cell else {"line": self.line}

    def contains(self, other: "Span") -> bool:
        return (
            self.path == other.path
            and (self.line, self.column) <= (other.line, other.column)
            and (other.end_line, other.end_column) <= (self.end_line, self.end_column)
        )


class Piece(Struct, frozen=True, array_like=True, tag="piece"):
    """Text as the model receives it, after escapes, `dedent` and the like.

    `span` is the one literal that it came from, quotes included: a Python string or whole f-string, a
    YAML, JSON or TOML scalar, or a prompt file. Holes cut a literal into several pieces with one span.
    """

    text: str
    span: Span


class Hole(Struct, frozen=True, array_like=True, tag="hole"):
    """Text that is only known at run time. It is never guessed."""

    source: str
    """The expression or placeholder, as written."""
    span: Span
    lifetime: Lifetime = "unknown"
    cause: Cause = "other"

    @property
    def label(self) -> str:
        """What a message calls it: its expression if that is short enough to read, or else its place."""
        is_readable = len(self.source) <= 60 and any(character.isalnum() for character in self.source)
        return (
            f"`{self.source}`" if is_readable else f"the value at {os.path.basename(self.span.path)}:{self.span.where}"
        )

    @property
    def volatile(self) -> bool:
        """A clock time, a random number or a fresh UUID, read anew for each call."""
        return self.lifetime == "call" and self.cause in ("clock", "random")


class Slot(Struct, frozen=True, array_like=True):
    """Where a text is handed to a request, which is where a fix can mark it or put a block after it."""

    span: Span
    """The expression that gives the text: the value of `system=`, of a message's content or of a block's text."""
    block: Span | None = None
    """The block that holds it. None if it is given as a plain string."""


class Text(Struct, frozen=True, array_like=True):
    parts: tuple[Piece | Hole, ...] = ()
    slot: Slot | None = None
    """Set in a request's system text and messages, if the text is surely a string and handed over in one place."""

    @classmethod
    def of(cls, text: str, span: Span) -> "Text":
        return cls((Piece(text, span),))

    @property
    def literal(self) -> str:
        """All that is known, with the holes left out."""
        return "".join([part.text for part in self.parts if isinstance(part, Piece)])

    @property
    def pieces(self) -> list[Piece]:
        return [part for part in self.parts if isinstance(part, Piece)]

    @property
    def holes(self) -> list[Hole]:
        return [part for part in self.parts if isinstance(part, Hole)]
