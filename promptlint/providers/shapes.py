"""Tells which API a body or a tool is written for, and where its parts stand.

Only keys are looked at, so this serves plain JSON and the values found in source alike.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Api, Json, Request, Tool
from promptlint.providers.makers import openai
from promptlint.providers.provider import WireShape
from promptlint.providers.registry import PROVIDERS

KeyPath = tuple[str, ...]

# These carry requests or tools for several providers, and so belong to none.
BEDROCK = WireShape(
    api="bedrock",
    provider="bedrock",
    telling_key="modelId",
    model_key="modelId",
    system_keys=("system",),
    tool_wrapper="toolSpec",
    schema_key="inputSchema",
    schema_wrapper="json",
)
LITELLM = replace(openai.CHAT, api="litellm", provider=None)
MCP = WireShape(api=None, provider=None, schema_key="inputSchema")

# The first that fits wins. Bedrock leads because it has Anthropic's `system` and MCP's `inputSchema` too.
SHAPES = (BEDROCK, *(shape for provider in PROVIDERS.values() for shape in provider.shapes), LITELLM, MCP)


def _distinct(keys: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, keys)))


MODEL_KEYS = _distinct(shape.model_key for shape in reversed(SHAPES))
SYSTEM_KEYS = _distinct(key for shape in SHAPES for key in shape.system_keys)
MESSAGES_KEYS = _distinct(shape.messages_key for shape in SHAPES)
TOOL_WRAPPERS = _distinct(shape.tool_wrapper for shape in SHAPES)
TOOL_GROUPS = _distinct(key for shape in SHAPES for key in shape.tool_groups)
RAW_SCHEMA_KEYS = _distinct(key for shape in SHAPES for key in shape.raw_schema_keys)
SCHEMA_KEYS = _distinct(shape.schema_key for shape in SHAPES) + RAW_SCHEMA_KEYS
MARKER_KEYS = _distinct(name for provider in PROVIDERS.values() for name in provider.cache.marker_names.values())


class ToolLayout(Struct, frozen=True):
    """Where the parts of one tool stand."""

    wrapper: str | None
    schema_key: str | None
    schema_wrapper: str | None

    @property
    def fields_path(self) -> KeyPath:
        """The way to the mapping that holds `name`, `description` and `strict`."""
        return (self.wrapper,) if self.wrapper else ()

    @property
    def schema_path(self) -> KeyPath:
        """The way from that mapping to the schema. Empty if there is none."""
        return tuple(filter(None, (self.schema_key, self.schema_wrapper)))

    @property
    def is_mcp(self) -> bool:
        return self.schema_path == (MCP.schema_key,)

    def shape(self, tool_type: str | None) -> WireShape | None:
        """The shape that this layout and the tool's `type` point to. A bare `parameters` points to none."""
        return next((shape for shape in SHAPES if self._fits(shape, tool_type)), None)

    def _fits(self, shape: WireShape, tool_type: str | None) -> bool:
        if shape.schema_wrapper:
            return self.schema_wrapper == shape.schema_wrapper
        if shape.tool_type:
            return self.wrapper == shape.tool_wrapper and (bool(self.wrapper) or tool_type == shape.tool_type)
        return not shape.tool_groups and self.schema_key == shape.schema_key


def tool_layout(keys_at: Callable[[KeyPath], Collection[str]]) -> ToolLayout:
    """`keys_at` gives the keys of the mapping at a path inside the tool, or none if no mapping is there."""
    keys = keys_at(())
    wrapper = next((key for key in TOOL_WRAPPERS if key in keys), None)
    if wrapper and "name" in keys and (_schema_key(keys) or not _schema_key(keys_at((wrapper,)))):
        # As in `{"name": …, "parameters": …, "function": handler}`.
        wrapper = None
    fields_path = (wrapper,) if wrapper else ()
    fields = keys_at(fields_path)
    schema_key = _schema_key(fields)
    # Evaluating a schema in source can be slow, and most mappings are no tool.
    inside = keys_at((*fields_path, schema_key)) if schema_key and "name" in fields else ()
    schema_wrappers = (
        shape.schema_wrapper
        for shape in SHAPES
        if shape.schema_wrapper in inside and (schema_key == shape.schema_key or len(inside) == 1)
    )
    return ToolLayout(wrapper, schema_key, next(schema_wrappers, None))


def json_tool_layout(tool: Mapping[str, Json]) -> ToolLayout:
    """A key whose value is null counts as absent, since SDKs dump unset fields that way."""
    return tool_layout(lambda path: [key for key, value in mapping_at(tool, path).items() if value is not None])


def mapping_at(data: Json, path: KeyPath) -> dict[str, Json]:
    """The dict at that path itself, not a copy, or an empty one."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _schema_key(keys: Collection[str]) -> str | None:
    return next((key for key in SCHEMA_KEYS if key in keys), None)


def group_shape(key: str) -> WireShape:
    """The shape that has this one of `TOOL_GROUPS`."""
    return next(shape for shape in SHAPES if key in shape.tool_groups)


def api_of_body(keys: Collection[str]) -> Api | None:
    """None if the keys do not tell, as with `model` and `messages` alone."""
    messages_keys = {key for key in MESSAGES_KEYS if key in keys}
    return next(
        (shape.api for shape in SHAPES if shape.telling_key in keys and messages_keys <= {shape.messages_key}), None
    )


def may_be_strict(tool: Tool, requests: Sequence[Request]) -> bool:
    """Whether the tool asks for strict mode, or does not say and may go through an API that then tries it."""
    if tool.strict is not None:
        return tool.strict
    apis = {request.api for request in requests}
    for strict_shape in (shape for shape in SHAPES if shape.strict_by_default):
        lenient = {shape.api for shape in SHAPES if shape.tool_type == strict_shape.tool_type} - {strict_shape.api}
        is_surely_lenient = bool(apis) and apis <= lenient
        if strict_shape.api in apis or (tool.provider == strict_shape.provider and not is_surely_lenient):
            return True
    return False
