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
from promptlint.project.files import Files, remembered
from promptlint.values.types import ready

# A class that is used more widely is a library's, and its subclasses are adapters.
MAX_FILES = 25
MAX_SUBCLASSES = 16

_OWN_NAME = re.compile(r"self\.(\w+)")
_BASES = re.compile(r"class \w+\(([^()]*)")
_WORD = re.compile(r"\w+")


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
    subclasses = _subclasses(base, root)
    read = set(_OWN_NAME.findall(base.outline.code, base.start, base.end)) if subclasses else set()
    return [
        Variant(of.statement.name, _place_of(of), root.binding(method, {"self": ready(some_instance(of))}))
        for of in subclasses
        if _overrides(of.statement, read) and not _replaces(of.statement, method)
    ]


def _overrides(subclass: Statement, names: set[str]) -> bool:
    """In its body, or by an assignment in its constructor."""
    constructors = subclass.writers("__init__")
    return any(subclass.writers(name) or any(one.writers(f"self.{name}") for one in constructors) for name in names)


def _replaces(subclass: Statement, method: Statement) -> bool:
    """It overrides the method, and does not call the base's."""
    code = subclass.outline.code[subclass.start : subclass.end]
    return bool(subclass.writers(method.name)) and f").{method.name}(" not in code


def _subclasses(base: Statement, root: Context) -> list[Class]:
    files = root.evaluator.files
    children = _deriving_from(files, base.name)
    if len(children) > MAX_SUBCLASSES:
        return []
    below = [statement for child in children for statement in _deriving_from(files, child.name)]
    statements = dict.fromkeys(children + below if len(children + below) <= MAX_SUBCLASSES else children)
    found = [Class(statement, root) for statement in statements]
    return [of for of in found if any(is_same(ancestor.statement, base) for ancestor in lineage(of)[1:])]


@remembered
def _deriving_from(files: Files, name: str) -> list[Statement]:
    """The classes that list something of this name among their bases."""
    found, paths = [], files.mentioning(name)
    for path in paths if len(paths) <= MAX_FILES else ():
        try:
            for match in _BASES.finditer(files.source(path).text):
                is_listed = name in match[1] and name in _WORD.findall(match[1])
                statement = outline_of(files, path).statement_at(match.start()) if is_listed else None
                found += [statement] if statement and statement.keyword == "class" else []
        except UnreadableError:
            continue
    return found


def _place_of(of: Class) -> Span:
    for constructor in of.statement.writers("__init__")[-1:]:
        for statement, node in super_calls(constructor):
            return of.context.at(statement).location(node).span
    return line_location(of.statement).span
