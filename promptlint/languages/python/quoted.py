"""Edits Python's string literals."""

import re
from collections.abc import Sequence

from promptlint.languages.quoted import QuotedString, without_escapes


class PythonString(QuotedString):
    keeps_unknown_escapes = True

    @property
    def is_raw(self) -> bool:
        return "r" in self.prefix

    def fits_in_quotes(self, body: str) -> bool:
        if "f" in self.prefix:
            # Its expressions may hold its own kind of quotes.
            return not without_escapes(body).endswith(("\\", self.quote[0]))
        return super().fits_in_quotes(body)

    def escape_placeholders(self, words: str, placeholders: Sequence[str]) -> str:
        if "f" in self.prefix or any(re.match(r"\{(?!\{)", placeholder) for placeholder in placeholders):
            return words.replace("{", "{{").replace("}", "}}")
        if any(placeholder.startswith("%") for placeholder in placeholders):
            return words.replace("%", "%%")
        return words
