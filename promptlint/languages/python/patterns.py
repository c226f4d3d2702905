"""Whether a `case` of a `match` fits its subject."""

import re

import libcst as cst

from promptlint.languages.python.frames import Context
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import constant

_ANY_CASE = re.compile(r"case +_ *:")
_PLAIN_CASE = re.compile(r'case +(?:(?:"~*"|\w++\.[\w.]++)[ |]*+)++:')


def matches(case: Statement, context: Context) -> bool | None:
    """Only patterns of texts and dotted names are decided."""
    if _ANY_CASE.fullmatch(case.code):
        return True
    if case.parent is None or not _PLAIN_CASE.fullmatch(case.code) or not (context.bound or context.evaluator.callers):
        return None
    subject, pattern = node_of(case.parent), node_of(case)
    if not (isinstance(subject, cst.If) and isinstance(pattern, cst.If)):
        return None
    given = constant(context.at(case.parent).evaluate(subject.test))
    ways: list[cst.BaseExpression] = []
    rest = pattern.test
    while isinstance(rest, cst.BinaryOperation):
        ways, rest = [*ways, rest.right], rest.left
    texts = [constant(context.at(case).evaluate(way)) for way in (*ways, rest)]
    return None if given is None or None in texts else given in texts
