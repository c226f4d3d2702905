"""Cuts a schema into its parameters, so that each can be weighed."""

from collections.abc import Iterator

from promptlint.model import Json
from promptlint.schema.sanitize import Schema, plain

# Every cut-down schema has this parameter, so that the syntax around the parameters cancels out.
BASE: Schema = {"properties": {"_": {"description": "_"}}, "required": ["_"]}


def split_parameters(schema: Schema, *, share_definitions: bool) -> Iterator[tuple[str, Schema]]:
    """For each parameter, `BASE` with it and the definitions that it refers to.

    With `share_definitions`, a definition is sent once, and goes to the first parameter that uses it.
    """
    schema = plain(schema)
    properties, required = schema.get("properties"), schema.get("required")
    required_names = set(map(str, required)) if isinstance(required, list) else set()
    taken: set[tuple[str, str]] = set()
    for name, child in properties.items() if isinstance(properties, dict) else ():
        part = {
            "properties": BASE["properties"] | {name: child},
            "required": ["_", name] if name in required_names else ["_"],
        }
        if not share_definitions:
            taken = set()
        pending = [child]
        while pending:
            for group, key in _references(pending.pop()):
                if (group, key) not in taken and isinstance(schema.get(group), dict) and key in schema[group]:
                    taken.add((group, key))
                    part.setdefault(group, {})[key] = schema[group][key]
                    pending.append(schema[group][key])
        yield name, part


def _references(node: Json) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        steps = str(node.get("$ref", "")).split("/")
        if len(steps) > 2 and steps[1] in ("$defs", "definitions", "properties"):
            yield steps[1], steps[2]
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _references(child)
