"""Writes new values in the style of the source around them."""

import json
import re

from msgspec import Struct

from promptlint.fix.literals import is_plain_yaml
from promptlint.fix.splice import NotEditableError
from promptlint.model import Json


class Style(Struct, frozen=True, kw_only=True):
    syntax: str
    layout: str = "inline"
    """`inline`; `expanded`, with an entry to a line; or YAML's `block`."""
    step: str = "    "
    """One level of indentation."""
    quote: str = '"'
    keywords: bool = False
    """The entries are a Python call's arguments."""
    tight: bool = False
    """No space follows a comma or a colon."""
    expands_lists: bool = False
    """Even a list of words has an item to a line."""


def render_entries(entries: dict[str, Json], style: Style, margin: str) -> str:
    """To stand where one entry does: without the first margin and the last comma."""
    if style.keywords and not all(key.isidentifier() for key in entries):
        raise NotEditableError
    lines = [_entry(key, value, style, margin, style.keywords) for key, value in entries.items()]
    return separator(style, margin).join(lines)


def separator(style: Style, margin: str) -> str:
    return {"block": f"\n{margin}", "expanded": f",\n{margin}"}.get(style.layout, "," if style.tight else ", ")


def render_value(value: Json, style: Style, margin: str = "") -> str:
    """In brackets, whatever the layout."""
    if not isinstance(value, dict | list):
        return _scalar(value, style)
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    inner = margin + style.step
    flow = style if style.layout != "block" else Style(syntax=style.syntax)
    if isinstance(value, dict):
        parts = [_entry(key, child, flow, inner) for key, child in value.items()]
    else:
        parts = [render_value(child, flow, inner) for child in value]
    is_flat = _is_flat(value) and (
        len(value) == 1 and style.syntax != "json" if opener == "{" else not style.expands_lists
    )
    if flow.layout == "inline" or not parts or is_flat:
        return opener + ("," if style.tight else ", ").join(parts) + closer
    last_comma = "," * (style.syntax == "python")
    return f"{opener}\n{inner}{separator(flow, inner).join(parts)}{last_comma}\n{margin}{closer}"


def _entry(key: str, value: Json, style: Style, margin: str, is_keyword: bool = False) -> str:
    if is_keyword:
        return f"{key}={render_value(value, style, margin)}"
    start = _scalar(key, style) + ":"
    if style.layout == "block" and _needs_block(value):
        return f"{start}\n{margin}{style.step}{_block(value, style, margin + style.step)}"
    return start + " " * (not style.tight) + render_value(value, style, margin)


def _block(value: Json, style: Style, margin: str) -> str:
    if not _needs_block(value):
        return render_value(value, style)
    if isinstance(value, dict):
        return render_entries(value, style, margin)
    return f"\n{margin}".join("- " + _block(item, style, margin + "  ") for item in value)


def _needs_block(value: Json) -> bool:
    return bool(value) and (isinstance(value, dict) or (isinstance(value, list) and not _is_flat(value)))


def _is_flat(value: Json) -> bool:
    return not any(isinstance(child, dict | list) for child in (value.values() if isinstance(value, dict) else value))


def _scalar(value: Json, style: Style) -> str:
    if style.syntax == "python" and not (isinstance(value, str) and style.quote == '"'):
        return repr(value)
    if style.syntax == "yaml" and isinstance(value, str) and is_plain_yaml(value):
        return value
    written = json.dumps(value, ensure_ascii=False)
    # YAML 1.1 takes `1e-05` for a string.
    return re.sub(r"^(-?\d+)e", r"\1.0e", written) if style.syntax == "yaml" else written
