"""Which branches a program leaves out when its user sets nothing and nothing fails."""

import re

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.frames import Context, Frame
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.syntax import node_of
from promptlint.values.tracing import traced
from promptlint.values.types import truth

_COMPARES = re.compile(r"==| in |\.startswith\(")


def holds_by_default(test: cst.BaseExpression, frame: Frame) -> bool | None:
    frame.context.evaluator.renew_budget()
    try:
        return truth(traced(frame.evaluate(test)))
    except UnreadableError:
        # The fault is in code that the text itself does not depend on.
        return None


def is_skipped(clause: Statement, context: Context) -> bool:
    return clause.keyword == "except" or _is_taken(clause, context) is False


def is_dispatched_elsewhere(statement: Statement, context: Context) -> bool:
    """Whether it stands in a branch that a comparison rules out, as `if provider == "openai":` may."""
    compared = (block for block in _blocks_around(statement) if _COMPARES.search(block.clauses[0].code))
    return any(_is_taken(block, context) is False for block in compared)


def takes_one(clauses: list[Statement], context: Context) -> bool:
    return any(_is_taken(clause, context) for clause in clauses)


def is_return_skipped(ending: Statement, earlier: list[Statement], context: Context) -> bool:
    """It stands in a skipped branch, or after a `return` that is reached."""
    if any(is_skipped(block, context) for block in _blocks_around(ending)):
        return True
    return any(
        all(block.keyword in ("try", "with") or _is_taken(block, context) for block in _blocks_around(other))
        for other in earlier
    )


def _blocks_around(statement: Statement) -> list[Statement]:
    return [block for block in statement.ancestors() if block.start > statement.scope.start]


def _is_taken(clause: Statement, context: Context) -> bool | None:
    if clause.clauses[0].keyword != "if":
        return None
    *before, own = (_holds(one, context) for one in clause.clauses[: clause.clauses.index(clause) + 1])
    if own is False or True in before:
        return False
    return None if None in before else own


def _holds(clause: Statement, context: Context) -> bool | None:
    node = node_of(clause) if clause.keyword != "else" else None
    return holds_by_default(node.test, context.at(clause)) if isinstance(node, cst.If) else clause.keyword == "else"
