"""The tools that a request lists."""

from typing import Protocol

from promptlint.model import CacheMarker, Span, Tool, Unresolved
from promptlint.providers.shapes import TOOL_GROUPS
from promptlint.recognize.arguments import written
from promptlint.recognize.collector import Collector
from promptlint.recognize.framework import Framework
from promptlint.recognize.messages import cache_marker, marker_at
from promptlint.recognize.output_schemas import TypeSchema
from promptlint.recognize.schema_steps import Step
from promptlint.values.types import (
    ABSENT,
    Call,
    Item,
    Location,
    Seq,
    Value,
    constant,
    field,
    is_none,
    items_of,
    location_of,
    options,
)


class ToolResolver(Protocol):
    """How a language turns what a request lists into tools."""

    def tool_of(self, value: Value, framework: Framework) -> Tool | None:
        """The tool that an item of a `tools` list stands for."""

    def members_of(self, toolsets: Value, location: Location) -> Value:
        """The items of all the toolsets in a list, as one `tools` list."""

    def schema_of_type(self, value: Value, finish: tuple[Step, ...]) -> TypeSchema | None:
        """The schema of a class or an annotation."""


class ListedTools:
    def __init__(self, collector: Collector, resolver: ToolResolver, framework: Framework) -> None:
        self._collector = collector
        self._resolver = resolver
        self._framework = framework
        self.always: list[Tool] = []
        self.sometimes: list[Tool] = []
        self.listed_at: dict[str, Span] = {}
        self.markers: list[CacheMarker] = []
        self.unresolved: list[Unresolved] = []
        self.unordered: Span | None = None

    def read(self, listed: Value, location: Location, is_optional: bool = False) -> None:
        for option in options(listed):
            if isinstance(option, Seq) and option.unordered:
                self.unordered = option.unordered.span
        for item in items_of(listed, location):
            ways = options(item.value)
            for way in ways:
                self._read_tool(item._replace(value=way, optional=is_optional or item.optional or len(ways) > 1))

    def _read_tool(self, item: Item) -> None:
        declarations = field(item.value, *TOOL_GROUPS)
        if declarations is not ABSENT:
            self.read(declarations, item.location, item.optional)
            return
        tool = None if item.spread else self._resolver.tool_of(item.value, self._framework)
        if tool:
            if tool.key not in [other.key for other in self.sometimes] or not item.optional:
                (self.sometimes if item.optional else self.always).append(self._collector.add_tool(tool))
            self.listed_at[tool.name] = item.location.span
        elif not is_none(item.value) and field(item.value, "cachePoint") is ABSENT:
            self.unresolved.append(_unread(item, self._framework))
            self._collector.tracker.follow_unknowns(item.value, None)
        self.markers += marker_at("tools", len(self.always) - 1, cache_marker(item.value), item.location)


def _unread(item: Item, framework: Framework) -> Unresolved:
    if item.spread:
        location = location_of(item.value) or item.location
        return Unresolved("tools", written(location), location.span)
    # A tool that the provider hosts has a name or a type, and nothing else to read.
    name = constant(field(item.value, "name", "type"))
    if name is None and isinstance(made := item.value, Call) and made.name[:1].isupper():
        name = framework.library_tools.get(made.name, made.name)
    return Unresolved("tool", name or written(item.location), item.location.span)
