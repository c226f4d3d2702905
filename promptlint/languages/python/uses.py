"""Follows an object forwards from the call that makes it: through variables, returns, imports and arguments."""

import re
from collections.abc import Collection, Iterator

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.classes import class_attribute
from promptlint.languages.python.expressions import expressions
from promptlint.languages.python.frames import Class, Context, Frame, Function
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.other_modules import module_word
from promptlint.languages.python.outline import Outline, Statement
from promptlint.languages.python.signatures import bind
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.values.types import Call, Map, Seq, Unknown, Value, options

# Past these, the object is part of a library's workings and no one use says much about it.
MAX_STATEMENTS = 40
MAX_FILES = 20
MAX_STEPS = 8000
_MAX_NESTING = 3


class Uses:
    def __init__(self, made: Call, frame: Frame, holders: Collection[str] = ()) -> None:
        """`holders` are the calls whose result stands for an object that they are given, or whose method they are."""
        self._made = made
        self._start = frame
        self._holders = holders
        self._evaluator = frame.context.evaluator
        self._pending = {frame.statement: frame.context}

    def is_it(self, value: Value, depth: int = 0) -> bool:
        return any(isinstance(option, Call) and self._stands_for_it(option, depth) for option in options(value))

    def _stands_for_it(self, call: Call, depth: int) -> bool:
        place, own = call.location, self._made.location
        if place.source.path == own.source.path and call.name == self._made.name and place.offsets == own.offsets:
            return True
        if call.name not in self._holders or depth >= _MAX_NESTING:
            return False
        callee = call.callee()
        owners = [callee.owner] if isinstance(callee, Unknown) and callee.owner else []
        held = (entry.value() for entry in (*call.arguments, *call.keywords.entries.values()))
        return any(self.is_it(value, depth + 1) for value in (*owners, *held))

    def nodes(self) -> Iterator[tuple[cst.CSTNode, Frame]]:
        """The calls and assignments of each statement that mentions it under one of its names."""
        done: set[Statement] = set()
        last_step = self._evaluator.steps_taken + MAX_STEPS
        while len(done) < MAX_STATEMENTS and (waiting := [found for found in self._pending if found not in done]):
            if self._evaluator.steps_taken > last_step:
                return
            statement = waiting[0]
            done.add(statement)
            frame = self._pending[statement].at(statement)
            self._evaluator.renew_budget()
            self._follow_names(frame)
            for node, inner in expressions(statement, frame, with_items=True):
                if isinstance(node, cst.Call) and statement is not self._start.statement:
                    self._follow_into(node, inner)
                if isinstance(node, cst.Call | cst.Assign | cst.AugAssign):
                    yield node, inner

    def _follow_names(self, frame: Frame) -> None:
        """The statement may give it another name, or return it."""
        statement, node = frame.statement, node_of(frame.statement)
        if isinstance(node, cst.Return) and node.value and self._is_in(frame.evaluate(node.value)):
            self._add_users(statement.scope.name, statement.scope)
        elif isinstance(node, cst.Assign | cst.AnnAssign) and node.value and self._is_in(frame.evaluate(node.value)):
            for name in statement.written:
                self._add_readers(name, frame)
        elif isinstance(node, cst.With):
            for opened in node.items:
                if opened.asname and self.is_it(frame.evaluate(opened.item)):
                    self._add_readers(dotted_name(opened.asname.name), frame)

    def _is_in(self, value: Value) -> bool:
        """A function may return it in a tuple or a dict."""
        items = [item.value for option in options(value) if isinstance(option, Seq) for item in option.items]
        items += [value.get(key) for key in value.entries] if isinstance(value, Map) else []
        return any(map(self.is_it, (value, *items)))

    def _follow_into(self, node: cst.Call, frame: Frame) -> None:
        """It may be passed to a function or a class of the project's."""
        function, call = frame.evaluate(node.func) if node.args else None, describe_call(node, frame)
        is_constructor = isinstance(function, Class)
        if isinstance(function, Class):
            function = class_attribute(function, "__init__", call)
        if not isinstance(function, Function):
            return
        bound = bind(function, call)
        if is_constructor:
            bound.pop("self", None)
        context = function.context.binding(function.statement, bound, frame)
        for name, value in bound.items():
            if name != "self" and self.is_it(value()):
                self._add(name, function.statement, context)

    def _add_readers(self, name: str, frame: Frame) -> None:
        scope = frame.statement.scope
        if name.startswith("self.") and scope.scope.keyword == "class":
            self._add(name, scope.scope, frame.context)
        elif scope.keyword == "module" or name in scope.outline.rebound_globals:
            self._add_users(name, frame.statement)
        else:
            self._add(name, scope, frame.context)

    def _add_users(self, name: str, definition: Statement) -> None:
        """In its own file, and in those that may import it."""
        root, files, outline = self._evaluator.root, self._evaluator.files, definition.outline
        self._add(name, outline.module, root)
        if definition.scope.keyword == "def" or name.startswith("_") or "." in name:
            return
        paths = [path for path in files.mentioning(name) if path != outline.source.path]
        if len(paths) > MAX_FILES:
            paths = sorted(set(paths).intersection(files.mentioning(module_word(outline.source.path))))
        for path in paths if len(paths) <= MAX_FILES else ():
            try:
                other = outline_of(files, path)
            except UnreadableError:
                continue
            for local in _imported_as(name, other):
                self._add(local, other.module, root)

    def _add(self, name: str, block: Statement, context: Context) -> None:
        outline = block.outline
        for offset in outline.mentions(name, block.header_end, block.end):
            statement = outline.statement_at(offset)
            if (
                statement
                and block.keyword == "module"
                and statement.scope.keyword == "def"
                and name in statement.scope.parameters
            ):
                # A parameter of the same name, which is followed if it is passed.
                continue
            if statement and statement.keyword not in ("import", "from", "def", "class", "@"):
                self._pending.setdefault(statement, context)


def _imported_as(name: str, outline: Outline) -> set[str]:
    """The names under which a file may use another's definition. Whether it is that one, evaluation tells."""
    names = {name} if re.search(rf"\w\.{name}\b", outline.code) or outline.star_imports else set()
    for statement in filter(None, map(outline.statement_at, outline.mentions(name, 0, len(outline.code)))):
        if statement.keyword == "from":
            names |= {local for local, full in statement.imports.names.items() if full == name}
    return names
