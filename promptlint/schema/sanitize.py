"""Makes whatever a user wrote as a schema safe to render."""

import json
from math import isfinite

from promptlint.model import Json
from promptlint.schema.references import inline
from promptlint.schema.walk import UNIONS, Schema

MAX_DEPTH = 64
# References are no longer followed once they have added this many characters, as no context would hold more.
MAX_INLINED = 1_000_000

_KEYWORD_TYPES = {"title": str, "description": str, "format": str, "enum": list}
_ANY_VALUE = ("const", "default", "nullable", "minimum", "maximum")


def plain(value: Json, depth: int = 2 * MAX_DEPTH) -> Json:
    """The value as real JSON of bounded depth. YAML allows dates, and keys that are not strings."""
    if isinstance(value, dict):
        return {str(key): plain(item, depth - 1) for key, item in value.items()} if depth else {}
    if isinstance(value, list | tuple):
        return [plain(item, depth - 1) for item in value] if depth else []
    is_number = isinstance(value, int) or (isinstance(value, float) and isfinite(value))
    return value if value is None or is_number else str(value)


def literal(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def inlined(schema: Schema, expansions: int = 1) -> Schema:
    """Only the keywords that get rendered, each of its proper type, with references replaced by their targets.

    `type` is always a list of lower-case names. A recursive reference is expanded `expansions` times.
    """
    return inline(
        plain(schema),
        prepare=_rendered_keywords,
        stand_in=lambda node: {"type": ["object"]},
        expansions=expansions,
        max_characters=MAX_INLINED,
    )


def _rendered_keywords(node: Schema, depth: int) -> Schema:
    if depth >= MAX_DEPTH:
        return {}
    clean = {key: node[key] for key, kind in _KEYWORD_TYPES.items() if isinstance(node.get(key), kind)}
    clean |= {key: node[key] for key in _ANY_VALUE if key in node}
    if kinds := _strings(node.get("type")):
        clean["type"] = list(dict.fromkeys(kind.lower() for kind in kinds))
    if required := _strings(node.get("required")):
        clean["required"] = required
    if isinstance(properties := node.get("properties"), dict) and properties:
        clean["properties"] = {name: _as_schema(child) for name, child in properties.items()}
    if "items" in node:
        clean["items"] = _as_schema(node["items"])
    if union := next((node[key] for key in UNIONS if isinstance(node.get(key), list) and node[key]), None):
        clean["anyOf"] = [_as_schema(branch) for branch in union]
    return clean


def _as_schema(value: Json) -> Schema:
    return value if isinstance(value, dict) else {}


def _strings(value: Json) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
