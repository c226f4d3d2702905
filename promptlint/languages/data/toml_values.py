"""TOML with positions. `tomllib` gives none, so each string is swapped for its own offsets before it is parsed."""

import re
import tomllib
from typing import Any

from promptlint.errors import UnreadableError
from promptlint.project.source import MAX_DEPTH, TOO_DEEP, Source
from promptlint.project.toml import load_toml
from promptlint.values.types import Const, Entry, Item, Map, Range, Seq, TextOrigin, Unknown, Value, literal, ready

_STRING_OR_COMMENT = re.compile(
    r'''\#[^\n]*|"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}|"(?:[^"\\\n]++|\\.)*+"''' r"""|'''.*?'{3,5}|'[^'\n]*+'""", re.S
)
_KEY_END = re.compile(r"[ \t]*[=.]")
# In an array that spans lines, a row such as `["a"]` looks like a header but is followed by a comma or a bracket.
_HEADER_END = re.compile(r"""(?:[^\]\n,"']|"[^"\n]*"|'[^'\n]*')*+\]\]?[ \t]*(?:#[^\n]*)?(?:\n(?!\s*[\],])|\Z)""")
_HEADER_START = re.compile(r"[ \t]*\[\[?[^=,\n]*")


def parse(source: Source) -> list[Value]:
    text = source.text

    def marked(match: re.Match[str]) -> str:
        line_start = text.rfind("\n", 0, match.start()) + 1
        is_header = _HEADER_START.fullmatch(text, line_start, match.start()) and _HEADER_END.match(text, match.end())
        if match[0][0] == "#" or is_header or _KEY_END.match(text, match.end()):
            return match[0]
        return f'"\\u0000{match.start()} {match.end()}"'

    try:
        load_toml(text)
        table = load_toml(_STRING_OR_COMMENT.sub(marked, text))
    except ValueError as error:
        message, _, where = str(error).partition(" (at ")
        raise UnreadableError(f"invalid TOML: {message}", *map(int, re.findall(r"\d+", where)[:2])) from None
    return [_convert(table, "", source, 0)[0]]


def _convert(data: Any, name: str, source: Source, depth: int) -> tuple[Value, Range]:
    """A table or array lies from its first string to its last."""
    nowhere = Range(source, 0, 0)
    if isinstance(data, str) and data.startswith("\0"):
        location = Range(source, *map(int, data[1:].split()))
        return literal(
            tomllib.loads(f"x = {location.text}")["x"], location, TextOrigin(name, location, is_template=True)
        ), location
    if not isinstance(data, dict | list):
        return (Const(data) if isinstance(data, bool | int | float) else Unknown(nowhere)), nowhere
    if depth > MAX_DEPTH:
        raise UnreadableError(TOO_DEEP)
    keyed = data.items() if isinstance(data, dict) else [(name, item) for item in data]
    children = [(key, *_convert(item, key, source, depth + 1)) for key, item in keyed]
    offsets = [offset for _, _, location in children if location.offsets[1] for offset in location.offsets]
    location = Range(source, min(offsets, default=0), max(offsets, default=0))
    if isinstance(data, list):
        return Seq(tuple(Item(value, at) for _, value, at in children), location), location
    return Map({key: Entry(ready(value), at) for key, value, at in children}, location), location
