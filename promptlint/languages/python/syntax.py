"""Parses single statements with libcst, and maps its nodes back to the file.

libcst's nodes have abstract classes, for which a failing `isinstance` is slow. Code that sees every node tests `type`.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache, cached_property

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.outline import Outline, Statement
from promptlint.languages.python.positions import Offsets, offsets_in
from promptlint.project.cache import Cache
from promptlint.project.source import Source

# libcst's parser recurses on the machine's stack and would crash on far deeper code. Python's refuses it cleanly.
_TOO_DEEP = ("too many nested", "too many levels", "too complex")
_SHALLOW_LENGTH = 4000
_SHALLOW_BRACKETS = 190
_MAX_SOUND_DEFINITIONS = 50_000
# In one statement. Past this, a pass over its tree is quicker than a search of its text for each string.
_MAX_SEARCHES = 200
_DEFINITION_START = re.compile(r"\n\n(?=@|def |async def |class )")

# Clauses that cannot stand alone are parsed as an `if` of the same length.
_AS_IF = {"elif": "if  ", "match": "if   ", "case": "if  "}
_NEVER_PARSED = frozenset({"else", "try", "except", "finally", "module", "global", "nonlocal", "continue", "break"})
_LAYOUT_FIELDS = (
    *("whitespace", "leading_lines", "lines_after", "trailing", "lpar", "rpar", "lbra", "rbra"),
    *("comma", "semicolon", "colon", "equal", "dot", "operator"),
)


class Parsed:
    def __init__(self, text: str) -> None:
        self._text = text
        self._module = parse_module(text)
        self._searches = 0
        first = self._module.body[0]
        self.node: cst.CSTNode = first.body[0] if isinstance(first, cst.SimpleStatementLine) else first

    @cached_property
    def _positions(self) -> Offsets | None:
        """None for a sum of many hundreds of terms, for each of which libcst takes several stack frames."""
        try:
            return offsets_in(self._module)
        except RecursionError:
            return None

    @cached_property
    def _strings(self) -> dict[cst.CSTNode, tuple[int, int]]:
        """Where the plain strings are, found by reading the text along with the tree."""
        found: dict[cst.CSTNode, tuple[int, int]] = {}
        end = 0
        for node, _ in walk(self.node):
            if isinstance(node, cst.SimpleString) and (start := self._text.find(node.value, end)) >= 0:
                end = start + len(node.value)
                found[node] = start, end
        return found

    @cached_property
    def parents(self) -> dict[cst.CSTNode, Sequence[cst.CSTNode]]:
        return dict(walk(self.node))

    def offsets(self, node: cst.CSTNode) -> tuple[int, int]:
        self._searches += 1
        may_search = self._searches <= _MAX_SEARCHES
        if may_search and type(node) is cst.SimpleString and self._text.count(node.value) == 1:
            # Most prompts are one literal, and this spares them the slow pass over the tree.
            start = self._text.index(node.value)
            return start, start + len(node.value)
        if self._positions is None:
            return self._strings.get(node, (0, len(self._text)))
        return self._positions[node]


def offsets_of_node(statement: Statement, node: cst.CSTNode) -> tuple[int, int]:
    """In the file."""
    shift = statement.start + (1 if statement.keyword == "@" else 0)
    start, end = _parsed(statement).offsets(node)
    return start + shift, end + shift


def parents_of_node(statement: Statement, node: cst.CSTNode) -> Sequence[cst.CSTNode]:
    """Within its statement, the nearest first."""
    return _parsed(statement).parents.get(node, ()) if node_of(statement) else ()


def node_of(statement: Statement) -> cst.CSTNode | None:
    """A clause comes without its block, and a decorator as an expression. Raises `BrokenStatementError`."""
    return None if statement.keyword in _NEVER_PARSED else _parsed(statement).node


class BrokenStatementError(UnreadableError):
    """libcst cannot parse a statement. If `check_syntax` finds a real error in the file, that is reported instead."""

    def __init__(self, statement: Statement) -> None:
        source = statement.outline.source
        super().__init__(
            "past a limit of the parser, such as 3,000 adjacent strings", *source.position(statement.start)
        )
        self.path = source.path


def _parsed(statement: Statement) -> Parsed:
    # Kept on the statement, because places refer to these very nodes.
    if statement.parsed is None:
        text, keyword = statement.text, statement.keyword
        if keyword in _AS_IF:
            text = _AS_IF[keyword] + text[len(keyword) :]
        if statement.code.endswith(":"):
            text += " pass"
        try:
            statement.parsed = parse_statement(text.removeprefix("@"), statement.outline)
        except UnreadableError:
            raise BrokenStatementError(statement) from None
    parsed: Parsed = statement.parsed
    return parsed


def parse_statement(text: str, outline: Outline) -> Parsed:
    """Statements with the same text share one tree, so a keystroke parses only the statement that it changed."""
    parsed: Parsed = outline.parsed_statements.get(text) or outline.parsed_statements.setdefault(text, Parsed(text))
    return parsed


def parse_module(text: str) -> cst.Module:
    may_be_deep = len(text) > _SHALLOW_LENGTH or sum(map(text.count, "([{")) > _SHALLOW_BRACKETS
    fault = _python_error(text) if may_be_deep else None
    if fault and any(phrase in str(fault) for phrase in _TOO_DEEP):
        raise fault
    try:
        return cst.parse_module(text + "\n")
    except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError, ValueError) as error:
        # Python's own message names the cause far better.
        line = getattr(error, "raw_line", 1)
        raise fault or _python_error(text) or UnreadableError("syntax error", line) from None


class _SoundDefinitions(set[int]):
    """Hashes of the top-level definitions that are known to parse."""


def check_syntax(source: Source, cache: Cache) -> None:
    """Raises `UnreadableError`, unless the syntax is only newer than this interpreter's."""
    sound_definitions = cache.in_memory(_SoundDefinitions)
    if len(sound_definitions) > _MAX_SOUND_DEFINITIONS:
        sound_definitions.clear()
    # After an edit, only the definition that changed is new.
    start = 0
    for stretch in _DEFINITION_START.split(source.text):
        if hash(stretch) not in sound_definitions and _python_error(stretch):
            above = "\n" * source.text.count("\n", 0, start)
            # The cut may have fallen inside a string, so only the rest of the file can tell.
            if error := _python_error(above + source.text[start:]):
                alone = _python_error(above + stretch)
                if alone and (str(alone), alone.line) == (str(error), error.line):
                    parse_module(above + stretch)
                parse_module(source.text)
            return
        sound_definitions.add(hash(stretch))
        start += len(stretch) + 2


