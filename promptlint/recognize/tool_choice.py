"""Which tools a request lets the model call, in each provider's shape."""

from typing import Literal

from promptlint.model import ToolChoice
from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Map,
    Value,
    constant,
    field,
    is_none,
    items_of,
)

_MODES: dict[str, Literal["auto", "none", "any", "unknown"]] = {
    "auto": "auto",
    "none": "none",
    "any": "any",
    "required": "any",
    "validated": "auto",
}


def read_tool_choice(value: Value) -> ToolChoice:
    if (word := constant(value)) is not None:
        mode = _MODES.get(word.lower())
        return ToolChoice(mode) if mode else ToolChoice("named", (word,))
    if isinstance(value, Choice) or not isinstance(value, Map | Call):
        return ToolChoice("unknown")
    allowed = field(value, "allowed_tools")
    settings = value if allowed is ABSENT else allowed
    listed = field(settings, "tools", "allowed_function_names", "allowedFunctionNames")
    named = _chosen_name(value)
    if named is not ABSENT:
        return ToolChoice("named", (name,)) if (name := constant(named)) else ToolChoice("unknown")
    bedrock = next((key for key in ("auto", "any") if field(value, key) is not ABSENT), None)
    mode = _MODES.get((bedrock or constant(field(settings, "mode", "type")) or "").lower(), "unknown")
    if is_none(listed):
        return ToolChoice(mode)
    items = items_of(listed, value.location)
    names = [constant(item.value) or constant(_chosen_name(item.value)) for item in items]
    return ToolChoice(mode, tuple(filter(None, names))) if all(names) else ToolChoice("unknown")


def _chosen_name(value: Value) -> Value:
    inner = field(value, "function", "tool")
    return field(value if inner is ABSENT else inner, "name")
