"""A tool's change, cut into the parts that can be made one without the other."""

from copy import deepcopy

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Edit, Json, Span, Text, Tool, pointer
from promptlint.model.fix import HOLE, Redefine, marked

Path = tuple[str | int, ...]


class SchemaPart(Struct, frozen=True, kw_only=True):
    """What changes in one object of the schema, or in one description."""

    path: Path | None = None
    """The path of the object in the schema, or None for the tool's own description."""
    dropped: tuple[str, ...] = ()
    put: dict[str, Json] = {}
    is_wording: bool = False
    """It puts `description` only, by editing the words."""
    is_linked: bool = False
    """It moves references or definitions, so it is made only if all the other such parts are."""
    edits: tuple[Edit, ...] = ()
    refusal: str = ""
    """Why it cannot be written, if it has no edits."""
    places: tuple[Span, ...] = ()
    """The values that it changes."""


def marked_schema(tool: Tool) -> dict[str, Json]:
    """The schema with `HOLE` in its descriptions."""
    holed = {path: text for path, text in tool.texts.items() if text.holes}
    return _mapped(tool.input_schema, "", holed) if holed else tool.input_schema


def _mapped(value: Json, path: str, texts: dict[str, Text]) -> Json:
    if isinstance(value, dict):
        return {key: _mapped(child, path + pointer(key), texts) for key, child in value.items()}
    if isinstance(value, list):
        return [_mapped(child, f"{path}/{index}", texts) for index, child in enumerate(value)]
    return marked(texts[path]) if path in texts else value


def unmarked(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: unmarked(child) for key, child in value.items()}
    if isinstance(value, list):
        return [unmarked(child) for child in value]
    return value.replace(HOLE, "") if isinstance(value, str) else value


def redefined(tool: Tool, description: str, schema: dict[str, Json]) -> Tool:
    """The tool as it would be, for weighing."""
    return replace(tool, description=Text.of(unmarked(description), tool.span), input_schema=unmarked(schema))


def with_parts(tool: Tool, parts: list[SchemaPart]) -> Redefine:
    description, schema = marked(tool.description), deepcopy(marked_schema(tool))
    for part in parts:
        if part.path is None:
            description = part.put["description"]
            continue
        node: Json = schema
        for step in part.path:
            node = node[step]
        for key in part.dropped:
            del node[key]
        node.update(part.put)
    return Redefine(tool, description, schema)
