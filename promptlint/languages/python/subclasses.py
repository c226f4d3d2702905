"""The subclasses that fill in what a base class sends, by overriding a method or an attribute that it reads."""

import re
from typing import NamedTuple

from promptlint.errors import UnreadableError
from promptlint.languages.python.classes import lineage, super_calls
from promptlint.languages.python.frames import Class, Context, is_same, line_location
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.signatures import some_instance
from promptlint.model import Span
from promptlint.values.types import ready

# A class that is used more widely is a library's, and its subclasses are adapters.
MAX_FILES = 25
MAX_SUBCLASSES = 16

_OWN_NAME = re.compile(r"\bself\.(\w+)")


class Variant(NamedTuple):
    name: str
    span: Span
    """Its call of the base's constructor, or else its first line."""
    context: Context
    """Inside the base's method, with `self` as one of the subclass."""


def variants_of(statement: Statement, root: Context) -> list[Variant]:
    method, base = statement.scope, statement.scope.scope
    if method.keyword != "def" or base.keyword != "class" or next(iter(method.parameters), "") != "self":
        return []
    read = set(_OWN_NAME.findall(base.outline.code, base.start, base.end))
    return [
        Variant(of.statement.name, _place_of(of), root.binding(method, {"self": ready(some_instance(of))}))
        for of in _subclasses(base, root)
        if any(of.statement.writers(name) for name in read) and not _replaces(of.statement, method)
    ]


def _replaces(subclass: Statement, method: Statement) -> bool:
    """It overrides the method, and does not call the base's."""
    code = subclass.outline.code[subclass.start : subclass.end]
    return bool(subclass.writers(method.name)) and f").{method.name}(" not in code


def _subclasses(base: Statement, root: Context) -> list[Class]:
    files, found = root.evaluator.files, []
    deriving = re.compile(rf"\bclass \w+\([^()]*\b{base.name}\b")
    paths = files.mentioning(base.name)
    for path in paths if len(paths) <= MAX_FILES else ():
        try:
            for match in deriving.finditer(files.source(path).text):
                statement = outline_of(files, path).statement_at(match.start())
                found += [Class(statement, root)] if statement and statement.keyword == "class" else []
        except UnreadableError:
            continue
    if len(found) > MAX_SUBCLASSES:
        return []
    return [of for of in found if any(is_same(ancestor.statement, base) for ancestor in lineage(of)[1:])]


def _place_of(of: Class) -> Span:
    for constructor in of.statement.writers("__init__")[-1:]:
        for statement, node in super_calls(constructor):
            return of.context.at(statement).location(node).span
    return line_location(of.statement).span
