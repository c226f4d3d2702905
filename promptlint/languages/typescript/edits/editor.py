"""Edits the strings, objects, arrays and zod descriptions of one file."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby

from msgspec.structs import asdict
from tree_sitter import Node

from promptlint.languages.brackets import BracketEditor
from promptlint.languages.editor import StringLiteral
from promptlint.languages.splice import NotEditableError, Splice, spliced
from promptlint.languages.style import ValueStyle
from promptlint.languages.typescript.edits.strings import literal_of
from promptlint.languages.typescript.edits.style import ScriptStyle, pads_braces, quote_of
from promptlint.languages.typescript.syntax import (
    STRINGS,
    Module,
    arguments_of,
    callee_of,
    child,
    children,
    holder_of,
    outermost,
    walk,
)
from promptlint.model import Json, Span
from promptlint.project.source import Source

_PLAIN_DATA = frozenset(
    {"object", "pair", "property_identifier", "array", "number", "unary_expression", "true", "false", "null"}
    | {"string", "template_string", "string_fragment", "escape_sequence", "as_expression"}
    | {"program", "expression_statement", "parenthesized_expression"}
)


class ScriptEditor(BracketEditor):
    line_comment = "//"

    @property
    def comment_mark(self) -> str:
        return self.line_comment

    @cached_property
    def module(self) -> Module:
        return Module(self.source)

    def node_at(self, span: Span) -> Node:
        """Raises `NotEditableError`, also in a file that the parser does not understand in full."""
        return self._node_between(*self.source.offsets(span))

    def _node_between(self, start: int, end: int) -> Node:
        node = self.module.node_at(start, end)
        if self.module.root.has_error:
            raise NotEditableError("its file has syntax that promptlint cannot parse")
        if node.byte_range != (start, end):
            raise NotEditableError
        return node

    # Strings

    def _read_literal(self, start: int, end: int) -> StringLiteral:
        return literal_of(self.module, self._node_between(start, end))

    def rewrite_literals(self, changes: Mapping[Span, list[Splice]]) -> list[Splice]:
        """An emptied literal goes altogether if it is added to another, as in `"a" + "b"`."""
        emptied = {self.node_at(span) for span in changes if not spliced(self.literal_at(span).value, changes[span])}
        cuts = [cut for whole in dict.fromkeys(map(_sum_around, emptied)) for cut in self._cuts(whole, emptied)]
        left = {
            span: splices
            for span, splices in changes.items()
            if not any(cut.start <= self.source.offsets(span)[0] < cut.end for cut in cuts)
        }
        return [*super().rewrite_literals(left), *cuts]

    def _cuts(self, whole: Node, emptied: set[Node]) -> Iterator[Splice]:
        """Only beside another string, since `"" + 1 + 2` is not `1 + 2`."""
        runs = [list(run) for _, run in groupby(_terms(whole), emptied.__contains__)]
        comments = [node.start_byte for node in walk(whole) if node.type == "comment"]
        for index, run in enumerate(runs):
            if run[0] not in emptied:
                continue
            if index and runs[index - 1][-1].type in STRINGS:
                cut = Splice(runs[index - 1][-1].end_byte, run[-1].end_byte)
            elif index + 1 < len(runs) and runs[index + 1][0].type in STRINGS:
                cut = Splice(run[0].start_byte, runs[index + 1][0].start_byte)
            else:
                continue
            if not any(cut.start <= comment < cut.end for comment in comments):
                yield cut

    # Objects

    def is_plain_data(self, written: str) -> bool:
        root = Module(Source("value.ts", f"({written})")).root
        return not root.has_error and all(node.type in _PLAIN_DATA for node in walk(root))

    def entry_at(self, value: Span, key: str) -> Splice:
        pair = holder_of(self.node_at(value))
        if pair.type != "pair" or self.module.key(child(pair, "key")) != key:
            raise NotEditableError
        return Splice(*pair.byte_range)

    def style_at(self, container: Span, entry: Splice) -> ValueStyle:
        key = self.source.text[entry.start]
        return ScriptStyle(
            **asdict(super().style_at(container, entry)),
            quote=key if key in "'\"" else quote_of(self.source.text),
            quotes_keys=key in "'\"" and self._quotes_all_keys(container),
            pads_braces=pads_braces(self.source.text),
        )

    def _quotes_all_keys(self, container: Span) -> bool:
        return all(self.module.text(entry)[0] in "'\"" for entry in children(self.node_at(container)))

    def edit_object(
        self, container: Span, values: Mapping[str, Span], dropped: Sequence[str], put: Mapping[str, Json]
    ) -> list[Splice]:
        if self.node_at(container).type != "object":
            raise NotEditableError
        for key in put.keys() & values.keys():
            value = self.node_at(values[key])
            if any(node.type == "as_expression" for node in walk(outermost(value))):
                raise NotEditableError("a value that would change has a type of its own")
        return super().edit_object(container, values, dropped, put)

    def remove_field_description(self, description: Span, name: str, docstring: str) -> list[Splice]:
        """Takes `.describe("…")` out of a chain. Nothing else of a zod type may change, since it also validates."""
        arguments = holder_of(self.node_at(description))
        call = holder_of(arguments)
        if arguments.type != "arguments" or self.module.called(call) != "describe" or len(arguments_of(call)) != 1:
            raise NotEditableError("its description is not written in a `.describe()`")
        described = child(callee_of(call), "object")
        if described is None or any(
            node.type == "comment" and node.start_byte >= described.end_byte for node in walk(call)
        ):
            raise NotEditableError
        return [Splice(described.end_byte, call.end_byte)]

    # Arrays

    def remove_items(self, items: Sequence[Span]) -> list[Splice]:
        nodes = [outermost(self.node_at(item)) for item in items]
        if any(holder_of(node).type != "array" for node in nodes):
            raise NotEditableError("the tools are not items of one array")
        entries = [Splice(*node.byte_range) for node in nodes]
        return self.remove_entries(entries, ScriptStyle())


def _is_sum(node: Node | None) -> bool:
    operator = child(node, "operator") if node and node.type == "binary_expression" else None
    return operator is not None and operator.type == "+"


def _sum_around(node: Node) -> Node:
    while node.parent and _is_sum(node.parent):
        node = node.parent
    return node


def _terms(whole: Node) -> list[Node]:
    terms = []
    while _is_sum(whole):
        whole, right = children(whole)
        terms.append(right)
    return [whole, *reversed(terms)]
