"""Cuts a schema into its parameters, so that each can be weighed."""

from collections.abc import Iterator

from promptlint.model import Json, pointer_steps
from promptlint.schema.references import references
from promptlint.schema.sanitize import plain
from promptlint.schema.walk import DEFINITIONS, Schema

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
            for group, key in _referred_entries(pending.pop()):
                if (group, key) not in taken and isinstance(schema.get(group), dict) and key in schema[group]:
                    taken.add((group, key))
                    part.setdefault(group, {})[key] = schema[group][key]
                    pending.append(schema[group][key])
        yield name, part


def _referred_entries(node: Json) -> Iterator[tuple[str, str]]:
    """The root keyword and the name under it that each reference leads into, such as `("$defs", "Order")`."""
    for steps in map(pointer_steps, references(node)):
        if len(steps) > 1 and steps[0] in (*DEFINITIONS, "properties"):
            yield steps[0], steps[1]
