"""Trims that drop single keywords from a schema."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from promptlint.model import Json
from promptlint.schema.walk import (
    ROOT,
    Schema,
    Site,
    same,
    subschemas,
    without,
)
from promptlint.trim.definition import ToolDefinition, TrimOptions, with_nodes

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


def generated_titles(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Only a title that repeats the name: one that a person wrote may say more."""
    tool_name = _letters(tool.name)
    root_titles = {
        tool_name + suffix for suffix in ("", "arguments", "args", "input", "params", "parameters", "schema")
    }

    def change(node: Schema, site: Site) -> Schema:
        if not isinstance(title := node.get("title"), str):
            return node
        if site.keyword:
            is_generated = bool(site.name) and _letters(title) == _letters(site.name)
        else:
            is_generated = _letters(title) in root_titles or bool(re.fullmatch(r"\w+(Arguments|_args)", title))
        return without(node, "title") if is_generated else node

    return with_nodes(tool, change)


def dialect(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Without `$schema`, a schema is read as draft 2020-12, which must then mean the same."""
    uri = str(tool.schema.get("$schema"))
    is_neutral = re.search(r"json-schema\.org/(draft-07|draft/2019-09)/", uri) and not any(
        _DIALECT_KEYWORDS & node.keys()
        or isinstance(node.get("items"), list)
        or ("$ref" in node and node.keys() - _BESIDE_REFERENCE)
        for node in subschemas(tool.schema)
    )
    if is_neutral or "json-schema.org/draft/2020-12/" in uri:
        return replace(tool, schema=without(tool.schema, "$schema"))
    return tool


def no_effect(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    needless = list(_NO_EFFECT.items())
    if not options.strict:
        needless.append(("required", []))
        if options.schemas.open_by_default and not any(
            "unevaluatedProperties" in node for node in subschemas(tool.schema)
        ):
            needless += [("additionalProperties", True), ("additionalProperties", {})]

    def change(node: Schema, site: Site) -> Schema:
        # Without `additionalProperties`, a tool that takes any arguments would seem to take none.
        takes_anything = site == ROOT and node.get("additionalProperties") in (True, {}) and not node.get("properties")
        return node if takes_anything else _without_values(node, needless)

    return with_nodes(tool, change)


def empty_defaults(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    needless: list[tuple[str, Json]] = [("default", None), ("default", ""), ("default", []), ("default", {})]
    return with_nodes(tool, lambda node, site: _without_values(node, needless) if site.optional else node)


def closed_objects(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Models seldom invent parameters. In a union, though, closed objects are what tells the branches apart."""
    if options.strict or any("oneOf" in node or "not" in node for node in subschemas(tool.schema)):
        return tool
    return with_nodes(tool, lambda node, site: _without_values(node, [("additionalProperties", False)]))


def integer_range(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """zod bounds every integer by what JavaScript can hold."""
    needless = [("maximum", _LARGEST_SAFE_INTEGER), ("minimum", -_LARGEST_SAFE_INTEGER)]
    return with_nodes(tool, lambda node, site: _without_values(node, needless))


def _without_values(node: Schema, needless: Iterable[tuple[str, Json]]) -> Schema:
    return without(node, *[keyword for keyword, value in needless if keyword in node and same(node[keyword], value)])


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()
