"""Tries two schemas on values at the edges of both, with an independent validator."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from promptlint.model import Json
from promptlint.schema.references import resolve
from promptlint.schema.walk import UNIONS, Schema, same, transform, without

MAX_DEPTH = 6
VALUES_PER_SCHEMA = 150

_ANY_SCHEMA: list[Json] = [None, True, False, 0, 1, -1, 0.5, "", "a", [], ["a"], [0], {}, {"unforeseen": 1}]
_OF_TYPE: dict[str, list[Json]] = {"string": ["a"], "integer": [1], "number": [1], "boolean": [True]}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_LONGEST = 1000


def accept_the_same(old: Schema, new: Schema) -> bool:
    if same(*(transform(schema, lambda node, site: without(node, "description", "title")) for schema in (old, new))):
        return True
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    try:
        # An empty registry resolves references within the schema, and fetches none.
        first, second = (
            validator_for(schema, Draft202012Validator)(schema, registry=Registry()) for schema in (old, new)
        )
        return _agree(old, new, first, second, set())
    except Exception:
        # jsonschema raises all sorts on a malformed schema, of which nothing can then be proved.
        return False


def _agree(old: Json, new: Json, first: Any, second: Any, seen: set[tuple[int, int]]) -> bool:
    """Each pair of matching subschemas is tried alone, so that one unmet constraint does not hide the others."""
    if (id(old), id(new)) in seen or (same(old, new) and "$ref" not in repr(old)):
        return True
    seen.add((id(old), id(new)))
    values = [
        value
        for node, root in ((old, first.schema), (new, second.schema))
        for value in islice(_values(node, root, 0), VALUES_PER_SCHEMA)
    ]
    before, after = first.evolve(schema=old), second.evolve(schema=new)
    distinct = {json.dumps(value): value for value in values}.values()
    if any(before.is_valid(value) != after.is_valid(value) for value in distinct):
        return False
    inner_old, inner_new = (
        _matched_children(_resolved(old, first.schema)),
        _matched_children(_resolved(new, second.schema)),
    )
    return all(
        _agree(child, inner_new[key], first, second, seen) for key, child in inner_old.items() if key in inner_new
    )


def _matched_children(node: Schema) -> dict[str, Json]:
    items = {"[]": node["items"]} if isinstance(node.get("items"), dict) else {}
    return {f".{name}": child for name, child in node.get("properties", {}).items()} | items


def _resolved(node: Json, root: Schema) -> Schema:
    if isinstance(node, dict) and str(node.get("$ref")).startswith("#"):
        node = resolve(root, node["$ref"])
    return node if isinstance(node, dict) else {}


def _values(written: Json, root: Schema, depth: int) -> Iterator[Json]:
    """Values to try on a schema, with those likeliest to be valid first."""
    node = _resolved(written, root) if depth < MAX_DEPTH else {}
    yield from node.get("enum", [])[:20]
    yield from [node["const"]] if "const" in node else []
    branches = [branch for keyword in UNIONS for branch in node.get(keyword, [])]
    for branch in branches:
        yield from islice(_values(branch, root, depth + 1), VALUES_PER_SCHEMA // len(branches) + 1)
    bounds = [node[key] for key in _BOUNDS if isinstance(node.get(key), int | float)]
    yield from (bound + step for step in (0, 1, -1) for bound in bounds)
    yield from ("a" * size for size in _sizes(node, "minLength", "maxLength"))
    if "items" in node:
        items = list(islice(_values(node["items"], root, depth + 1), 20))
        yield from (items[:1] * size for size in _sizes(node, "minItems", "maxItems"))
        yield from ([item] for item in items)
    if "properties" in node or "required" in node:
        properties = node.get("properties", {})
        least = {name: next(_values(properties.get(name), root, depth + 1)) for name in node.get("required", [])}
        yield from (least, least | {"unforeseen": 1})
        yield from (without(least, name) for name in least)
        for name, child in properties.items():
            yield from (least | {name: value} for value in [*islice(_values(child, root, depth + 1), 3), None])
    yield from _OF_TYPE.get(str(node.get("type")), [])
    yield from _ANY_SCHEMA


def _sizes(node: Schema, *keywords: str) -> list[int]:
    limits = [int(node[keyword]) for keyword in keywords if keyword in node]
    return [limit + step for step in (0, 1, -1) for limit in limits if 0 <= limit + step <= _LONGEST]
