"""Writes new values as the file around them would."""

import re
from functools import lru_cache

from promptlint.languages.style import Code, ValueStyle
from promptlint.model import Json

_NAME = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)
_IMPORTED = re.compile(r"""(?:\bfrom |\brequire\()(["'])""")


class ScriptStyle(ValueStyle, frozen=True, kw_only=True):
    last_comma = ","

    quote: str = '"'
    quotes_keys: bool = False
    pads_braces: bool = True

    def render_entry(self, key: str, value: Json, margin: str) -> str:
        if key == "__proto__":
            # Written plainly, it would set the object's prototype.
            return f"[{self.render_scalar(key)}]: {self.render_value(value, margin)}"
        if self.quotes_keys or not _NAME.fullmatch(key):
            return super().render_entry(key, value, margin)
        return f"{key}: {self.render_value(value, margin)}"

    def render_value(self, value: Json, margin: str = "") -> str:
        written = super().render_value(value, margin)
        is_padded = self.pads_braces and isinstance(value, dict) and value and not written.startswith("{\n")
        return f"{{ {written[1:-1]} }}" if is_padded else written

    def stays_on_one_line(self, value: Json) -> bool:
        """So does `{ a: { b: 1 } }`."""
        inner = list(value.values()) if isinstance(value, dict) else []
        is_chain = len(inner) == 1 and isinstance(inner[0], dict) and self.stays_on_one_line(inner[0])
        return is_chain or super().stays_on_one_line(value)

    def render_scalar(self, value: Json) -> str:
        if isinstance(value, Code):
            return value
        written = super().render_scalar(value)
        if isinstance(value, str) and self.quote == "'" and "'" not in value:
            return "'" + re.sub(r'\\(")|(\\.)', r"\1\2", written[1:-1]) + "'"
        return written


@lru_cache(maxsize=1)
def quote_of(text: str) -> str:
    """That of its imports, which no prose bears on, or else the more frequent."""
    imported = _IMPORTED.search(text)
    return imported[1] if imported else "'" if text.count("'") > text.count('"') else '"'


@lru_cache(maxsize=1)
def pads_braces(text: str) -> bool:
    return len(re.findall(r"\{ \w+[:, ]", text)) >= len(re.findall(r"(?<!\$)\{\w+[:,]", text))
