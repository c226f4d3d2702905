"""Where a file's comments, strings and blocks are, which decides what a suppression comment covers."""

from msgspec import Struct

Stretch = tuple[int, int]


class Layout(Struct):
    comments: list[Stretch] = []
    """Offsets."""
    strings: list[Stretch] = []
    """Offsets. A comment mark inside one is text, and so is a line added there."""
    blocks: list[Stretch] = []
    """The first and last lines of what reads as one thing: a statement, a bracket, a key with its value."""
    continuation_lines: list[int] = []
    """The lines that are joined to the one before, as by a backslash, so that no comment fits in between."""
    is_broken: bool = False
    """The file could not be read to the end."""
