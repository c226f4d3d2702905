"""YAML with positions. Only the node graph is built: no tag is run, and an alias shares its anchor's value."""

import math
import warnings
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from promptlint.discover.data.documents import MAX_DEPTH
from promptlint.discover.values import (
    NONE,
    Const,
    Entry,
    Item,
    Map,
    Range,
    Seq,
    Unit,
    Unknown,
    Value,
    items_of,
    literal,
    ready,
)
from promptlint.errors import UnreadableError
from promptlint.source import Source

_CORE = "tag:yaml.org,2002:"


def parse(source: Source) -> list[Value]:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(yaml.compose_all(source.text))
    except MaxDepthExceededError as error:
        where = source.position(error.problem_mark.index)
        raise UnreadableError(f"nested past the limit of {MAX_DEPTH} levels", *where) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise UnreadableError(f"invalid YAML: {problem}", *source.position(mark.index if mark else 0)) from None
    converter = _Converter(source)
    return [converter.convert(node, "")[0] for node in nodes]


class _Converter:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._done: dict[int, tuple[Value, Range]] = {}

    def convert(self, node: Any, name: str) -> tuple[Value, Range]:
        if id(node) not in self._done:
            start, end = node.start_mark.index, node.end_mark.index
            place = Range(self._source, start, start + len(self._source.text[start:end].rstrip()))
            # A node that holds itself is unknown from the inside.
            self._done[id(node)] = Unknown(place), place
            if isinstance(node, ScalarNode):
                self._done[id(node)] = _scalar(node, name, place), place
            else:
                self._done[id(node)] = self._collection(node, name, place)
        return self._done[id(node)]

    def _collection(self, node: Any, name: str, place: Range) -> tuple[Value, Range]:
        if not isinstance(node, MappingNode):
            items = tuple(Item(*self.convert(child, name)) for child in node.value)
            place = self._tightened(node, place, [item.place.offsets[1] for item in items])
            return Seq(items, place), place
        entries: dict[str, Entry] = {}
        ends = []
        for key, child in node.value:
            value, at = self.convert(child, name if key.value in ("content", "text") and name else str(key.value))
            ends += [at.offsets[1], key.end_mark.index]
            if str(key.tag) == _CORE + "merge":
                for merged in [value] if isinstance(value, Map) else [item.value for item in items_of(value, at)]:
                    entries = entries | {k: v for k, v in getattr(merged, "entries", {}).items() if k not in entries}
            elif isinstance(key, ScalarNode):
                entries[key.value] = Entry(ready(value), at)
        place = self._tightened(node, place, ends)
        return Map(entries, place), place

    def _tightened(self, node: Any, place: Range, ends: list[int]) -> Range:
        """A block runs on to the next token, over comments that belong to what follows."""
        start = place.offsets[0]
        return place if node.flow_style or max(ends, default=0) <= start else Range(self._source, start, max(ends))


def _scalar(node: Any, name: str, place: Range) -> Value:
    kind = str(node.tag).removeprefix(_CORE)
    if kind == "null":
        return NONE
    if kind == "bool":
        return Const(node.value.lower() in ("true", "yes", "on"))
    if kind in ("int", "float"):
        try:
            number = int(node.value, 0) if kind == "int" else float(node.value)
        except ValueError:
            return Unknown(place)
        return Const(number) if abs(number) < math.inf else Unknown(place)
    if kind in ("str", "timestamp"):
        text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return literal(text, place, Unit(name, place, is_template=True))
    # `!include`, `!ENV` and the like are the loader's to fill in.
    return Unknown(place)
