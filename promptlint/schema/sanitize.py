"""Makes whatever a user wrote as a schema safe to render."""

import json
from math import isfinite
from urllib.parse import unquote

from promptlint.model import Json

Schema = dict[str, Json]

MAX_DEPTH = 64
# References are no longer followed once they have added this many characters, as no context would hold more.
MAX_INLINED = 1_000_000

UNIONS = ("anyOf", "oneOf", "allOf")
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
    root = plain(schema)
    return _Inliner(root, expansions).visit(root, (), MAX_DEPTH)


class _Inliner:
    def __init__(self, root: Schema, expansions: int) -> None:
        self._root = root
        self._expansions = expansions
        self._budget = MAX_INLINED

    def visit(self, node: Json, followed: tuple[str, ...], depth: int) -> Schema:
        if not isinstance(node, dict) or not depth:
            return {}
        if isinstance(reference := node.get("$ref"), str):
            if followed.count(reference) >= self._expansions or self._budget <= 0:
                return {"type": ["object"]}
            target = self._look_up(reference)
            self._budget -= len(repr(target))
            siblings = {key: value for key, value in node.items() if key != "$ref"}
            return self.visit(target | siblings, (*followed, reference), depth - 1)

        clean = {key: node[key] for key, kind in _KEYWORD_TYPES.items() if isinstance(node.get(key), kind)}
        clean |= {key: node[key] for key in _ANY_VALUE if key in node}
        if kinds := _strings(node.get("type")):
            clean["type"] = list(dict.fromkeys(kind.lower() for kind in kinds))
        if required := _strings(node.get("required")):
            clean["required"] = required
        if isinstance(properties := node.get("properties"), dict) and properties:
            clean["properties"] = {name: self.visit(each, followed, depth - 1) for name, each in properties.items()}
        if "items" in node:
            clean["items"] = self.visit(node["items"], followed, depth - 1)
        for key in UNIONS:
            if isinstance(node.get(key), list) and node[key]:
                clean.setdefault("anyOf", [self.visit(each, followed, depth - 1) for each in node[key]])
                break
        return clean

    def _look_up(self, reference: str) -> Schema:
        if not reference.startswith("#"):
            return {}
        node: Json = self._root
        for step in reference.split("/")[1:]:
            if isinstance(node, list):
                node = {str(index): item for index, item in enumerate(node)}
            node = node.get(unquote(step).replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else {}


def _strings(value: Json) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
