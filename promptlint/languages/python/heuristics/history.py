"""Whether a call's message list grows from one call to the next."""

import re

import libcst as cst

from promptlint.languages.python.frames import Frame, line_location
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.syntax import dotted_name, node_of, walk
from promptlint.model import History, Request
from promptlint.recognize.framework import Sink
from promptlint.values.types import Call, Const, Seq

# A loop of at most this many turns bounds the history by itself.
FEW_TURNS = 10

_KEPT_BETWEEN_RUNS = from_all_frameworks(lambda framework: framework.kept_between_runs)
_BOUNDING_WORDS = re.compile(r"trim|truncat|summari[sz]|compact|condens|window|prun|maxlen|max_history", re.I)
_BOUNDING_OPTIONS = ("context_management", "truncation")


def history_of(call: cst.Call, frame: Frame, sink: Sink, request: Request) -> History | None:
    passed = [argument.value for argument in call.args if argument.keyword and argument.keyword.value in sink.messages]
    for argument in passed:
        for node, parents in walk(argument):
            is_whole = isinstance(node, cst.Name | cst.Attribute) and not any(
                isinstance(parent, cst.Attribute | cst.Dict) for parent in parents
            )
            if is_whole and (growth := _growth(dotted_name(node), frame.statement)):
                is_cut = any(isinstance(parent, cst.Subscript | cst.Call) for parent in parents)
                is_cut |= any(isinstance(parent, cst.CompFor) and parent.ifs for parent in parents)
                is_managed = request.more_arguments or any(option in request.arguments for option in _BOUNDING_OPTIONS)
                is_bounded = is_cut or is_managed or _is_bounded(dotted_name(node), frame)
                return History(line_location(growth).span, "unknown" if is_bounded else "nothing")
    return None


def _growth(name: str, call: Statement) -> Statement | None:
    """The first statement that adds to the list and runs again before the next call."""
    loops = [block for block in call.ancestors() if block.keyword in ("for", "while") and block.scope is call.scope]
    is_kept = _is_kept_between_runs(name)
    outlives_function = is_kept or (call.scope.keyword == "def" and not _assignments(name, call.scope))
    for block in [call.scope] if outlives_function else loops:
        adding = [
            statement
            for statement in block.descendants()
            if re.match(rf"{re.escape(name)}(\.append\(|\.extend\(|\s*\+=)", statement.code)
        ]
        if adding and (is_kept or not _assignments(name, block, only_fresh=True)):
            return adding[0]
    return None


def _is_kept_between_runs(name: str) -> bool:
    return any(store in name for store in _KEPT_BETWEEN_RUNS)


def _assignments(name: str, block: Statement, only_fresh: bool = False) -> list[Statement]:
    """`only_fresh`: those that do not build on the old value."""
    pattern = re.compile(rf"{re.escape(name)}\s*(:[^=]+)?=(?!=)")
    found = [statement for statement in block.descendants() if not statement.keyword and pattern.match(statement.code)]
    return [statement for statement in found if statement.code.count(name) == 1] if only_fresh else found


def _is_bounded(name: str, frame: Frame) -> bool:
    call = frame.statement
    code = call.outline.code
    if _BOUNDING_WORDS.search(code) or re.search(
        rf"del\s+{re.escape(name)}\b|\b{re.escape(name)}(\.pop\(|\([^()\n]*:)", code.replace("\n", " ")
    ):
        return True
    # Code that is handed the list, or whose result replaces it, may cut it.
    handed = re.compile(rf"(?:{re.escape(name)} ?= ?)?(?:await )?(?!print)[\w.]+\((?:[^()]*[ =])?{re.escape(name)}[,)]")
    if any(
        handed.match(statement.code)
        for statement in call.scope.descendants()
        if statement is not call and not statement.keyword
    ):
        return True
    is_parameter = name in re.findall(r"\w+", call.scope.code) if call.scope.keyword == "def" else False
    loops = [block for block in call.ancestors() if block.keyword in ("for", "while") and block.scope is call.scope]
    if is_parameter and not loops:
        # The caller owns the list, and may cut it.
        return True
    is_local = call.scope.keyword != "def" or is_parameter or bool(_assignments(name, call.scope))
    return is_local and not _is_kept_between_runs(name) and all(_has_few_turns(loop, frame) for loop in loops)


def _has_few_turns(loop: Statement, frame: Frame) -> bool:
    node, at_loop = node_of(loop), frame.context.at(loop)
    if isinstance(node, cst.While):
        if not isinstance(node.test, cst.Comparison | cst.BooleanOperation):
            return False
        limits = [
            at_loop.evaluate(comparison.comparator)
            for comparison, _ in walk(node.test)
            if isinstance(comparison, cst.ComparisonTarget)
            and isinstance(comparison.operator, cst.LessThan | cst.LessThanEqual)
        ]
    else:
        turns = at_loop.evaluate(node.iter) if isinstance(node, cst.For) else None
        if isinstance(turns, Seq):
            return len(turns.items) <= FEW_TURNS
        is_range = isinstance(turns, Call) and turns.name == "range" and turns.arguments
        limits = [turns.argument(min(1, len(turns.arguments) - 1))] if isinstance(turns, Call) and is_range else []
    # A limit that we cannot read may well be small.
    return any(not isinstance(limit, Const) or (limit.value or 0) <= FEW_TURNS for limit in limits)
