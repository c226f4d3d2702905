"""One suppression comment, as it is kept in the cache."""

from msgspec import Struct

from promptlint.model import Span

ANY_RULE = "*"


class Suppression(Struct, frozen=True, kw_only=True):
    span: Span
    rules: tuple[str, ...] = ()
    """Empty if the comment is malformed."""
    first_line: int = 0
    last_line: int = 0
    """The lines that it covers."""

    def covers(self, place: Span) -> bool:
        # A span that ends with a line break does not reach into the next line.
        end_line = max(place.line, place.end_line - (place.end_column == 1))
        return place.line <= self.last_line and self.first_line <= end_line
