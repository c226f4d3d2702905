"""Parses a file with tree-sitter, and reads the nodes that many places need."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from operator import attrgetter

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from promptlint.errors import UnreadableError
from promptlint.project.cache import Cache
from promptlint.project.source import Source

FUNCTIONS = frozenset(
    {"arrow_function", "function_expression", "function_declaration", "method_definition"}
    | {"generator_function", "generator_function_declaration"}
)
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
LOOPS = frozenset({"for_statement", "for_in_statement", "while_statement", "do_statement"})
CALLS = frozenset({"call_expression", "new_expression"})
STRINGS = frozenset({"string", "template_string"})
ACCESSES = frozenset({"member_expression", "subscript_expression"})
# These have the value of the expression inside them.
WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression", "await_expression"}
    | {"type_assertion", "sequence_expression"}
)
# Each `+` in a chain is a level.
MAX_DEPTH = 1000
MAX_KEPT_CHARACTERS = 20_000_000

_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
# Valid TypeScript that the grammar does not know. Only types are lost by blanking it.
_UNKNOWN_SYNTAX = re.compile(r"(?<=^export )type(?= \*)", re.M)
_BEFORE_SPECIFIER = re.compile(r"""(?:from|import|require(?:Actual)?)\s*+\(?\s*+(?=["'`])""")
ESCAPE = re.compile(
    r"\\(?:u\{[0-9a-fA-F]{1,6}\}|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.S
)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


class Module:
    """A parsed file. A node's `start_byte` and `end_byte` are offsets in `source.text`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.path = source.path
        # With one byte for each character, the parser's offsets need no conversion.
        plain = _NOT_ASCII.sub(lambda match: " " if match[0].isspace() else "_", source.text)
        has_jsx = not source.path.lower().endswith((".ts", ".mts", ".cts"))
        self._tree = _parser(has_jsx).parse(_UNKNOWN_SYNTAX.sub("    ", plain).encode())
        self.root = self._tree.root_node
        self.declared: dict[Node, dict[str, Node]] = {}
        """By scope, what `scopes.py` has found in it."""
        self.declarations: dict[Node, Node | None] = {}
        """The same by name that is used."""
        self._mentions: dict[str, list[Node]] = {}

    def text(self, node: Node | None) -> str:
        return self.source.text[node.start_byte : node.end_byte] if node else ""

    def node_at(self, start: int, end: int) -> Node:
        """The smallest node that covers these offsets."""
        return self.root.named_descendant_for_byte_range(start, end) or self.root

    def ancestors(self, node: Node) -> list[Node]:
        """Innermost first. A node finds its parent from the root, so this is quicker where most of them are needed."""
        found, inner = [], self.root
        while inner != node:
            found.append(inner)
            inner = inner.child_with_descendant(node) or node
        return found[::-1]

    def mentions(self, name: str) -> list[Node]:
        """The variables and properties of this name, in order."""
        if name not in self._mentions:
            word = re.escape(name)
            found = re.finditer(rf"{word}(?![\w$])(?<![\w$]{word})", self.source.text) if name else ()
            nodes = (self.node_at(*match.span()) for match in found)
            self._mentions[name] = [node for node in nodes if "identifier" in node.type]
        return self._mentions[name]

    @cached_property
    def specifiers(self) -> list[Node]:
        """The strings that name what it imports or requires."""
        starts = [match.end() for match in _BEFORE_SPECIFIER.finditer(self.source.text)]
        nodes = {start: self.node_at(start, start + 1) for start in starts}
        return [node for start, node in nodes.items() if node.type in STRINGS and node.start_byte == start]

    def mentions_in(self, name: str, node: Node) -> list[Node]:
        found, start = self.mentions(name), attrgetter("start_byte")
        return found[bisect_left(found, node.start_byte, key=start) : bisect_left(found, node.end_byte, key=start)]

    def key(self, node: Node | None) -> str:
        """The name that a property is written with. Empty if it is computed."""
        if node is None or node.type == "computed_property_name":
            return ""
        return unescape(self.text(node)[1:-1]) if node.type == "string" else self.text(node)

    def dotted(self, node: Node | None) -> str:
        """`a.b.c` for `a.b().c`."""
        node = node and unwrap(node)
        if node is None:
            return ""
        if node.type == "member_expression":
            return f"{self.dotted(child(node, 'object'))}.{self.text(child(node, 'property'))}"
        if node.type in CALLS:
            return self.dotted(callee_of(node))
        return self.text(node) if node.type in ("identifier", "this", "super") else ""

    def called(self, call: Node) -> str:
        """The last name in a call's callee."""
        callee = callee_of(call)
        if callee.type == "member_expression":
            return self.text(child(callee, "property"))
        return self.text(callee) if callee.type in ("identifier", "super", "import") else ""


def _refuse_if_deep(root: Node) -> None:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise UnreadableError(f"nested past the limit of {MAX_DEPTH:,} levels", node.start_point.row + 1)
        pending += [(inner, depth + 1) for inner in node.named_children if depth + inner.descendant_count >= MAX_DEPTH]


class _Modules:
    def __init__(self) -> None:
        self.by_path: dict[str, Module] = {}
        self.characters = 0


def parse(source: Source, cache: Cache) -> Module:
    """Raises `UnreadableError` for a file that is nested too deeply."""
    kept = cache.in_memory(_Modules)
    module = kept.by_path.get(source.path)
    if module is None or module.source.text != source.text:
        if kept.characters > MAX_KEPT_CHARACTERS:
            kept.by_path, kept.characters = {}, 0
        module = Module(source)
        _refuse_if_deep(module.root)
        kept.by_path[source.path] = module
        kept.characters += len(source.text)
    return module


@cache
def _parser(has_jsx: bool) -> Parser:
    grammar = tree_sitter_typescript.language_tsx() if has_jsx else tree_sitter_typescript.language_typescript()
    return Parser(Language(grammar))


def child(node: Node, field: str) -> Node | None:
    return node.child_by_field_name(field)


def children(node: Node | None) -> list[Node]:
    """Less punctuation and comments."""
    return [inner for inner in node.named_children if inner.type != "comment"] if node else []


def unwrap(node: Node) -> Node:
    """The expression inside any brackets, casts and `await`."""
    while node.type in WRAPPERS and (inner := children(node)):
        node = inner[-1] if node.type in ("type_assertion", "sequence_expression") else inner[0]
    return node


def outermost(node: Node) -> Node:
    """The expression with any brackets, casts and `await` around it."""
    while node.parent and node.parent.type in WRAPPERS:
        node = node.parent
    return node


def holder_of(node: Node) -> Node:
    """What an expression stands in, past any brackets, casts and `await`."""
    return next((parent for parent in ancestors(node) if parent.type not in WRAPPERS), node)


def callee_of(call: Node) -> Node:
    return unwrap(child(call, "function") or child(call, "constructor") or call)


def arguments_of(call: Node) -> list[Node]:
    """A tagged template is its tag's one argument."""
    arguments = child(call, "arguments")
    return [arguments] if arguments and arguments.type == "template_string" else children(arguments)


def parameters_of(function: Node) -> list[Node]:
    only = child(function, "parameter")
    listed = [only] if only else children(child(function, "parameters"))
    return [parameter for parameter in listed if (child(parameter, "pattern") or parameter).type != "this"]


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def function_around(node: Node) -> Node | None:
    return next((parent for parent in ancestors(node) if parent.type in FUNCTIONS), None)


def contains(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def walk(node: Node, stop_at: frozenset[str] = frozenset()) -> Iterator[Node]:
    """The node and all inside it, in source order. Those of the types in `stop_at` are given but not entered."""
    pending = [node]
    while pending:
        inner = pending.pop()
        yield inner
        if inner is node or inner.type not in stop_at:
            pending += inner.named_children[::-1]


def unescape(written: str) -> str:
    return ESCAPE.sub(_character, written) if "\\" in written else written


def _character(match: re.Match[str]) -> str:
    code = match[0][1:]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    try:
        units = "".join(chr(int(unit.strip("{}"), 16)) for unit in code[1:].split("\\u"))
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    except ValueError:
        return "\ufffd"
