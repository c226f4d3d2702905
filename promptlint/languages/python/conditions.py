"""Which branches of a function run, as far as the arguments of the current call decide that."""

import re
from collections.abc import Iterator

import libcst as cst

from promptlint.languages.python.frames import Context
from promptlint.languages.python.outline import Statement, per_statement
from promptlint.languages.python.patterns import matches
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import (
    truth,
)

_TESTING_BUILTINS = frozenset({"isinstance", "str", "list", "dict", "tuple"})
_VARIABLE = re.compile(r"(?<![\w.])(?!(?:if|elif|not|is|in|and|or)\b)[a-z_]\w*")


def reachable(keyword: str, block: Statement, context: Context) -> Iterator[Statement]:
    """The block's `return` or `continue` statements that the current call can reach."""
    for statement in block.children:
        if statement.keyword == keyword:
            yield statement
        elif statement.name or (keyword == "continue" and statement.keyword in ("for", "while")):
            continue
        elif block.outline.find(keyword, statement.header_end, statement.end) >= 0:
            runs = may_run(statement, context) if statement.clauses[0].keyword in ("if", "case") else None
            if runs is not False:
                yield from reachable(keyword, statement, context)
            if runs and statement.children[-1].keyword == keyword:
                return


def is_surely_reached(statement: Statement, block: Statement, context: Context) -> bool:
    around = statement.parent
    if around is None or around is block:
        return True
    is_taken = around.clauses[0].keyword == "if" and bool(may_run(around, context))
    return is_taken and is_surely_reached(around, block, context)


def may_run(clause: Statement, context: Context) -> bool | None:
    """Whether a clause of an `if` or a `match` is the one taken, where the arguments of the current call decide it."""
    is_reached: bool | None = True
    clauses = clause.siblings if clause.keyword == "case" else clause.clauses
    for candidate in clauses[: clauses.index(clause) + 1]:
        holds = _condition(candidate, context) if candidate.keyword != "else" else True
        if candidate is clause:
            return False if holds is False else is_reached and holds
        if holds:
            return False
        is_reached = None if holds is None else is_reached
    return None


def _condition(clause: Statement, context: Context) -> bool | None:
    if clause.keyword == "case":
        return matches(clause, context)
    if clause not in context.verdicts:
        # A test that leads back to itself is undecided there.
        context.verdicts[clause] = None
        node = node_of(clause) if context.evaluator.callers or _may_be_decided(clause, context) else None
        if isinstance(node, cst.If):
            context.verdicts[clause] = truth(context.at(clause).evaluate(node.test))
    return context.verdicts[clause]


def _may_be_decided(clause: Statement, context: Context) -> bool:
    """Only a test on the arguments, or on local variables beside them, is likely to be."""
    if not context.bound:
        return False
    bound = {name for block in clause.ancestors() for name in context.bound.get(block, ())} - {"self", "cls"}
    others = _tested_variables(clause) - bound
    is_local = clause.scope in context.bound and all(map(clause.scope.writers, others))
    if others and not is_local:
        return False
    # A method may also work out a name from that of its class.
    return bool(bound) or (is_local and clause.outline.code.find("__name__", clause.scope.start, clause.start) >= 0)


@per_statement
def _tested_variables(clause: Statement) -> set[str]:
    return set(_VARIABLE.findall(clause.code)) - _TESTING_BUILTINS
