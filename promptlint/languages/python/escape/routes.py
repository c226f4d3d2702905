"""A route says where, inside the value of an expression, the followed subject lies.

For a description in `TOOLS = [{"description": "…"}]`, the route of `TOOLS` is `(0, "description")`, that of
`TOOLS[0]` is `("description",)`, and `TOOLS[0]["name"]` has none, so nothing that is done with it matters.
"""

from enum import Enum, auto


class Mark(Enum):
    # Each step of a trace hashes a route, and an enum's own hash is written in Python.
    __hash__ = object.__hash__

    ITEM = auto()
    """Some item of a sequence."""
    ENTRY = auto()
    """Some value of a mapping."""
    RESULT = auto()
    """What calling the value gives."""
    DEEP = auto()
    """Any number of steps."""
    TEXT = auto()
    """The value is a string made from the rest, as by `json.dumps`."""
    FILE = auto()
    """The value is the path or the stream of a file that holds the rest."""
    FIELD = auto()
    """The value is a pydantic `Field`."""
    TOOL = auto()
    """The value is a function, a class or a framework's tool, and code can ask it for its definition."""
    HOST = auto()
    """The value is an agent, a server or another object of a framework, which keeps the rest for the model."""
    MODULE = auto()
    """The value is a module of the project."""


Step = str | int | Mark
Route = tuple[Step, ...]

MAX_STEPS = 24
DOCSTRING = "__doc__"

_SCHEMAS = frozenset(
    {"args", "args_schema", "tool_call_schema", "get_input_schema", "get_input_jsonschema", "parameters", "inputs"}
    | {"input_schema", "inputSchema", "params_json_schema", "json_schema", "function_schema", "fn_schema"}
    | {"model_fields", "model_json_schema", "schema", "schema_json", "__fields__", "__pydantic_fields__"}
    | {"__annotations__", "__signature__", "__defaults__", "__kwdefaults__", "__dataclass_fields__", "__metadata__"}
)
_WHOLE = frozenset(
    {"model_dump", "model_dump_json", "dict", "json", "__dict__", "to_dict", "to_json_dict", "to_mcp_tool"}
    | {"tool_spec", "tool_def", "metadata", "to_openai_tool", "_get_declaration"}
)
_SAME = frozenset({"func", "fn", "function", "coroutine", "__wrapped__", "__func__", "__class__"})
_LISTINGS = frozenset(
    {"tools", "_tools", "list_tools", "_list_tools", "get_tools", "get_tool", "get_all_tools", "_tool_manager"}
    | {"tools_by_name", "tool_registry", "toolsets", "_function_toolset", "kwargs"}
)
_TEXTS = frozenset({"instructions", "instruction", "system_prompt", "content", "template", "messages", "format"})
# Parts of a tool or a field that hold no description and no schema.
_LEAVES = frozenset(
    {"name", "__name__", "tool_name", "type", "required", "is_required", "annotation", "default", "alias", "kind"}
    | {"tags", "annotations", "enabled", "key", "keys", "run", "fn", "invoke", "ainvoke"}
)


def is_text(route: Route) -> bool:
    return not route or route[0] is Mark.TEXT


def is_sealed(route: Route) -> bool:
    """Code that is given an agent, a server or a module runs it, and does not look inside unless we see it do so."""
    return Mark.HOST in route or Mark.MODULE in route


def somewhere(route: Route) -> Route:
    """The route after a step that rearranges things in a way that we do not model."""
    last = route[-1:]
    if last == (DOCSTRING,):
        return Mark.DEEP, "description"
    return (Mark.DEEP, *last) if last and isinstance(last[0], str) else (Mark.DEEP, Mark.TEXT)


def bounded(route: Route) -> Route:
    """Recursive code can wrap a value without end."""
    marks = [step for step in route if type(step) is Mark]
    if len(route) <= MAX_STEPS and (len(marks) <= 3 or max(map(marks.count, marks)) <= 3):
        return route
    return (Mark.HOST, *somewhere(route)) if is_sealed(route) else somewhere(route)


def unordered(route: Route) -> Route:
    return (Mark.ITEM, *route[1:]) if route and isinstance(route[0], int) else route


def after_key(route: Route, key: str | int | None) -> list[Route]:
    """The routes of `value[key]`. The key is None if it is not known."""
    first, rest = route[0], route[1:]
    if first is Mark.DEEP:
        if key == rest[0]:
            return [rest[1:]]
        return [] if key in _LEAVES or key == "description" else [route]
    if first is Mark.ENTRY:
        return [rest]
    if first is Mark.ITEM or isinstance(first, int):
        is_possible = key is None or (isinstance(key, int) and (first is Mark.ITEM or key < 0 or key == first))
        return [rest] if is_possible else []
    return [rest] if isinstance(first, str) and key in (None, first) else []


def after_attribute(route: Route, name: str) -> list[Route]:
    first, rest = route[0], route[1:]
    if first in (Mark.TOOL, Mark.HOST, Mark.FIELD, Mark.MODULE) and rest[:1] == (name,):
        return [rest[1:]]
    if first is Mark.MODULE:
        return [rest] if name == "__dict__" else []
    if first in (Mark.TOOL, Mark.HOST) and rest == (DOCSTRING,) and name == "description":
        return [()]
    if first is Mark.TOOL:
        if name in _SAME:
            return [route]
        is_whole = name in _WHOLE or name in ("model_fields", "__fields__")
        return [somewhere(route)] if is_whole or (name in _SCHEMAS and rest != ("description",)) else []
    if first is Mark.HOST:
        holds_tools = any(step is Mark.TOOL or step in _SCHEMAS or step in ("tools", "description") for step in rest)
        return [somewhere(route)] if name in (_LISTINGS if holds_tools else _TEXTS) else []
    if first is Mark.RESULT:
        return [route] if name in _SAME else []
    if first is Mark.DEEP or isinstance(first, str):
        return [route] if name in ("__dict__", "model_dump", "_asdict") else after_key(route, name)
    # Objects that are built from data, such as a namespace, have its keys as attributes.
    return [rest] if first is Mark.ENTRY else []


def after_iterating(route: Route) -> list[Route]:
    """A mapping gives its keys, which do not hold the subject."""
    if route[0] is Mark.ITEM or isinstance(route[0], int):
        return [route[1:]]
    return [route] if route[0] is Mark.DEEP else []
