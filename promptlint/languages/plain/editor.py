"""Edits a prompt file, whose text needs no escaping. It takes no comment, since the model would be sent that too."""

from promptlint.languages.editor import Editor, StringLiteral
from promptlint.languages.splice import Splice


class BareText(StringLiteral):
    def __init__(self, text: str, start: int, end: int) -> None:
        rest = text[end:]
        self.value = text[start : end + len(rest) - len(rest.lstrip())]
        self._start = start

    def write(self, splices: list[Splice]) -> list[Splice]:
        return [Splice(self._start + start, self._start + end, text) for start, end, text in splices]


class PlainEditor(Editor):
    def _read_literal(self, start: int, end: int) -> StringLiteral:
        return BareText(self.source.text, start, end)
