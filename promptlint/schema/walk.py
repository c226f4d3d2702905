"""The one walker of JSON Schema, and small operations on its nodes.

It knows which keywords hold subschemas, so a property named `title`, or a default value, is never taken for one.
"""

from collections.abc import Callable, Iterator

from msgspec import Struct

from promptlint.model import Json

Schema = dict[str, Json]

DEFINITIONS = ("$defs", "definitions")
UNIONS = ("anyOf", "oneOf", "allOf")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", *DEFINITIONS)
_IN_PLACE = (
    *("items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames"),
    *("unevaluatedItems", "unevaluatedProperties", "not", "if", "then", "else", *UNIONS),
)
_HOLDERS = frozenset({*_BY_NAME, *_IN_PLACE})
_CONDITIONS = frozenset({*UNIONS, "if", "$ref", "dependentRequired", "dependencies"})


class Site(Struct, frozen=True):
    """Where a subschema stands."""

    keyword: str = ""
    """The keyword that holds it. Empty for the root."""
    name: str = ""
    """Its name, if it is a property or a definition."""
    optional: bool = False
    """It is a property that may be left out."""
    required: bool = False
    """It is a property that its object requires."""


ROOT = Site()


NodeChange = Callable[[Schema, Site], Schema]


def map_children(node: Schema, change: NodeChange) -> Schema:
    """A copy of the node in which each schema directly inside it is changed."""

    result = dict(node)
    if _HOLDERS.isdisjoint(node):
        return result

    def changed(child: Json, site: Site) -> Json:
        return change(child, site) if isinstance(child, dict) else child

    for keyword, value in node.items():
        if keyword in _BY_NAME and isinstance(value, dict):
            result[keyword] = {site.name: changed(value[site.name], site) for site in _named_sites(keyword, node)}
        elif keyword in _IN_PLACE and isinstance(value, list):
            result[keyword] = [changed(child, Site(keyword)) for child in value]
        elif keyword in _IN_PLACE:
            result[keyword] = changed(value, Site(keyword))
    return result


def transform(schema: Json, change: NodeChange) -> Json:
    """Changes the schema and every schema inside it, innermost first."""

    def visit(node: Schema, site: Site) -> Schema:
        return change(map_children(node, visit), site)

    return visit(schema, ROOT) if isinstance(schema, dict) else schema


def subschemas(node: Json) -> Iterator[Schema]:
    """The node and all the schemas inside it."""
    if isinstance(node, dict):
        yield node
        for keyword, value in node.items():
            if keyword in _BY_NAME and isinstance(value, dict):
                for child in value.values():
                    yield from subschemas(child)
            elif keyword in _IN_PLACE:
                for child in value if isinstance(value, list) else [value]:
                    yield from subschemas(child)


def without(node: Schema, *keywords: str) -> Schema:
    return {keyword: value for keyword, value in node.items() if keyword not in keywords}


def spliced(node: Schema, keyword: str, entries: Schema) -> Schema:
    """The node with these entries in place of the keyword, at the same position."""
    result: Schema = {}
    for key, value in node.items():
        result |= entries if key == keyword else {key: value}
    return result


def same(first: Json, second: Json) -> bool:
    """Equality as JSON has it: unlike in Python, `0` is not `False`."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(value, second[key]) for key, value in first.items())
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def _named_sites(keyword: str, parent: Schema) -> list[Site]:
    listed = parent.get("required", [])
    if keyword != "properties" or not isinstance(listed, list):
        return [Site(keyword, name) for name in parent[keyword]]
    required = {name for name in listed if isinstance(name, str)}
    # Another branch or a condition may require it.
    is_plain = _CONDITIONS.isdisjoint(parent)
    return [Site(keyword, name, is_plain and name not in required, name in required) for name in parent[keyword]]
