"""Trims that say an `anyOf`, `oneOf` or `allOf` in fewer tokens."""

from promptlint.model import Json
from promptlint.schema.references import is_movable
from promptlint.schema.walk import (
    UNIONS,
    Schema,
    Site,
    spliced,
    without,
)
from promptlint.trim.definition import ToolDefinition, TrimOptions, with_nodes

_NULL = {"type": "null"}
_ANNOTATIONS = frozenset({"description", "title", "default", "examples", "deprecated"})
_NUMERIC = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
# The keywords that bear on values of one type only, and so can stand beside those for another.
_OWN_KEYWORDS = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "integer": _NUMERIC,
    "number": _NUMERIC,
    "array": ("items", "minItems", "maxItems", "uniqueItems"),
    "object": ("properties", "required", "additionalProperties", "propertyNames", "minProperties", "maxProperties"),
    "boolean": (),
    "null": (),
}


def needless_unions(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Nested unions, impossible branches, a union of one, and a union of constants."""

    def change(node: Schema, site: Site) -> Schema:
        if branches := _branches(node, "anyOf"):
            flat = [
                inner for branch in branches for inner in (len(branch) == 1 and _branches(branch, "anyOf")) or [branch]
            ]
            node = node | {"anyOf": [branch for branch in flat if branch != {"not": {}}] or flat}
        for keyword in UNIONS:
            branches = _branches(node, keyword)
            # Older drafts ignore what stands beside a reference.
            if len(branches) == 1 and ("$ref" not in branches[0] or len(node) == 1):
                node = _merged(node, keyword, branches[0])
            elif keyword != "allOf" and (enumeration := _enumeration(branches)):
                node = _merged(node, keyword, enumeration)
        return node

    return with_nodes(tool, change) if is_movable(tool.schema) else tool


def type_lists(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """`anyOf: [{type: string}, {type: null}]` is `type: [string, null]`, which not every provider takes."""

    def change(node: Schema, site: Site) -> Schema:
        branches = _branches(node, "anyOf")
        kinds: list[Json] = [branch.get("type") for branch in branches]
        if len(branches) < 2 or not all(isinstance(kind, str) and kind in _OWN_KEYWORDS for kind in kinds):
            return node
        if len(set(kinds)) < len(kinds) or (
            {"integer", "number"} <= set(kinds) and any(len(branch) > 1 for branch in branches)
        ):
            return node
        merged: Schema = {"type": kinds}
        for branch in branches:
            rest = without(branch, "type")
            if branches == [branch, _NULL] and isinstance(rest.get("enum"), list) and None not in rest["enum"]:
                merged["enum"] = [*rest.pop("enum"), None]
            if rest.keys() - _OWN_KEYWORDS[branch["type"]]:
                return node
            merged |= rest
        return _merged(node, "anyOf", merged)

    is_accepted = options.schemas.takes_type_lists and not options.strict
    return with_nodes(tool, change) if is_accepted and is_movable(tool.schema) else tool


def null_branches(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """A parameter that may be left out seldom needs to be nullable too."""

    def change(node: Schema, site: Site) -> Schema:
        # Where the default is something else, or the text speaks of null, null means more than "left out".
        has_meaning = node.get("default") is not None or "null" in str(node.get("description")).lower()
        if not site.optional or has_meaning:
            return node
        branches, kinds = _branches(node, "anyOf"), node.get("type")
        if _NULL in branches and (others := [branch for branch in branches if branch != _NULL]):
            node = without(node, "default") | {"anyOf": others}
            return _merged(node, "anyOf", others[0]) if len(others) == 1 else node
        if isinstance(kinds, list) and "null" in kinds and (kinds := [kind for kind in kinds if kind != "null"]):
            node = without(node, "default") | {"type": kinds[0] if len(kinds) == 1 else kinds}
            if isinstance(node.get("enum"), list):
                node["enum"] = [value for value in node["enum"] if value is not None] or node["enum"]
        return node

    return with_nodes(tool, change) if not options.strict and is_movable(tool.schema) else tool


def merged_into(node: Schema, keyword: str, entries: Schema) -> Schema | None:
    """The node with these entries in place of the keyword, unless they would clash with what stands beside it."""
    siblings = node.keys() - {keyword}
    return None if siblings - _ANNOTATIONS or siblings & entries.keys() else spliced(node, keyword, entries)


def _merged(node: Schema, keyword: str, entries: Schema) -> Schema:
    return merged_into(node, keyword, entries) or node


def _branches(node: Schema, keyword: str) -> list[Schema]:
    branches = node.get(keyword)
    return branches if isinstance(branches, list) and all(isinstance(branch, dict) for branch in branches) else []


def _enumeration(branches: list[Schema]) -> Schema | None:
    if not branches or not all(
        isinstance(branch.get("const"), str) and without(branch, "const") in ({}, {"type": "string"})
        for branch in branches
    ):
        return None
    values = [branch["const"] for branch in branches]
    return {"type": "string", "enum": values} if len(set(values)) == len(values) else None
