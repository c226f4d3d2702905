"""What code does with a response's tool calls.

The response is followed forwards, through variables and into the project's functions. Any use that is not
understood ends the search with no verdict: calling a tool unused when it is used would be a false alarm.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.frames import Context, Frame, Function, line_location
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.selection import statements_mentioning
from promptlint.languages.python.signatures import signature_of
from promptlint.languages.python.syntax import dotted_name, node_of, walk
from promptlint.model import Dispatch, Span
from promptlint.values.types import Map, Value, constant, items_of, known

MAX_FUNCTIONS = 12

# Parts of a response from which no tool's name can be read.
_WITHOUT_TOOL_NAMES = frozenset(
    [
        "text",
        "output_text",
        "parsed",
        "output_parsed",
        "refusal",
        "usage",
        "usage_metadata",
        "id",
        "call_id",
        "toolUseId",
        "role",
        "model",
        "stop_reason",
        "finish_reason",
        "stopReason",
        "type",
    ]
)
_ARGUMENTS = frozenset({"input", "arguments", "args"})
_TOOL_WORDS = re.compile(r"tool_use|toolUse|tool_call|function_call|ToolUse|FunctionCall")
_HARMLESS_CALLS = re.compile(
    r"print|len|isinstance|hasattr|bool|any|all|debug|info|warning|error|exception|echo|\w*(Error|Exception)"
)
_PASSING_CALLS = frozenset(["list", "tuple", "next", "iter", "enumerate", "reversed", "dict", "loads"])
_TOOL_RESULTS = from_all_frameworks(lambda framework: framework.tool_results)
_REFUSAL = re.compile(
    r"raise|unknown|unsupported|unrecogni|unexpected|invalid|error|desconocid"
    r"|not (found|implemented|supported|available)|no such",
    re.I,
)


class _Part(Enum):
    RESPONSE = auto()
    """The response, or anything in it that may hold a tool call."""
    NAME = auto()
    ARGUMENTS = auto()


class _NotUnderstood(Exception):
    pass


def dispatch_of(call: cst.Call, frame: Frame, tools: Sequence[str]) -> Dispatch | None:
    tracer = _ResponseTracer({dotted_name(argument.value) for argument in call.args})
    try:
        parents = next(parents for node, parents in walk(node_of(frame.statement) or call) if node is call)
        tracer.use(_Part.RESPONSE, call, parents, frame)
        tracer.follow_returns()
        tracer.check_arguments()
    except _NotUnderstood:
        return None
    if tracer.dispatcher is None:
        is_unread = tracer.reads_text and not (
            tracer.escapes or tracer.reads_calls or _TOOL_WORDS.search(frame.statement.outline.source.text)
        )
        return Dispatch(frame.location(call).span, reads_calls=False) if is_unread else None
    # With branches for few of the tools, this is more likely special handling than the dispatcher.
    if 2 * len(tracer.handled & set(tools)) < len(set(tools)):
        return None
    return Dispatch(tracer.dispatcher, reads_calls=True, handled=tuple(sorted(tracer.handled)))


class _ResponseTracer:
    def __init__(self, sent: set[str]) -> None:
        self._sent = sent
        """The variables that the request was given."""
        self._returning: list[Frame] = []
        self.handled: set[str] = set()
        self.dispatcher: Span | None = None
        self.reads_text = False
        self.reads_calls = False
        self.escapes = False
        self._is_table = False
        self._guards: set[Statement] = set()
        """The branches that test the name, and the statements that hand it on."""
        self._runs: list[tuple[cst.Arg, cst.Call, Frame]] = []
        """The calls that are given a tool's arguments."""
        self._followed: set[tuple[Statement, str, _Part]] = set()

    def follow_returns(self) -> None:
        while self._returning and self.dispatcher is None:
            frame = self._returning.pop()
            self._follow_callers(frame.statement.scope, frame.context)

    def check_arguments(self) -> None:
        """A call that gets the arguments whatever the name is may be how the remaining tools are run."""
        while self._runs and not self._is_table:
            argument, call, frame = self._runs.pop()
            if frame.statement in self._guards:
                self._enter(_Part.ARGUMENTS, argument, call, frame)
            elif self._guards.isdisjoint(frame.statement.ancestors()):
                raise _NotUnderstood

    def _enter(self, part: _Part, argument: cst.Arg, call: cst.Call, frame: Frame) -> None:
        callee = known(frame.evaluate(call.func))
        if not isinstance(callee, Function):
            raise _NotUnderstood
        names = [parameter.name.value for parameter in signature_of(callee.statement).positional]
        names = names[1:] if callee.receiver is not None else names
        position = call.args.index(argument)
        if argument.star or (not argument.keyword and position >= len(names)):
            raise _NotUnderstood
        name = argument.keyword.value if argument.keyword else names[position]
        self._follow(part, name, callee.statement, callee.context)

    def _follow(self, part: _Part, name: str, scope: Statement, context: Context) -> None:
        if (scope, name, part) in self._followed:
            return
        self._followed.add((scope, name, part))
        if len({followed[0] for followed in self._followed}) > MAX_FUNCTIONS:
            raise _NotUnderstood
        for statement in scope.descendants():
            root = (
                node_of(statement)
                if re.search(rf"\b{re.escape(name)}\b", statement.text) and not statement.name
                else None
            )
            for node, parents in walk(root) if root else ():
                if isinstance(node, cst.Name) and node.value == name and _is_read(node, parents):
                    self.use(part, node, parents, context.at(statement))

    def use(self, part: _Part, node: cst.CSTNode, parents: Sequence[cst.CSTNode], frame: Frame) -> None:
        """Looks at what is done with `node`, which is this part of the response."""
        parent, above = (parents[0], parents[1:]) if parents else (None, ())
        key = _key_read(node, parents)
        if key is not None and part is not _Part.NAME:
            call = above[0] if above and isinstance(parent, cst.Attribute) else None
            depth = 2 if isinstance(call, cst.Call) and call.func is parent else 1
            self._read(part, key, parents[depth - 1], parents[depth:], frame)
        elif isinstance(parent, cst.Assign | cst.AnnAssign | cst.NamedExpr | cst.For | cst.CompFor | cst.WithItem):
            self._bind(part, parent, frame)
        elif isinstance(parent, cst.Arg) and isinstance(above[0], cst.Call):
            self._pass(part, parent, above[0], above[1:], frame)
        elif isinstance(parent, cst.Await | cst.BooleanOperation | cst.ListComp | cst.GeneratorExp) or (
            isinstance(parent, cst.IfExp) and parent.test is not node
        ):
            self.use(part, parent, above, frame)
        elif part is _Part.NAME:
            self._use_name(node, parents, frame)
        elif isinstance(parent, cst.Return | cst.Yield | cst.Element | cst.DictElement) and part is _Part.RESPONSE:
            is_history = any(isinstance(outer, cst.Dict) for outer in parents[:2]) and "role" in frame.statement.text
            self.escapes |= not is_history
            if isinstance(parent, cst.Return):
                self._returning.append(frame)
            elif not is_history:
                raise _NotUnderstood

    def _read(self, part: _Part, key: str, node: cst.CSTNode, parents: Sequence[cst.CSTNode], frame: Frame) -> None:
        is_chat_text = key == "content" and frame.location(node).text.endswith(("message.content", "delta.content"))
        if part is _Part.ARGUMENTS:
            return
        if key in _WITHOUT_TOOL_NAMES or is_chat_text:
            self.reads_text |= is_chat_text or key.endswith(("text", "parsed"))
            return
        inner = _Part.NAME if key == "name" else _Part.ARGUMENTS if key in _ARGUMENTS else part
        self.reads_calls |= inner is not _Part.RESPONSE
        self.use(inner, node, parents, frame)

    def _bind(self, part: _Part, node: cst.CSTNode, frame: Frame) -> None:
        if isinstance(node, cst.Assign):
            targets: list[cst.CSTNode] = [assigned.target for assigned in node.targets]
        elif isinstance(node, cst.WithItem):
            targets = [node.asname.name] if node.asname else []
        else:
            targets = [node.target] if isinstance(node, cst.AnnAssign | cst.NamedExpr | cst.For | cst.CompFor) else []
        for target in targets:
            for variable in (
                [element.value for element in target.elements] if isinstance(target, cst.Tuple) else [target]
            ):
                if not isinstance(variable, cst.Name):
                    raise _NotUnderstood
                self._follow(part, variable.value, frame.statement.scope, frame.context)

    def _pass(
        self, part: _Part, argument: cst.Arg, node: cst.Call, parents: Sequence[cst.CSTNode], frame: Frame
    ) -> None:
        call = describe_call(node, frame)
        if call.name in _PASSING_CALLS:
            self.use(part, node, parents, frame)
        elif part is _Part.ARGUMENTS:
            if not (_HARMLESS_CALLS.fullmatch(call.name) or call.name in ("dumps", "str", "repr")):
                self._runs.append((argument, node, frame))
        elif call.name == "get" and part is _Part.NAME and isinstance(node.func, cst.Attribute) and len(node.args) == 1:
            self._table(frame.evaluate(node.func.value), frame)
        elif isinstance(known(call.callee()), Function):
            if part is _Part.NAME:
                self._guards.add(frame.statement)
            self._enter(part, argument, node, frame)
        elif call.name in ("append", "extend") and part is _Part.RESPONSE and isinstance(node.func, cst.Attribute):
            # A history is only sent back; another list may be a queue of calls to run.
            if not self._is_history(dotted_name(node.func.value)):
                self._follow(part, dotted_name(node.func.value), frame.statement.scope, frame.context)
                self.escapes = True
        elif call.name == "getattr" and part is _Part.RESPONSE and (key := constant(call.argument(1))):
            self._read(part, key, node, parents, frame)
        elif _HARMLESS_CALLS.fullmatch(call.name):
            self.escapes |= call.name == "print"
        elif not (part is _Part.NAME and call.name in _TOOL_RESULTS):
            raise _NotUnderstood

    def _is_history(self, name: str) -> bool:
        return name in self._sent or re.search("messages|history|conversation|contents|input", name, re.I) is not None

    def _follow_callers(self, function: Statement, context: Context) -> None:
        """A function that returns the response leaves the tool calls to its callers. These are those in its file."""
        if (function, "return", _Part.RESPONSE) in self._followed:
            return
        self._followed.add((function, "return", _Part.RESPONSE))
        for statement in statements_mentioning(function.outline, function.name):
            root = None if statement.name else node_of(statement)
            for node, parents in walk(root) if root else ():
                if isinstance(node, cst.Call) and dotted_name(node.func).removeprefix("self.") == function.name:
                    self.use(_Part.RESPONSE, node, parents, context.evaluator.root.at(statement))

    def _use_name(self, node: cst.CSTNode, parents: Sequence[cst.CSTNode], frame: Frame) -> None:
        parent, statement = parents[0], frame.statement
        if statement.keyword == "match" and isinstance(parent, cst.If):
            for case in statement.children:
                self._case(case, frame)
        elif isinstance(parent, cst.Comparison) and parent.left is node and len(parent.comparisons) == 1:
            self._comparison(parent.comparisons[0], frame)
        elif isinstance(parent, cst.Index) and isinstance(parents[2], cst.Subscript):
            self._table(frame.evaluate(parents[2].value), frame)
        elif isinstance(parent, cst.FormattedStringExpression):
            if re.search(
                r"\b(getattr|globals|locals|eval|exec|import_module|post|get|run)\(", statement.code
            ) or not re.search(r"\s", frame.location(parents[1]).text):
                raise _NotUnderstood
        elif not (
            isinstance(parent, cst.DictElement) and re.search(r"""["'](role|type|response)["']""", statement.text)
        ):
            raise _NotUnderstood

    def _comparison(self, comparison: cst.ComparisonTarget, frame: Frame) -> None:
        other, clause = frame.evaluate(comparison.comparator), frame.statement
        if isinstance(comparison.operator, cst.In | cst.NotIn) and isinstance(other, Map):
            # The look-up that it guards is the dispatch.
            self._table(other, frame)
            return
        if clause.keyword not in ("if", "elif") or not isinstance(comparison.operator, cst.Equal | cst.In):
            raise _NotUnderstood
        self._guards.add(clause)
        listed = isinstance(comparison.operator, cst.In)
        self._handle(
            [item.value for item in items_of(other, line_location(clause))] if listed else [other], clause.clauses[0]
        )
        if clause is clause.clauses[-1] or clause.clauses[-1].keyword == "else":
            _require_refusal(_otherwise(clause.clauses[-1]))

    def _case(self, case: Statement, frame: Frame) -> None:
        node = node_of(case)
        if not isinstance(node, cst.If):
            raise _NotUnderstood
        if isinstance(node.test, cst.Name):
            _require_refusal(case.children)
        else:
            self._guards.add(case)
            self._handle(
                [frame.context.at(case).evaluate(pattern) for pattern in _alternatives(node.test)], frame.statement
            )

    def _table(self, table: Value, frame: Frame) -> None:
        if not isinstance(table, Map) or table.rest:
            raise _NotUnderstood
        self._is_table = True
        self.handled |= table.entries.keys()
        self.dispatcher = self.dispatcher or table.location.span

    def _handle(self, values: list[Value], dispatcher: Statement) -> None:
        names = [constant(value) for value in values]
        if None in names:
            raise _NotUnderstood
        self.handled.update(filter(None, names))
        self.dispatcher = self.dispatcher or line_location(dispatcher).span


