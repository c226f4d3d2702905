"""Finding, resolving and inlining a schema's `$ref`s."""

from collections.abc import Callable, Iterator

from promptlint.model import Json, pointer_steps
from promptlint.schema.walk import DEFINITIONS, Schema, map_children, subschemas, without

# References that lead to references are followed this far.
MAX_CHAIN = 64


def resolve(root: Schema, reference: Json) -> Json:
    """What a reference such as `#/$defs/Order` points at. None if that is nothing, or lies outside the schema."""
    if not isinstance(reference, str) or not reference.startswith("#"):
        return None
    if "%" in reference:
        # Rare, and slow to import.
        from urllib.parse import unquote

        reference = unquote(reference)
    node: Json = root
    for step in pointer_steps(reference):
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        node = node.get(step) if isinstance(node, dict) else None
    return node


def inline(
    schema: Schema,
    *,
    prepare: Callable[[Schema, int], Schema],
    stand_in: Callable[[Schema], Schema],
    expansions: int = 1,
    max_characters: int | None = None,
) -> Schema:
    """The schema with each reference replaced by its target. Keywords beside a reference win over the target's.

    `prepare` gets each node and its depth, before the node's children are visited. `stand_in` gives what replaces a
    reference that has been expanded `expansions` times inside itself, or that comes after `max_characters` were added.
    """
    added = 0

    def expand(node: Schema, followed: tuple[str, ...], depth: int) -> Schema:
        nonlocal added
        target = resolve(schema, node.get("$ref"))
        if not isinstance(target, dict):
            return map_children(prepare(node, depth), lambda child, site: expand(child, followed, depth + 1))
        is_full = max_characters is not None and added >= max_characters
        if is_full or followed.count(node["$ref"]) >= expansions or len(followed) >= MAX_CHAIN:
            return stand_in(node)
        if max_characters is not None:
            added += len(repr(target))
        return expand(target | without(node, "$ref"), (*followed, node["$ref"]), depth)

    return expand(without(schema, *DEFINITIONS), (), 0)


def definitions(schema: Schema) -> dict[str, Json]:
    """Each definition, by the reference to it."""
    groups = [group for group in DEFINITIONS if isinstance(schema.get(group), dict)]
    return {f"#/{group}/{name}": child for group in groups for name, child in schema[group].items()}


def reachable(node: Json, targets: dict[str, Json]) -> set[str]:
    """The references among `targets` that the node uses, directly or through one another."""
    used: set[str] = set()
    pending = list(references(node))
    while pending:
        if (reference := pending.pop()) in targets and reference not in used:
            used.add(reference)
            pending += references(targets[reference])
    return used


def references(value: Json) -> Iterator[str]:
    """Every reference in the value, including those under unknown keywords and in a discriminator's mapping."""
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
    return definitions(schema).keys() >= set(references(schema))
