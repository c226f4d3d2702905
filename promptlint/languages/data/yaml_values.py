"""YAML with positions. Only the node graph is built: no tag is run, and an alias shares its anchor's value."""

import math
import warnings
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from promptlint.errors import UnreadableError
from promptlint.project.source import MAX_DEPTH, MAX_FILE_BYTES, TOO_DEEP, Source
from promptlint.values.types import (
    NONE,
    Const,
    Entry,
    Item,
    Map,
    Range,
    Seq,
    TextOrigin,
    Unknown,
    Value,
    items_of,
    literal,
    ready,
)

_CORE = "tag:yaml.org,2002:"

# Aliases may repeat as much as a file may hold. A value counts for this many bytes, besides its text.
VALUE_BYTES = 64


def parse(source: Source) -> list[Value]:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(yaml.compose_all(source.text))
    except MaxDepthExceededError as error:
        where = source.position(error.problem_mark.index)
        raise UnreadableError(TOO_DEEP, *where) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise UnreadableError(f"invalid YAML: {problem}", *source.position(mark.index if mark else 0)) from None
    _Expansion(source).check(nodes)
    converter = _Converter(source)
    return [converter.convert(node, "")[0] for node in nodes]


class _Extent(NamedTuple):
    size: int
    depth: int


class _Expansion:
    """Refuses what would be too large or deep with its aliases written out, which is how later steps walk it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._extents: dict[int, _Extent] = {}
        self._repeated = 0

    def check(self, nodes: list[Any]) -> None:
        for node in nodes:
            self._measure(node)

    def _measure(self, node: Any) -> _Extent:
        if id(node) in self._extents:
            self._repeated += self._extents[id(node)].size
        elif isinstance(node, ScalarNode):
            self._extents[id(node)] = _Extent(VALUE_BYTES + len(node.value), 0)
        else:
            self._extents[id(node)] = _Extent(VALUE_BYTES, 0)
            children = [part for pair in node.value for part in pair] if isinstance(node, MappingNode) else node.value
            inner = [self._measure(child) for child in children]
            depth = 1 + max((child.depth for child in inner), default=0)
            self._extents[id(node)] = _Extent(VALUE_BYTES + sum(child.size for child in inner), depth)
        extent = self._extents[id(node)]
        if extent.depth > MAX_DEPTH or self._repeated > MAX_FILE_BYTES:
            too_large = f"its aliases expand past the limit of {MAX_FILE_BYTES // 2**20} MB"
            where = self._source.position(node.start_mark.index)
            raise UnreadableError(TOO_DEEP if extent.depth > MAX_DEPTH else too_large, *where)
        return extent


class _Converter:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._done: dict[int, tuple[Value, Range]] = {}

    def convert(self, node: Any, name: str) -> tuple[Value, Range]:
        if id(node) not in self._done:
            start, end = node.start_mark.index, node.end_mark.index
            location = Range(self._source, start, start + len(self._source.text[start:end].rstrip()))
            # A node that holds itself is unknown from the inside.
            self._done[id(node)] = Unknown(location), location
            if isinstance(node, ScalarNode):
                self._done[id(node)] = _scalar(node, name, location), location
            else:
                self._done[id(node)] = self._collection(node, name, location)
        return self._done[id(node)]

    def _collection(self, node: Any, name: str, location: Range) -> tuple[Value, Range]:
        if not isinstance(node, MappingNode):
            items = tuple(Item(*self.convert(child, name)) for child in node.value)
            location = self._without_trailing_comments(node, location, [item.location.offsets[1] for item in items])
            return Seq(items, location), location
        entries: dict[str, Entry] = {}
        ends = []
        for key, child in node.value:
            label = key.value if isinstance(key, ScalarNode) else ""
            value, at = self.convert(child, name if label in ("content", "text") and name else label)
            ends += [at.offsets[1], key.end_mark.index]
            if str(key.tag) == _CORE + "merge":
                for merged in [value] if isinstance(value, Map) else [item.value for item in items_of(value, at)]:
                    inherited = merged.entries if isinstance(merged, Map) else {}
                    entries = entries | {
                        merged_key: entry for merged_key, entry in inherited.items() if merged_key not in entries
                    }
            elif isinstance(key, ScalarNode):
                entries[key.value] = Entry(ready(value), at)
        location = self._without_trailing_comments(node, location, ends)
        return Map(entries, location), location

    def _without_trailing_comments(self, node: Any, location: Range, ends: list[int]) -> Range:
        """The parser lets a block run on to the next token, over comments that belong to what follows."""
        start = location.offsets[0]
        return location if node.flow_style or max(ends, default=0) <= start else Range(self._source, start, max(ends))


def _scalar(node: Any, name: str, location: Range) -> Value:
    kind = str(node.tag).removeprefix(_CORE)
    if kind == "null":
        return NONE
    if kind == "bool":
        return Const(node.value.lower() in ("true", "yes", "on"))
    if kind in ("int", "float"):
        try:
            number = int(node.value, 0) if kind == "int" else float(node.value)
        except ValueError:
            return Unknown(location)
        return Const(number) if abs(number) < math.inf else Unknown(location)
    if kind in ("str", "timestamp"):
        text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return literal(text, location, TextOrigin(name, location, is_template=True))
    # `!include`, `!ENV` and the like are the loader's to fill in.
    return Unknown(location)
