"""Finds the wasteful JSON that a model reads, by going back from messages and tools' results to where it is written."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import libcst as cst
from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.evaluator import Evaluator
from promptlint.languages.python.expressions import expressions
from promptlint.languages.python.frames import Function, Module, Site
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Outline, Statement, per_statement
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.model import JsonDump, Span, Tool
from promptlint.recognize.facts import FileFacts
from promptlint.text.strings import offsets_of
from promptlint.values.export import sure_words
from promptlint.values.json_text import JsonWriter
from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Const,
    Literal,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    constant,
    is_none,
    leaves,
    options,
    truth,
)

MAX_FUNCTION_DEPTH = 4
RETURN_STEPS = 300
# With more in a file, only the data that each writes out itself is weighed, so that an edit there stays quick.
MANY_TOOLS = 20
MAX_VALUES_SEARCHED = 2000
# A few accents cost little. Whole words in another script cost many times their size.
LEAST_ESCAPED_LETTERS = 12

_RESULT_CLASSES = ("ToolMessage", "FunctionMessage", "TextContent", "ToolResult")
_RESULT_TYPES = ("tool_result", "function_call_output")
# Bedrock's, and that of an MCP server which is written without the SDK.
_RESULT_KEYS = ("toolResult", "isError")
_TEXT_KEYS = ("content", "output", "text", "toolResult")
_TOOL_METHODS = ("_run", "_arun", "run", "forward", "execute", "call", "__call__")
_RUNNING = {"to_thread": 0, "run_in_executor": 1}
_RESULT_WORDS = (*_RESULT_CLASSES, *_RESULT_TYPES, "tool_call_id", "toolResult", '"isError', "'isError")
_MAY_BE_MESSAGE = re.compile(r"""role(?<=["']role)["']\s*:\s*["'](?:user|system|function)""")
_WRITES_JSON = re.compile(r"[\w.\[\]()]*\b(?:dumps|model_dump_json)\(")
_RETURNS_A_CALL = re.compile(r"return\s+(?:await\s+)?(?:self\.)?\w+\(")


class DumpFinder:
    def __init__(self, evaluator: Evaluator, other_tools: Iterable[str] = ()) -> None:
        """`other_tools` names those of the file that were not read."""
        self._evaluator = evaluator
        self._found: dict[Span, JsonDump] = {}
        self._followed: set[Statement] = set()
        self._prints_results = False
        self._tool_names = set(other_tools)

    def find(self, outline: Outline, facts: FileFacts, messages: list[Statement]) -> list[JsonDump]:
        """Those behind the prompts, tools and requests that were found in this file, and behind these messages."""
        self._tool_names |= {tool.name for tool in facts.tools}
        for span, owner in _dumped_parts(facts, self._evaluator):
            with suppress(UnreadableError, RecursionError):
                self._in_text(span, owner)
        # What a tool returns is data, and the prose on the way there is mostly error messages.
        self._evaluator.seeks_prose = False
        for tool in facts.tools:
            with suppress(UnreadableError, RecursionError):
                for function in self._functions_of(tool, outline):
                    self._in_returns(Function(function, self._evaluator.root), tool.span, 0)
        for statement in messages:
            with suppress(UnreadableError, RecursionError):
                self._in_messages(statement)
        return [replace(dump, is_printed=dump.is_result and self._prints_results) for dump in self._found.values()]

    def _statement_at(self, span: Span) -> Statement | None:
        outline = outline_of(self._evaluator.files, span.path)
        return outline.statement_at(outline.source.offsets(span)[0])

    def _in_text(self, span: Span, owner: Span | None) -> None:
        statement = self._statement_at(span)
        self._evaluator.renew_budget()
        for node, frame in expressions(statement, self._evaluator.root.at(statement)) if statement else ():
            if isinstance(node, cst.Call) and (site := Site(frame, node)).span == span:
                self._add(site, owner, is_result=False)

    def _functions_of(self, tool: Tool, reading: Outline) -> list[Statement]:
        """A tool that is written as data is answered by the function of its name."""
        statement = self._statement_at(tool.span) if tool.span.path.lower().endswith((".py", ".ipynb")) else None
        definition = statement.decorated if statement else None
        if definition and definition.keyword == "def":
            return [definition]
        if definition and definition.keyword == "class":
            return [method for method in definition.children if method.name in _TOOL_METHODS]
        outlines = dict.fromkeys([reading, *([statement.outline] if statement else [])])
        named = [
            outline.statement_at(offset)
            for outline in outlines
            for offset in _definitions(outline.module).get(tool.name, ())
        ]
        return list(filter(None, named))

    def _in_returns(self, function: Function, owner: Span | None, depth: int) -> None:
        definition = function.statement
        if definition in self._followed or depth > MAX_FUNCTION_DEPTH:
            return
        self._followed.add(definition)
        dumps = "dump" in definition.outline.source.text[definition.start : definition.end]
        for statement in definition.descendants():
            is_own = statement.keyword == "return" and statement.scope is definition
            node = node_of(statement) if is_own and (dumps or _RETURNS_A_CALL.match(statement.code)) else None
            if isinstance(node, cst.Return) and node.value:
                frame = function.context.at(statement)
                returned = node.value.expression if isinstance(node.value, cst.Await) else node.value
                self._evaluator.renew_budget(RETURN_STEPS if len(self._tool_names) <= MANY_TOOLS else 0)
                # Most functions write no JSON, and then only the function that they hand over to is worth a look.
                if isinstance(returned, cst.Call) and (not dumps or _is_dump(returned)):
                    value: Value = describe_call(returned, frame)
                else:
                    value = frame.evaluate(returned)
                self._in_value(value, owner, depth + 1, is_result=True)

    def _in_messages(self, statement: Statement) -> None:
        self._evaluator.renew_budget()
        for node, frame in expressions(statement, self._evaluator.root.at(statement)):
            if isinstance(node, cst.Call | cst.Dict):
                message = describe_call(node, frame) if isinstance(node, cst.Call) else frame.evaluate(node)
                fields = message.keywords if isinstance(message, Call) else message
                if isinstance(fields, Map) and (_is_result(message, fields) or "role" in fields.entries):
                    is_result = _is_result(message, fields)
                    self._in_value(message, None, 0, is_result=is_result)
                    self._prints_results |= is_result and _is_also_printed(fields, statement)

    def _in_value(self, value: Value, owner: Span | None, depth: int, *, is_result: bool) -> None:
        for leaf in leaves(value):
            site = getattr(leaf, "location", None)
            if (
                isinstance(site, Site)
                and isinstance(leaf, Call | Literal)
                and self._add(site, owner, is_result=is_result)
            ):
                continue
            for inner in _contents(leaf) if depth <= 2 * MAX_FUNCTION_DEPTH else ():
                is_inner_result = is_result or (isinstance(leaf, Map) and _is_result(leaf, leaf))
                self._in_value(inner, owner, depth + isinstance(leaf, Seq), is_result=is_inner_result)
            for function in self._functions_called(leaf) if isinstance(leaf, Call) and is_result else ():
                self._in_returns(function, owner, depth)

    def _functions_called(self, call: Call) -> Iterator[Function]:
        """A thread runs the function that it is given, and `getattr(tools, name)` may be any of that module's."""
        callee = call.argument(_RUNNING[call.name]) if call.name in _RUNNING else call.callee()
        for option in options(callee):
            holder = option.argument(0) if isinstance(option, Call) and option.name == "getattr" else None
            if isinstance(option, Function):
                yield option
            elif isinstance(holder, Module):
                members = outline_of(self._evaluator.files, holder.path).module.children
                yield from (
                    Function(member, self._evaluator.root)
                    for member in members
                    if member.keyword == "def" and member.name in self._tool_names
                )

    def _add(self, site: Site, owner: Span | None, *, is_result: bool) -> bool:
        """Whether the call writes JSON."""
        if not isinstance(site.node, cst.Call):
            return False
        call = describe_call(site.node, site.frame)
        is_standard = call.name == "dumps" and getattr(call.callee(), "dotted", "") == "json.dumps"
        if not (is_standard or call.name == "model_dump_json"):
            return False
        if site.span not in self._found and (dump := _as_dump(call, site, owner, is_result=is_result)):
            self._found[dump.span] = dump
        return True


def _is_dump(call: cst.Call) -> bool:
    return dotted_name(call.func) == "json.dumps"


def _as_dump(call: Call, site: Site, owner: Span | None, *, is_result: bool) -> JsonDump | None:
    data, indent, ensure_ascii = call.argument(0, "obj"), call.argument("indent"), call.argument("ensure_ascii")
    step = (
        " " * min(indent.value, 80) if isinstance(indent, Const) and isinstance(indent.value, int) else constant(indent)
    )
    escapes = call.name == "dumps" and (ensure_ascii is ABSENT or truth(ensure_ascii) is True)
    is_escaped = escapes and _letters_outside_ascii(data) >= LEAST_ESCAPED_LETTERS
    if call.keywords.rest or not (step is not None or is_escaped):
        return None
    written, compact, is_partial = "", "", True
    if isinstance(data, Map | Seq):
        usual = (", " if step is None else ",", ": ")
        as_written = JsonWriter(site, site.frame.origin, step, usual, escapes, sort_keys=False)
        compacted = as_written._replace(
            indent=None, separators=usual if step is None else (",", ":"), ensure_ascii=escapes and not is_escaped
        )
        text = as_written.text_of(data)
        written, compact, is_partial = sure_words(text), sure_words(compacted.text_of(data)), constant(text) is None
    statement = site.statement
    return JsonDump(
        name=statement.scope.name or next(iter(sorted(statement.written)), "<module>"),
        span=site.span,
        is_result=is_result,
        is_indented=step is not None,
        is_escaped=is_escaped,
        written=written,
        compact=compact,
        is_partial=is_partial,
        owner=owner,
    )


def _dumped_parts(facts: FileFacts, evaluator: Evaluator) -> Iterator[tuple[Span, Span | None]]:
    """Where the texts that reach a message hold the result of a call that may write JSON, and in which request."""
    texts = [
        (text, request.span)
        for request in facts.requests
        for text in (*request.system, *(block for message in request.messages for block in message.blocks))
    ]
    loose = [(prompt.whole or prompt.text, None) for prompt in facts.prompts if prompt.evidence != "wording"]
    spans = {part.span: owner for text, owner in reversed([*texts, *loose]) for part in text.parts}
    for span, owner in spans.items():
        if span.path.lower().endswith((".py", ".ipynb")):
            source = evaluator.files.source(span.path)
            if _WRITES_JSON.match(source.text, *source.offsets(span)):
                yield span, owner


@per_statement
def _definitions(module: Statement) -> dict[str, list[int]]:
    """By name, the offsets of the file's functions and methods."""
    offsets: dict[str, list[int]] = {}
    for found in re.finditer(r"def (\w+)\(", module.outline.code):
        offsets.setdefault(found[1], []).append(found.start())
    return offsets


def statements_with_messages(outline: Outline) -> list[Statement]:
    text = outline.source.text
    offsets = sorted(offset for word in _RESULT_WORDS for offset in offsets_of(word, text))
    results = list(map(outline.statement_at, offsets))
    roles = _MAY_BE_MESSAGE.finditer(text) if "dumps(" in text else ()
    messages = filter(None, (outline.statement_at(found.start()) for found in roles))
    dumping = [message for message in messages if "dumps(" in text[message.scope.start : message.scope.end]]
    return [
        statement
        for statement in dict.fromkeys([*results, *dumping])
        if statement and statement.keyword in ("", "return")
    ]


def _is_result(message: Value, fields: Map) -> bool:
    if (isinstance(message, Call) and message.name in _RESULT_CLASSES) or fields.entries.keys() & _RESULT_KEYS:
        return True
    return constant(fields.get("role")) in ("tool", "function") or constant(fields.get("type")) in _RESULT_TYPES


def _contents(value: Value) -> list[Value]:
    """What the model reads of a list of blocks, a block, a message, or a call that only hands its argument on."""
    if isinstance(value, Seq):
        return [item.value for item in value.items]
    if isinstance(value, Map):
        return [value.get(key) for key in _TEXT_KEYS if key in value.entries]
    if isinstance(value, Call) and value.name in (*_RESULT_CLASSES, "str", "dict"):
        return [value.argument(*_TEXT_KEYS, 0)]
    return []


def _is_also_printed(message: Map, statement: Statement) -> bool:
    names = [entry.location.text for key, entry in message.entries.items() if key in _TEXT_KEYS]
    scope = statement.scope
    printing = [inner.text for inner in scope.descendants() if inner.code.startswith("print(")]
    return any(name.isidentifier() and re.search(rf"[({{,]\s*{name}\b", text) for name in names for text in printing)


def _letters_outside_ascii(data: Value) -> int:
    texts = (value.text for value in islice(_reachable(data), MAX_VALUES_SEARCHED) if isinstance(value, Literal))
    return sum(letter.isalpha() and not letter.isascii() for text in texts if not text.isascii() for letter in text)


def _reachable(data: Value) -> Iterator[Value]:
    """The data, and whatever it may be taken from."""
    pending, seen = [data], set[Value]()
    while pending:
        value = pending.pop()
        if value in seen or is_none(value):
            continue
        seen.add(value)
        yield value
        if isinstance(value, Str | Choice):
            pending += leaves(value)
        elif isinstance(value, Seq):
            pending += [item.value for item in value.items]
        elif isinstance(value, Map):
            pending += map(value.get, value.entries)
        elif isinstance(value, Unknown) and value.owner:
            pending.append(value.owner)