def _python_error(text: str) -> UnreadableError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        return UnreadableError(f"syntax error: {error.msg}", error.lineno or 1, max(1, error.offset or 1))
    except (RecursionError, MemoryError):
        return UnreadableError("too complex: nested past Python's own limit")
    except ValueError as error:
        return UnreadableError(f"syntax error: {error}")
    return None


def sound_outline(outline: Outline) -> Outline:
    """Outlines a file whose f-strings reuse their quotes, as `f"{a["b"]}"` does. Raises `UnreadableError`."""
    if outline.is_sound:
        return outline
    source = outline.source
    parsed = Parsed(source.text)
    text = list(source.text)
    for node, _ in walk(parsed._module):
        if isinstance(node, cst.FormattedString | cst.TemplatedString):
            start, end = parsed.offsets(node)
            text[start:end] = '"' + "~" * (end - start - 2) + '"'
    return Outline(source, "".join(text))


@cache
def _child_fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if not field.name.startswith(_LAYOUT_FIELDS))


@cache
def _is_node(kind: type) -> bool:
    return issubclass(kind, cst.CSTNode)


def children(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Many times quicker than libcst's visitors, which rebuild every node and its whitespace."""
    for name in _child_fields(type(node)):
        child = getattr(node, name)
        if type(child) in (tuple, list):
            yield from child
        elif _is_node(child.__class__):
            yield child


def walk(node: cst.CSTNode, parents: Sequence[cst.CSTNode] = ()) -> Iterator[tuple[cst.CSTNode, Sequence[cst.CSTNode]]]:
    """Each node with its parents, the nearest first."""
    pending = [(node, parents)]
    while pending:
        node, parents = pending.pop()
        yield node, parents
        lineage = (node, *parents[:8])
        pending += [(child, lineage) for child in children(node)][::-1]


def dotted_name(node: cst.CSTNode) -> str:
    """`a.b.c` as written. A call or subscript on the way is passed over, and anything else is empty."""
    if type(node) is cst.Name:
        return node.value
    if type(node) is cst.Attribute:
        return f"{dotted_name(node.value)}.{node.attr.value}"
    if type(node) is cst.Call:
        return dotted_name(node.func) + "()"
    return dotted_name(node.value) + "[]" if type(node) is cst.Subscript else ""


def string_value(prefix: str, quote: str, body: str) -> str:
    if "\\" not in body or "r" in prefix:
        return body
    try:
        with warnings.catch_warnings(action="ignore"):
            # The space keeps a final quote or backslash in a piece of an f-string from ending the literal.
            text: str = ast.literal_eval(f"{quote}{body} {quote}")[:-1]
    except (SyntaxError, ValueError):
        return body
    # Escaped surrogates have no encoding on their own; a pair is one character to any JSON encoder.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
