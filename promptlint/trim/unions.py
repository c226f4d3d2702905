"""Trims that say an `anyOf`, `oneOf` or `allOf` in fewer tokens."""

from promptlint.model import Json
from promptlint.trim.definition import (
    UNIONS,
    Schema,
    Site,
    ToolDefinition,
    TrimOptions,
    is_movable,
    spliced,
    with_nodes,
    without,
)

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


def needless_unions(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    """Nested unions, impossible branches, a union of one, and a union of constants."""

    def change(node: Schema, site: Site) -> Schema:
        if branches := _branches(node, "anyOf"):
            flat = [inner for each in branches for inner in (len(each) == 1 and _branches(each, "anyOf")) or [each]]
            node = node | {"anyOf": [each for each in flat if each != {"not": {}}] or flat}
        for keyword in UNIONS:
            branches = _branches(node, keyword)
            # Older drafts ignore what stands beside a reference.
            if len(branches) == 1 and ("$ref" not in branches[0] or len(node) == 1):
                node = _merged(node, keyword, branches[0])
            elif keyword != "allOf" and (enumeration := _enumeration(branches)):
                node = _merged(node, keyword, enumeration)
        return node

    return with_nodes(draft, change) if is_movable(draft.schema) else draft


def type_lists(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
    """`anyOf: [{type: string}, {type: null}]` is `type: [string, null]`, which not every provider takes."""

    def change(node: Schema, site: Site) -> Schema:
        branches = _branches(node, "anyOf")
        kinds: list[Json] = [branch.get("type") for branch in branches]
        if len(branches) < 2 or not all(isinstance(kind, str) and kind in _OWN_KEYWORDS for kind in kinds):
            return node
        if len(set(kinds)) < len(kinds) or ({"integer", "number"} <= set(kinds) and any(len(b) > 1 for b in branches)):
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

    is_welcome = audience.provider in ("anthropic", "openai") and not audience.strict
    return with_nodes(draft, change) if is_welcome and is_movable(draft.schema) else draft


def null_branches(draft: ToolDefinition, audience: TrimOptions) -> ToolDefinition:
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

    return with_nodes(draft, change) if not audience.strict and is_movable(draft.schema) else draft


def merged_into(node: Schema, keyword: str, entries: Schema) -> Schema | None:
    """The node with these entries in place of the keyword, unless they would clash with what stands beside it."""
    siblings = node.keys() - {keyword}
    return None if siblings - _ANNOTATIONS or siblings & entries.keys() else spliced(node, keyword, entries)


def _merged(node: Schema, keyword: str, entries: Schema) -> Schema:
    return merged_into(node, keyword, entries) or node


def _branches(node: Schema, keyword: str) -> list[Schema]:
    branches = node.get(keyword)
    return branches if isinstance(branches, list) and all(isinstance(each, dict) for each in branches) else []


def _enumeration(branches: list[Schema]) -> Schema | None:
    if not branches or not all(
        isinstance(each.get("const"), str) and without(each, "const") in ({}, {"type": "string"}) for each in branches
    ):
        return None
    values = [branch["const"] for branch in branches]
    return {"type": "string", "enum": values} if len(set(values)) == len(values) else None
