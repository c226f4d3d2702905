"""JSON that code writes for a model to read."""

from msgspec import Struct

from promptlint.model.text import Span


class JsonDump(Struct, frozen=True, kw_only=True):
    """A call that writes JSON with more tokens than it needs."""

    name: str
    """The function that it stands in, or else the constant that it helps to make."""
    span: Span
    is_result: bool
    """It is a tool's result, and not part of a prompt."""
    is_indented: bool
    is_escaped: bool
    """Its data is known to hold words outside ASCII, and each of their letters is written as `\\uXXXX`."""
    written: str = ""
    """As much of the JSON as is known."""
    compact: str = ""
    """The same without the waste."""
    is_partial: bool = True
    """Some of the data is only known at run time."""
    is_printed: bool = False
    """The code that sends it also shows it to people."""
    owner: Span | None = None
    """The tool that returns it or the request that goes with it, if that is known."""
