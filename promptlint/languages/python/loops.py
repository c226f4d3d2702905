"""The turns of a loop over a known list."""

import libcst as cst

from promptlint.languages.python.assignments import unpack
from promptlint.languages.python.flow import MAX_LOOP_TURNS
from promptlint.languages.python.frames import Context
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import items_of, ready


def turns_around(statement: Statement, context: Context) -> list[Context]:
    """The context on each turn of the nearest `for` around the statement. Just the one given, if they are unknown."""
    loops = (block for block in statement.ancestors() if block.keyword == "for" and block.scope is statement.scope)
    loop = next(loops, None)
    node = node_of(loop) if loop and loop not in context.bound else None
    if loop is None or not isinstance(node, cst.For):
        return [context]
    frame = context.at(loop)
    listed = items_of(frame.evaluate(node.iter), frame.location(node.iter))
    turns = (unpack(node.target, item.value, item.location) for item in listed[:MAX_LOOP_TURNS] if not item.spread)
    return [context.binding(loop, {name: ready(value) for name, value in turn.items()}) for turn in turns] or [context]
