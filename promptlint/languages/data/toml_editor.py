"""Edits TOML's strings. Its tables and arrays are left as they are."""

from promptlint.languages.editor import Editor, StringLiteral
from promptlint.languages.quoted import QuotedString


class TomlString(QuotedString):
    continuation_drops_margin = True

    @property
    def is_raw(self) -> bool:
        return self.quote[0] == "'"

    def fits_in_quotes(self, body: str) -> bool:
        # TOML drops a line break that directly follows the opening quotes, so a new one there would be lost.
        if body.startswith("\n") and not self.written.startswith("\n", len(self.quote)):
            return False
        if self.is_raw:
            # Here a backslash does not escape even a quote.
            return self.quote not in body and not body.endswith("'")
        return super().fits_in_quotes(body)


class TomlEditor(Editor):
    @property
    def comment_mark(self) -> str:
        return "#"

    def _read_literal(self, start: int, end: int) -> StringLiteral:
        return TomlString(self.source.text[start:end], start)
