"""Messages that make a history hold the same text over and over."""

from collections.abc import Collection, Iterator, Sequence

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.frames import Function, Site
from promptlint.languages.python.hooks import PythonHooks
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime.function_uses import caller_of, passed_for, use_at
from promptlint.languages.python.runtime.sites import is_inside, last_name, loops_around, statements_with, variable_name
from promptlint.languages.python.runtime.trail import results_of
from promptlint.languages.python.runtime.variables import Change, Variable, changes_to, variable_at
from promptlint.languages.python.syntax import node_of
from promptlint.recognize.messages import as_message
from promptlint.values.types import Literal, Value, constant, items_of, known, leaves

MAX_DEPTH = 10
# With holes and less fixed text than this, a system message is a note for the turn, and not the prompt again.
SHORTEST_REPEATED = 200

_RENDERING = ("join", "dumps", "dump", "str", "repr", "format", "render", "get_buffer_string", "dedent")


def is_system_text(growth: Change) -> bool:
    """Whether it adds a system message that says the same each time."""
    if growth.value is None or not isinstance(growth.value.node, cst.BaseExpression):
        return False
    value = growth.value.frame.evaluate(growth.value.node)
    added = [item.value for item in items_of(value, growth.site) if not item.optional] if growth.is_spread else [value]
    for message in (as_message(item, PythonHooks.message_calls) for item in added):
        if message and message.role == "system":
            fixed = sum(len(leaf.text) for leaf in leaves(message.content) if isinstance(leaf, Literal))
            if constant(known(message.content)) or fixed >= SHORTEST_REPEATED:
                return True
    return False


def is_user_message(growth: Change) -> bool:
    if growth.is_spread or growth.value is None or not isinstance(growth.value.node, cst.BaseExpression):
        return False
    message = as_message(growth.value.frame.evaluate(growth.value.node), PythonHooks.message_calls)
    return message is not None and message.role == "user"


def renewed_system_text(variable: Variable, loops: Sequence[Statement]) -> Value | None:
    """What each turn puts in place of the first message's text, as `messages[0]["content"] = prompt()` does."""
    reading = variable.site.statement
    for statement in statements_with(variable.name, reading.scope):
        node = node_of(statement) if statement.code.startswith(f"{variable.name}(0)") else None
        is_each_turn = any(is_inside(statement, loop) for loop in loops) or not loops
        if isinstance(node, cst.Assign) and is_each_turn and statement.parent in [*reading.ancestors()]:
            value = variable.site.frame.context.at(statement).evaluate(node.value)
            message = as_message(value, PythonHooks.message_calls)
            return message.content if message else value
    return None


def embeds(growth: Change, holders: Collection[Variable]) -> bool:
    """Whether it adds a message whose text spells out the list that these variables hold."""
    names = {holder.name for holder in holders}
    pending = [(growth.value, False, 0)] if growth.value else []
    seen = set()
    while pending:
        site, is_text, depth = pending.pop()
        variable = variable_at(site) if variable_name(site.node) in names else None
        if variable and any(map(variable.is_same_as, holders)):
            if is_text:
                return True
        elif depth < MAX_DEPTH and (site.statement, site.node, is_text) not in seen:
            seen.add((site.statement, site.node, is_text))
            pending += [(part, is_text or renders, depth + 1) for part, renders in _made_from(site)]
    return False


def _made_from(site: Site) -> Iterator[tuple[Site, bool]]:
    """What goes whole into the value, each with whether it is turned into text there."""
    node, frame = site.node, site.frame
    parts: list[cst.CSTNode] = []
    renders = isinstance(node, cst.FormattedString)
    if isinstance(node, cst.Name) and frame.statement.scope.keyword != "class":
        yield from _sources(site, node.value)
    elif isinstance(node, cst.Dict | cst.List | cst.Tuple):
        parts = [element.value for element in node.elements]
    elif isinstance(node, cst.FormattedString):
        parts = [part.expression for part in node.parts if isinstance(part, cst.FormattedStringExpression)]
    elif isinstance(node, cst.ConcatenatedString | cst.BinaryOperation):
        parts = [node.left, node.right]
    elif isinstance(node, cst.ListComp | cst.GeneratorExp):
        parts = [node.for_in.iter]
    elif isinstance(node, cst.Subscript) and isinstance(node.slice[0].slice, cst.Slice):
        parts = [node.value]
    elif isinstance(node, cst.Call):
        renders = last_name(node) in _RENDERING
        call = describe_call(node, frame)
        if renders or as_message(call, PythonHooks.message_calls):
            parts = [argument.value for argument in node.args]
        elif isinstance(function := known(call.callee()), Function):
            yield from ((result, False) for result in results_of(function, site))
    yield from ((Site(frame, part), renders) for part in parts)


def _sources(site: Site, name: str) -> Iterator[tuple[Site, bool]]:
    scope = site.statement.scope
    if scope.keyword == "def" and name in scope.parameters:
        caller = caller_of(site.frame)
        use = use_at(caller, scope) if caller else None
        if passed := use and passed_for(use, name):
            yield passed, False
    for change in changes_to(Variable(name, scope, site)):
        if change.kind in ("assign", "grow") and change.value:
            yield change.value, False
        # Text that is built up in a loop holds what the loop goes over.
        for loop in loops_around(change.site.statement)[:1] if change.kind == "grow" else ():
            if loop not in loops_around(site.statement) and isinstance(node := node_of(loop), cst.For):
                yield Site(site.frame.context.at(loop), node.iter), isinstance(change.site.node, cst.AugAssign)
