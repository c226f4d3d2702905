"""Tools that a data file lists in the project's own format, which its code turns into definitions."""

from msgspec.structs import replace

from promptlint.model import Tool
from promptlint.recognize.classify import is_prose, words_in
from promptlint.recognize.collector import Collector
from promptlint.recognize.tools import as_tool, is_property_map, text_of, tool_name, with_parameter_list, with_schema
from promptlint.values.types import ABSENT, Map, Seq, Value, constant, field, location_of, wording

_DESCRIPTIONS = ("description", "docstring")
_PARAMETERS = ("parameters", "params", "arguments", "args", "inputs")
_COMMANDS = ("command", "cmd", "script", "run")


def own_format_tools(key: str, listing: Value, collector: Collector) -> dict[Value, Tool]:
    """By entry, the tools in a list, or in a table by name, that stands under a key such as `tools`.

    Linters and installers have such lists too. In a model's, some entry is like a function.
    """
    if words_in(key)[-1:] != ["tools"]:
        return {}
    if isinstance(listing, Map):
        named = [(name, entry.value()) for name, entry in listing.entries.items()]
    else:
        items = listing.items if isinstance(listing, Seq) else ()
        named = [(tool_name(field(item.value, "name")) or "", item.value) for item in items]
    described = [
        (name, entry)
        for name, entry in named
        if name and " " not in name and isinstance(entry, Map) and is_prose(wording(field(entry, *_DESCRIPTIONS)), 2)
    ]
    if not any(_is_like_a_function(name, entry) for name, entry in described):
        return {}
    return {entry: as_tool(entry, collector) or _tool(name, entry, collector) for name, entry in described}


def _is_like_a_function(name: str, entry: Map) -> bool:
    """It takes arguments, or gives a command a name such as `list_pods`, which no program has."""
    names_a_command = "_" in name and field(entry, *_COMMANDS) is not ABSENT
    return names_a_command or _has_placeholders(entry) or _declared_parameters(entry) is not ABSENT


def _tool(name: str, entry: Map, collector: Collector) -> Tool:
    name_place = location_of(entry.get("name"))
    tool = Tool(
        name=tool_name(entry.get("name")) or name,
        description=text_of(field(entry, *_DESCRIPTIONS)),
        input_schema={},
        span=entry.location.span,
        name_span=name_place.span if name_place else None,
    )
    parameters = _declared_parameters(entry)
    if isinstance(parameters, Seq):
        tool = with_parameter_list(tool, parameters, collector)
    else:
        tool = with_schema(tool, parameters, collector)
    # The code may make a parameter of each placeholder in the command.
    return replace(tool, estimated=True, own_format=True, partial=tool.partial or _has_placeholders(entry))


def _declared_parameters(entry: Map) -> Value:
    """`ABSENT` for a plain list of words, such as a command's flags."""
    given = field(entry, *_PARAMETERS)
    if isinstance(given, Seq):
        is_declared = bool(given.items) and all(constant(field(item.value, "name")) for item in given.items)
    else:
        is_declared = isinstance(given, Map) and ("properties" in given.entries or is_property_map(given))
    return given if is_declared else ABSENT


def _has_placeholders(entry: Map) -> bool:
    """`${{ … }}` is a CI variable."""
    return "{{" in (constant(field(entry, *_COMMANDS)) or "").replace("${{", "")
