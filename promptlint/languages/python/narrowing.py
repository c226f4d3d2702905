"""Which of the texts that a variable may hold get past the tests of it, on the way to a statement."""

from collections.abc import Iterator

import libcst as cst

from promptlint.languages.python.flow import value_at_end, value_before
from promptlint.languages.python.frames import Frame
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import Choice, Value, choice, constant, options, truth

_LEAVING = ("return", "raise", "continue", "break")


def narrowed(name: str, value: Choice, frame: Frame) -> Value:
    """After `if name == "mock": return`, it is no longer "mock"."""
    texts = [option for option in value.options if constant(option) is not None]
    if not texts or name in frame.locals:
        return value
    ruled_out = set(_ruled_out(name, value, texts, frame))
    left = [option for option in value.options if option not in ruled_out]
    return choice(left) if left and ruled_out else value


def _ruled_out(name: str, value: Choice, texts: list[Value], frame: Frame) -> Iterator[Value]:
    context, statement = frame.context, frame.statement

    def giving(verdict: bool, clause: Statement, following: Statement) -> list[Value]:
        """The texts that give the clause's test this verdict, if nothing rebinds the name from `following` on."""
        is_about_it = (
            clause.keyword in ("if", "elif") and clause.outline.find(name, clause.start, clause.header_end) >= 0
        )
        node = node_of(clause) if is_about_it else None
        if not isinstance(node, cst.If) or value_before(name, following, context) is not value:
            return []
        tested = (text for text in texts if text in options(value_before(name, clause, context)))
        at = context.at(clause)
        return [text for text in tested if truth(at.with_locals({name: text}).evaluate(node.test)) is verdict]

    for inner in (statement, *statement.ancestors()):
        if inner is statement.scope:
            return
        if inner is not statement:
            for clause in inner.clauses[: inner.clauses.index(inner) + 1]:
                yield from giving(clause is not inner, clause, inner.children[0])
        for earlier in inner.siblings[: inner.clauses[0].index]:
            if earlier.keyword == "if" and earlier.children:
                taking = giving(True, earlier, inner.siblings[earlier.clauses[-1].index + 1])
                leaves = earlier.children[-1].keyword in _LEAVING
                yield from (
                    text for text in taking if leaves or text not in options(value_at_end(name, earlier, context))
                )
