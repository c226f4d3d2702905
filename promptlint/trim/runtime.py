"""The trims of `--fix`, at run time, for definitions that a framework generates."""

from collections.abc import Iterable, Mapping
from copy import deepcopy

from msgspec.structs import replace

from promptlint.errors import PromptlintError
from promptlint.model import Json
from promptlint.providers.registry import schema_traits
from promptlint.providers.shapes import TOOL_GROUPS, group_shape, json_tool_layout, mapping_at
from promptlint.providers.target import resolve
from promptlint.trim.definition import ToolDefinition, TrimOptions
from promptlint.trim.pipeline import SCHEMA, WORDING, trimmed


def trim_tools(
    tools: Iterable[Mapping[str, Json]], *, model: str | None = None, unsafe: bool = False
) -> list[dict[str, Json]]:
    """Lighter copies of tool definitions, each in the shape that it came in, be that a provider's or MCP's.

    Without `model`, only what suits every provider is done. `unsafe` adds the trims that want a review.
    """
    options = TrimOptions(schemas=resolve(model).provider.schemas) if model else TrimOptions()
    return [_trim(tool, options, unsafe) for tool in tools]


def _trim(given: Mapping[str, Json], options: TrimOptions, unsafe: bool) -> dict[str, Json]:
    if not isinstance(given, Mapping):
        raise PromptlintError(
            f"trim_tools takes a list of dicts, not of {type(given).__name__}; "
            "turn an SDK's object into one with `model_dump(by_alias=True, exclude_none=True)`"
        )
    tool = deepcopy(dict(given))
    for key in TOOL_GROUPS:
        if isinstance(tool.get(key), list):
            options = replace(options, schemas=schema_traits([group_shape(key).provider]))
            return tool | {key: [_trim(member, options, unsafe) for member in tool[key]]}
    layout = json_tool_layout(tool)
    fields = mapping_at(tool, layout.fields_path)
    holder = mapping_at(fields, layout.schema_path[:-1])
    if not (layout.schema_path and isinstance(holder[layout.schema_path[-1]], dict)):
        # The provider's own tools have nothing to trim.
        return tool
    key, shape = layout.schema_path[-1], layout.shape(tool.get("type"))
    is_strict = shape and shape.strict_by_default if fields.get("strict") is None else fields["strict"]
    definition = ToolDefinition(str(fields.get("name", "")), fields.get("description") or "", holder[key])
    lighter, _ = trimmed(definition, (*WORDING, *SCHEMA), replace(options, strict=bool(is_strict)), unsafe=unsafe)
    holder[key] = lighter.schema
    if definition.description:
        fields["description"] = lighter.description
    return tool
