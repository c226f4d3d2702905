"""Writes new values in brackets, in the style of the source around them."""

import json
from collections.abc import Mapping
from typing import ClassVar

from msgspec import Struct

from promptlint.model import Json


class Code(str):
    """Among values that are to be written out, source that stands as it is."""


class ValueStyle(Struct, frozen=True, kw_only=True):
    """It writes JSON's notation. A language's subclass overrides what it spells differently."""

    last_comma: ClassVar[str] = ""
    """What follows the last entry when each has its own line."""

    is_expanded: bool = False
    """Each entry has its own line."""
    step: str = "    "
    """One level of indentation."""
    is_tight: bool = False
    """No space follows a comma or a colon."""

    def render_entries(self, entries: Mapping[str, Json], margin: str) -> str:
        """Text to stand where one entry does, so it has neither the first margin nor the last comma."""
        return self.separator(margin).join(self.render_entry(key, value, margin) for key, value in entries.items())

    def render_entry(self, key: str, value: Json, margin: str) -> str:
        colon = ":" if self.is_tight else ": "
        return self.render_scalar(key) + colon + self.render_value(value, margin)

    def render_value(self, value: Json, margin: str = "") -> str:
        if not isinstance(value, dict | list):
            return self.render_scalar(value)
        inner = margin + self.step
        if isinstance(value, dict):
            opener, closer, parts = "{", "}", [self.render_entry(key, child, inner) for key, child in value.items()]
        else:
            opener, closer, parts = "[", "]", [self.render_value(child, inner) for child in value]
        if not self.is_expanded or not parts or self.stays_on_one_line(value):
            return opener + self._comma.join(parts) + closer
        return f"{opener}\n{inner}{self.separator(inner).join(parts)}{self.last_comma}\n{margin}{closer}"

    def render_scalar(self, value: Json) -> str:
        return json.dumps(value, ensure_ascii=False)

    def separator(self, margin: str) -> str:
        return f",\n{margin}" if self.is_expanded else self._comma

    def stays_on_one_line(self, value: Json) -> bool:
        """Even in an expanded style: `["a", "b"]` and `{"type": "string"}` do."""
        return is_flat(value) and (isinstance(value, list) or len(value) == 1)

    @property
    def _comma(self) -> str:
        return "," if self.is_tight else ", "


def is_flat(container: Json) -> bool:
    children = container.values() if isinstance(container, dict) else container
    return not any(isinstance(child, dict | list) for child in children)