def _is_read(node: cst.Name, parents: Sequence[cst.CSTNode]) -> bool:
    parent = parents[0]
    written = [getattr(parent, name, None) for name in ("attr", "keyword", "target")]
    in_target = (
        isinstance(parent, cst.Element) and len(parents) > 2 and getattr(parents[2], "target", None) is parents[1]
    )
    return not (in_target or isinstance(parent, cst.AsName) or any(node is target for target in written))


def _key_read(node: cst.CSTNode, parents: Sequence[cst.CSTNode]) -> str | None:
    """The attribute or key read from the node; empty for a position."""
    parent = parents[0] if parents else None
    if isinstance(parent, cst.Subscript) and parent.value is node:
        index = getattr(parent.slice[0].slice, "value", None)
        return index.raw_value if isinstance(index, cst.SimpleString) else ""
    if not isinstance(parent, cst.Attribute):
        return None
    call = parents[1] if len(parents) > 1 else None
    if (
        parent.attr.value == "get"
        and isinstance(call, cst.Call)
        and call.args
        and isinstance(key := call.args[0].value, cst.SimpleString)
    ):
        return key.raw_value
    return parent.attr.value


def _alternatives(pattern: cst.BaseExpression) -> Iterator[cst.BaseExpression]:
    if isinstance(pattern, cst.BinaryOperation):
        yield from (*_alternatives(pattern.left), *_alternatives(pattern.right))
    else:
        yield pattern


def _otherwise(last: Statement) -> list[Statement]:
    """What runs for a name that no clause took."""
    if last.keyword == "else":
        return last.children
    leaves_early = last.children[-1].keyword in ("return", "continue")
    following = last.siblings[last.index + 1 :] if leaves_early else []
    return [] if following and following[0].keyword == "if" else following


def _require_refusal(statements: Sequence[Statement]) -> None:
    """A default branch that does real work may be how the remaining tools are run."""
    text = "\n".join(statement.outline.source.text[statement.start : statement.end] for statement in statements)
    if "(" in text and not _REFUSAL.search(text):
        raise _NotUnderstood
