"""Trims that drop single keywords from a schema."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from promptlint.model import Json
from promptlint.trim.definition import Schema, Site, ToolDefinition, TrimOptions, same, subschemas, with_nodes, without

_NO_EFFECT: Schema = {
    "minItems": 0,
    "minLength": 0,
    "minProperties": 0,
    "uniqueItems": False,
    "deprecated": False,
    "readOnly": False,
    "writeOnly": False,
    "description": "",
    "title": "",
    "examples": [],
    "propertyNames": {"type": "string"},
}
# What the drafts of JSON Schema disagree on.
_DIALECT_KEYWORDS = frozenset(
    {"additionalItems", "dependencies", "prefixItems", "dependentRequired", "dependentSchemas", "minContains"}
    | {"maxContains", "unevaluatedItems", "unevaluatedProperties", "$id", "$anchor", "$recursiveRef", "$dynamicRef"}
)
_BESIDE_REFERENCE = frozenset({"$ref", "description", "title", "default", "examples"})
_LARGEST_SAFE_INTEGER = 2**53 - 1


def generated_titles(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    """Only a title that repeats the name: one that a person wrote may say more."""
    tool = _letters(draft.name)
    root_titles = {tool + suffix for suffix in ("", "arguments", "args", "input", "params", "parameters", "schema")}

    def change(node: Schema, site: Site) -> Schema:
        if not isinstance(title := node.get("title"), str):
            return node
        if site.keyword:
            is_generated = bool(site.name) and _letters(title) == _letters(site.name)
        else:
            is_generated = _letters(title) in root_titles or bool(re.fullmatch(r"\w+(Arguments|_args)", title))
        return without(node, "title") if is_generated else node

    return with_nodes(draft, change)


def dialect(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    """Without `$schema`, a schema is read as draft 2020-12, which must then mean the same."""
    uri = str(draft.schema.get("$schema"))
    is_neutral = re.search(r"json-schema\.org/(draft-07|draft/2019-09)/", uri) and not any(
        _DIALECT_KEYWORDS & node.keys()
        or isinstance(node.get("items"), list)
        or ("$ref" in node and node.keys() - _BESIDE_REFERENCE)
        for node in subschemas(draft.schema)
    )
    if is_neutral or "json-schema.org/draft/2020-12/" in uri:
        return replace(draft, schema=without(draft.schema, "$schema"))
    return draft


def no_effect(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    idle = list(_NO_EFFECT.items())
    if not audience.strict:
        idle.append(("required", []))
        # Other providers close an object that does not say that it is open.
        if audience.provider == "anthropic" and not any("unevaluatedProperties" in n for n in subschemas(draft.schema)):
            idle += [("additionalProperties", True), ("additionalProperties", {})]
    return with_nodes(draft, lambda node, site: _without_values(node, idle))


def empty_defaults(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    idle: list[tuple[str, Json]] = [("default", None), ("default", ""), ("default", []), ("default", {})]
    return with_nodes(draft, lambda node, site: _without_values(node, idle) if site.optional else node)


def closed_objects(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    """Models seldom invent parameters. In a union, though, closed objects are what tells the branches apart."""
    if audience.strict or any("oneOf" in node or "not" in node for node in subschemas(draft.schema)):
        return draft
    return with_nodes(draft, lambda node, site: _without_values(node, [("additionalProperties", False)]))


def integer_range(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    """zod bounds every integer by what JavaScript can hold."""
    idle = [("maximum", _LARGEST_SAFE_INTEGER), ("minimum", -_LARGEST_SAFE_INTEGER)]
    return with_nodes(draft, lambda node, site: _without_values(node, idle))


def _without_values(node: Schema, idle: Iterable[tuple[str, Json]]) -> Schema:
    return without(node, *[keyword for keyword, value in idle if keyword in node and same(node[keyword], value)])


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()
