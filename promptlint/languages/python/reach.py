"""Tells which statements an edit can reach. It goes by names alone, so reading the whole file has the last word.

A statement is *needed* if reading had to parse it, and a *root* if reading starts from it. A *unit* is a function with
all that it holds, or any other statement of a module or class.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from keyword import kwlist

from promptlint.languages.python.outline import Outline, Statement
from promptlint.languages.python.selection import speaks_to_people

Key = tuple[str, str]

_WORD = re.compile(r"[^\W\d]\w*")
_NOT_NAMES = frozenset({*kwlist, "self", "cls"})
_DEFINITION = re.compile(r"(?:def|class) +(\w+)")
_JUMPS = frozenset({"return", "raise", "continue", "break", "global", "nonlocal"})


class Needed:
    """In any version of one file."""

    def __init__(self) -> None:
        self._keys: set[Key] = set()
        self.words: set[str] = set()

    def __contains__(self, statement: Statement) -> bool:
        return key_of(statement) in self._keys

    def add(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            if statement not in self:
                self._keys.add(key_of(statement))
                self.words |= _words_in(statement)

    def inside(self, block: Statement) -> list[Statement]:
        return [statement for statement in within(block) if statement in self]


class Version:
    def __init__(self, outline: Outline, roots: list[Statement], needed: Needed) -> None:
        self.outline = outline
        self.roots = roots
        self._needed = needed

    def counts(self, edited: Statement) -> bool:
        """Whether what is found may depend on its being there."""
        unit = unit_of(edited)
        if edited in self._needed or edited in self.roots or unit in self.roots:
            return True
        if speaks_to_people(edited) and edited.keyword != "raise":
            return False
        if _words_in(edited) & self._names_with_roots:
            return True
        changed = _changed_by(edited)
        if unit.keyword != "def" or unit is edited:
            is_field = unit.scope.keyword == "class" and not unit.name
            return bool(changed & self._needed.words or (is_field and self._needed.inside(unit.scope)))
        needed = self._needed.inside(unit)
        if needed and edited.is_bare_string:
            return True
        if needed and (edited.keyword in _JUMPS or "yield" in edited.code):
            is_repeated = any(block.keyword in ("for", "while") for block in edited.ancestors())
            return is_repeated or any(other.start > edited.start or other.keyword == "return" for other in needed)
        used_nearby = {word for other in needed for word in _words_in(other)}
        return bool(changed & used_nearby or _shared(edited) & self._needed.words)

    def reached(self, edited: list[Statement]) -> set[Statement]:
        """The units of these statements, which may be of another version, and those whose needed code uses them."""
        units = {unit_of(statement) for statement in edited if statement.outline is self.outline}
        pending, done = {name for statement in edited for name in names_of(statement)}, set[str]()
        pending.update(name for unit in units for name in self._given_by(unit))
        while pending:
            done.add(name := pending.pop())
            for offset in self.outline.mentions(name, 0, len(self.outline.code)):
                user = self.outline.statement_at(offset)
                if user and (user in self._needed or user.name == name) and (unit := unit_of(user)) not in units:
                    units.add(unit)
                    pending |= self._given_by(unit) - done
        return units

    def roots_for(self, units: set[Statement], edited: list[Statement]) -> list[Statement]:
        """Those in the units, around them, and in the definitions to which they pass values."""
        blocks = set(units)
        pending = [*edited, *(statement for unit in units for statement in self._needed.inside(unit))]
        while pending:
            for word in _words_in(pending.pop()) & self._definitions.keys():
                called = {definition for definition in self._definitions[word] if definition not in self.roots} - blocks
                blocks |= called
                pending += [statement for definition in called for statement in self._needed.inside(definition)]
        around = {block for unit in units for block in unit.ancestors()}
        return [root for root in self.roots if root in around or not blocks.isdisjoint((root, *root.ancestors()))]

    def _given_by(self, unit: Statement) -> set[str]:
        return names_of(unit).union(*map(_shared, self._needed.inside(unit)))

    @cached_property
    def _definitions(self) -> dict[str, list[Statement]]:
        by_name: dict[str, list[Statement]] = {}
        for found in _DEFINITION.finditer(self.outline.code):
            if (statement := self.outline.statement_at(found.start())) and statement.name:
                by_name.setdefault(found[1], []).append(statement)
        return by_name

    @cached_property
    def _names_with_roots(self) -> set[str]:
        return {block.name for root in self.roots for block in root.ancestors()}


def differences(old: Statement, new: Statement) -> tuple[list[Statement], list[Statement]]:
    """The statements that only the old block has, and those that only the new one has."""
    removed: list[Statement] = []
    added: list[Statement] = []
    was, now = ([side.outline.source.text[child.start : child.end] for child in side.children] for side in (old, new))
    for kind, first, last, start, end in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        gone, come = old.children[first:last], new.children[start:end]
        for before in gone if kind != "equal" else ():
            if after := next((other for other in come if other.text == before.text), None):
                come.remove(after)
                inner = differences(before, after)
                removed += inner[0]
                added += inner[1]
            else:
                removed += within(before)
        added += [statement for after in come if kind != "equal" for statement in within(after)]
    return removed, added


def key_of(statement: Statement) -> Key:
    """What tells it from one version of a file to the next."""
    return statement.scope.name, statement.text


def within(block: Statement) -> Iterator[Statement]:
    yield block
    yield from block.descendants()


def unit_of(statement: Statement) -> Statement:
    statement = statement.decorated
    functions = [block for block in statement.ancestors() if block.keyword == "def"]
    return functions[-1] if functions else statement


def names_of(statement: Statement) -> set[str]:
    """Those by which code outside its unit can see what it does."""
    unit = unit_of(statement)
    # Nobody names a constructor, or a field that is given by position.
    is_of_class = unit.scope.keyword == "class" and (not unit.name or unit.name.startswith("__"))
    return {unit.name, unit.scope.name if is_of_class else "", *_shared(statement)} - {""}


def _shared(statement: Statement) -> set[str]:
    """The attributes and the module's variables that it may change."""
    changed, unit = _changed_by(statement), unit_of(statement)
    if unit.keyword != "def" or unit is statement:
        return changed
    module = statement.outline.module
    attributes = {name.rpartition(".")[2] for name in statement.written if "." in name}
    outer = {name for name in changed if any(not writer.keyword for writer in module.writers(name))}
    return attributes | outer


def _changed_by(statement: Statement) -> set[str]:
    """A call that stands alone may change whatever it is given."""
    if statement.written or statement.keyword:
        # An annotation is no target.
        target = statement.code.partition(":")[0] if not statement.keyword else statement.code
        written = {word for name in statement.written for word in name.split(".")}
        return written.intersection(_WORD.findall(target)) - _NOT_NAMES
    return _words_in(statement)


def _words_in(statement: Statement) -> set[str]:
    """An f-string's fields are blanked with the rest of it, so they are taken from its text."""
    fields = re.findall(r"\{([^{}\n]+)", statement.text) if "{" in statement.text else ()
    return set(_WORD.findall(" ".join([statement.code, *fields]))) - _NOT_NAMES
