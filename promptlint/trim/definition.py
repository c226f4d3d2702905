"""A tool as the trims see it, and who will read it."""

from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Json

Schema = dict[str, Json]

DEFINITIONS = ("$defs", "definitions")
UNIONS = ("anyOf", "oneOf", "allOf")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", *DEFINITIONS)
_IN_PLACE = (
    *("items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames"),
    *("unevaluatedItems", "unevaluatedProperties", "not", "if", "then", "else", *UNIONS),
)


class TrimOptions(Struct, frozen=True, kw_only=True):
    """What decides which trims are harmless."""

    provider: str | None = None
    """None if the tool may go to any provider."""
    strict: bool = False
    """The provider may enforce the schema, and then needs `required`, null branches and closed objects."""
    partial: bool = False
    """Some of the schema is unknown."""
    needs_descriptions: bool = False
    """A framework reads each parameter's description, and may insist on one."""
    is_docstring: bool = False
    """The description is one."""
    documents_parameters: bool = False
    """The parameters' descriptions are taken from a docstring's `Args` section."""


class ToolDefinition(Struct, frozen=True):
    """Run-time values stand in its texts as `HOLE`."""

    name: str
    description: str
    schema: Schema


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


def rebuilt(node: Json, change: Callable[[Schema, Site], Schema], site: Site = ROOT) -> Json:
    """Changes each subschema, innermost first. A property named `title`, or a default value, is never taken for one."""
    if not isinstance(node, dict):
        return node
    result = dict(node)
    for keyword, value in node.items():
        if keyword in _BY_NAME and isinstance(value, dict):
            result[keyword] = {
                name: rebuilt(child, change, _named_site(keyword, name, node)) for name, child in value.items()
            }
        elif keyword in _IN_PLACE:
            inner = Site(keyword)
            is_list = isinstance(value, list)
            result[keyword] = (
                [rebuilt(each, change, inner) for each in value] if is_list else rebuilt(value, change, inner)
            )
    return change(result, site)


def with_nodes(draft: ToolDefinition, change: Callable[[Schema, Site], Schema]) -> ToolDefinition:
    return replace(draft, schema=rebuilt(draft.schema, change))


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


def references(value: Json) -> Iterator[str]:
    """Wherever they stand, since a keyword that we do not know may hold one. A discriminator's count too."""
    if isinstance(value, dict):
        if isinstance(value.get("$ref"), str):
            yield value["$ref"]
        value = [child for key, child in value.items() if key != "$ref" or not isinstance(child, str)]
    if isinstance(value, list):
        for child in value:
            yield from references(child)
    elif isinstance(value, str) and value.startswith(("#/$defs/", "#/definitions/")):
        yield value


def is_movable(schema: Schema) -> bool:
    """Whether subschemas can move without breaking a reference, such as zod's `#/properties/data/items`."""
    anchors = ("$id", "id", "$anchor", "$dynamicRef", "$dynamicAnchor", "$recursiveRef")
    if any(keyword in node for node in subschemas(schema) for keyword in anchors):
        return False
    known = {
        f"#/{group}/{name}" for group in DEFINITIONS if isinstance(schema.get(group), dict) for name in schema[group]
    }
    return all(reference in known for reference in references(schema))


def without(node: Schema, *keywords: str) -> Schema:
    return {keyword: value for keyword, value in node.items() if keyword not in keywords}


def spliced(node: Schema, keyword: str, entries: Schema) -> Schema:
    """The node with these entries where the keyword stood."""
    result: Schema = {}
    for key, value in node.items():
        result |= entries if key == keyword else {key: value}
    return result


def same(first: Json, second: Json) -> bool:
    """Python takes `0` and `False` for equal; JSON does not."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(value, second[key]) for key, value in first.items())
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def _named_site(keyword: str, name: str, parent: Schema) -> Site:
    required = parent.get("required", [])
    # Another branch or a condition may require it.
    is_conditional = any(keyword in parent for keyword in (*UNIONS, "if", "$ref", "dependentRequired", "dependencies"))
    if keyword != "properties" or not isinstance(required, list):
        return Site(keyword, name)
    return Site(keyword, name, optional=name not in required and not is_conditional, required=name in required)
