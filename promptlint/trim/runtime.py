"""The trims of `--fix`, at run time, for definitions that a framework generates."""

from collections.abc import Iterable, Mapping
from copy import deepcopy

from msgspec.structs import replace

from promptlint.errors import PromptlintError
from promptlint.model import Json
from promptlint.providers.target import resolve
from promptlint.trim.definition import ToolDefinition, TrimOptions
from promptlint.trim.pipeline import SCHEMA, WORDING, trimmed

_WRAPPERS = ("function", "toolSpec")
_DECLARATIONS = ("function_declarations", "functionDeclarations")
_SCHEMA_KEYS = ("input_schema", "inputSchema", "parameters", "parameters_json_schema", "parametersJsonSchema")


def trim_tools(
    tools: Iterable[Mapping[str, Json]], *, model: str | None = None, unsafe: bool = False
) -> list[dict[str, Json]]:
    """Lighter copies of tool definitions, each in the shape that it came in, be that a provider's or MCP's.

    Without `model`, only what suits every provider is done. `unsafe` adds the trims that want a review.
    """
    provider = resolve(model).provider.name if model else None
    audience = TrimOptions(provider=None if provider == "other" else provider)
    return [_trim(tool, audience, unsafe) for tool in tools]


def _trim(given: Mapping[str, Json], audience: TrimOptions, unsafe: bool) -> dict[str, Json]:
    if not isinstance(given, Mapping):
        raise PromptlintError(
            f"trim_tools takes a list of dicts, not of {type(given).__name__}; "
            "turn an SDK's object into one with `model_dump(by_alias=True, exclude_none=True)`"
        )
    tool = deepcopy(dict(given))
    for key in _DECLARATIONS:
        if isinstance(tool.get(key), list):
            return tool | {key: [_trim(each, replace(audience, provider="gemini"), unsafe) for each in tool[key]]}
    fields = next((tool[key] for key in _WRAPPERS if isinstance(tool.get(key), dict)), tool)
    key = next((key for key in _SCHEMA_KEYS if isinstance(fields.get(key), dict)), "")
    if not key:
        # The provider's own tools have nothing to trim.
        return tool
    holder, key = (fields[key], "json") if list(fields[key]) == ["json"] else (fields, key)
    # The Responses API, whose functions have no wrapper, tries strict mode unless it is told not to.
    is_strict = fields.get("strict") or (fields.get("type") == "function" and fields.get("strict") is None)
    draft = ToolDefinition(str(fields.get("name", "")), fields.get("description") or "", holder[key])
    lighter, _ = trimmed(draft, (*WORDING, *SCHEMA), replace(audience, strict=bool(is_strict)), unsafe=unsafe)
    holder[key] = lighter.schema
    if draft.description:
        fields["description"] = lighter.description
    return tool
