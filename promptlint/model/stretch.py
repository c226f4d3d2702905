"""A part of a text that a fix moves or cuts."""

from msgspec import Struct

from promptlint.model.text import Hole, Piece, Text


class Stretch(Struct, frozen=True):
    """Its offsets count each hole as one character, as `marked(text)` does."""

    text: Text
    start: int
    end: int

    @property
    def parts(self) -> list[Piece | Hole]:
        return self._between(self.start, self.end)

    @property
    def before(self) -> list[Piece | Hole]:
        return self._between(0, self.start)

    @property
    def after(self) -> list[Piece | Hole]:
        return self._between(self.end, None)

    @property
    def is_last(self) -> bool:
        return _is_blank(self.after)

    @property
    def is_whole(self) -> bool:
        return _is_blank(self.before) and self.is_last

    def _between(self, start: int, end: int | None) -> list[Piece | Hole]:
        parts: list[Piece | Hole] = []
        offset = 0
        for part in self.text.parts:
            length = len(part.text) if isinstance(part, Piece) else 1
            first, last = max(start - offset, 0), length if end is None else min(end - offset, length)
            if first < last:
                parts.append(Piece(part.text[first:last], part.span) if isinstance(part, Piece) else part)
            offset += length
        return parts


def _is_blank(parts: list[Piece | Hole]) -> bool:
    return all(isinstance(part, Piece) and not part.text.strip() for part in parts)
