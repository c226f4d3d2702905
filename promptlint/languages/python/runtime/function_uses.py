"""Where the project calls a function, or hands it to code that will."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.callers import as_called
from promptlint.languages.python.expressions import calls_to, expressions
from promptlint.languages.python.frames import Class, Context, Frame, Function, Site, is_same
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime.sites import function_called, last_name, parents_of, statements_with
from promptlint.languages.python.signatures import is_method, some_instance
from promptlint.project.files import Files
from promptlint.values.tracing import traced
from promptlint.values.types import Call, Unknown, Value, options

# Past these, a name is too widely used to read all of its uses.
MAX_FILES = 10
MAX_STATEMENTS = 10


class Use(NamedTuple):
    site: Site
    """The call of the function, or the call that it is handed to."""
    function: Function
    call: Call | None
    """With its arguments. None if it is handed to code that supplies them."""


class Uses(NamedTuple):
    found: tuple[Use, ...] = ()
    is_complete: bool = False
    """Nothing else in the project can run the function."""


class UseFinder:
    def __init__(self, root: Context) -> None:
        self.root = root
        self._known: dict[Statement, Uses] = {}

    def of(self, function: Statement) -> Uses:
        if function not in self._known:
            self._known[function] = self._find(function)
        return self._known[function]

    def _find(self, function: Statement) -> Uses:
        definition = function.scope if function.name == "__init__" else function
        mentions, is_complete = mentions_of(definition.name, definition, self.root.evaluator.files)
        found: list[Use] = []
        for name, statement in mentions:
            try:
                uses = list(uses_in(self.root.at(statement), function, name))
            except UnreadableError:
                uses = []
            found += uses
            is_complete &= bool(uses)
        if any(statement.code == f"return {name}" for name, statement in mentions) and function.scope.keyword == "def":
            found += (use for made in self.of(function.scope).found for use in _uses_of_result(made, function))
        return Uses(tuple(found), is_complete)


def _uses_of_result(made: Use, function: Statement) -> Iterator[Use]:
    """Where a factory's function is handed on, at once or from a variable: `add_node("write", make_writer(model))`."""
    site, statement = made.site, made.site.statement
    if taker := call_around(site):
        yield Use(taker, _on_any_instance(function, site.frame), None)
        return
    for name in statement.written if len(statement.written) == 1 else ():
        for user in statements_with(name, statement.scope)[:MAX_STATEMENTS]:
            with suppress(UnreadableError):
                yield from uses_in(site.frame.context.at(user), function, name)


def mentions_of(name: str, definition: Statement, files: Files) -> tuple[list[tuple[str, Statement]], bool]:
    """The statements that may refer to what this one defines, each with the name there, and whether that is all."""
    own, scope = definition.outline, definition.scope
    found = [(name, statement) for statement in statements_with(name, scope if scope.keyword == "def" else own.module)]
    paths = [] if scope.keyword == "def" else [path for path in files.mentioning(name) if path != own.source.path]
    near = _importers(paths, definition, files) if scope.keyword == "module" or not _is_telling(name) else paths
    for path in near[:MAX_FILES]:
        try:
            module = outline_of(files, path).module
        except UnreadableError:
            continue
        statements = statements_with(name, module)
        found += [(name, statement) for statement in statements]
        for imported in (statement.imports.names for statement in statements if statement.keyword == "from"):
            aliases = [alias for alias, full in imported.items() if alias != full == name]
            found += [(alias, statement) for alias in aliases for statement in statements_with(alias, module)]
    found = [(name, statement) for name, statement in found if statement.keyword not in ("import", "from")]
    is_complete = (
        len(near) <= MAX_FILES and len(found) <= MAX_STATEMENTS and (scope.keyword != "class" or near == paths)
    )
    return found[:MAX_STATEMENTS], is_complete


def _importers(paths: list[str], definition: Statement, files: Files) -> list[str]:
    """Those that also name the method's class, or else the module or its package."""
    if not paths:
        return []
    folder, file = os.path.split(definition.outline.source.path)
    words = [file.removesuffix(".py")]
    if definition.scope.keyword == "class":
        words = [definition.scope.name]
    elif files.exists(os.path.join(folder, "__init__.py")):
        words.append(os.path.basename(folder))
    naming = {path for word in words if word != "__init__" for path in files.mentioning(word)}
    return [path for path in paths if path in naming]


def uses_in(frame: Frame, function: Statement, name: str) -> Iterator[Use]:
    """The statement's uses of the function, which goes by `name` there."""
    for node, inner in expressions(frame.statement, frame):
        if not isinstance(node, cst.Call):
            continue
        if last_name(node) == name:
            call = describe_call(node, inner)
            if callee := _as_function(call.callee(), function, call, inner):
                yield Use(Site(inner, node), callee, call)
        for argument in node.args:
            is_named = isinstance(argument.value, cst.Name | cst.Attribute) and last_name(argument.value) == name
            if is_named and (callee := _as_function(inner.evaluate(argument.value), function, None, inner)):
                yield Use(Site(inner, node), callee, _call_made_later(node, inner, name))


def _call_made_later(node: cst.Call, frame: Frame, name: str) -> Call | None:
    """`submit(f, x)` and its like call `f(x)`. What `partial` makes is run by other code, with further arguments."""
    made = (call for call, _ in calls_to(name, frame.statement, frame.context) if last_name(node) != "partial")
    return next((call for call in made if getattr(call.location, "node", None) is node), None)


def _as_function(callee: Value, function: Statement, call: Call | None, frame: Frame) -> Function | None:
    for option in options(callee):
        if isinstance(option, Class) and call:
            option = function_called(call) or option
        if found := as_called(option, function):
            return found
        if not isinstance(option, Unknown) or option.owner is None or option.dotted or not is_method(function):
            continue
        # On an object that we cannot trace, only a name of several words is evidence.
        if _is_telling(function.name) or any(as_called(way, function) for way in options(traced(option))):
            return _on_any_instance(function, frame)
    return None


def _on_any_instance(function: Statement, frame: Frame) -> Function:
    root = frame.context.evaluator.root
    return Function(function, root, some_instance(Class(function.scope, root)) if is_method(function) else None)


def _is_telling(name: str) -> bool:
    return "_" in name.strip("_")


def calling_frame(frame: Frame) -> Frame | None:
    """Where the call stands that the evaluator followed into this frame's function, if it followed one."""
    function, context = frame.statement.scope, frame.context
    if function.keyword != "def" or function not in context.bound:
        return None
    if made := _construction(frame):
        return made.frame
    return None if context.caller is None or is_same(context.caller.statement.scope, function) else context.caller


def _construction(frame: Frame) -> Site | None:
    function = frame.statement.scope
    receiver = frame.context.bound[function].get("self") if function.name == "__init__" else None
    made = getattr(receiver(), "location", None) if receiver else None
    return made if isinstance(made, Site) else None


def caller_of(frame: Frame) -> Site | None:
    """The call itself."""
    function, caller = frame.statement.scope, calling_frame(frame)
    if caller is None:
        return None
    if made := _construction(frame):
        return made
    calls = [Site(inner, node) for node, inner in expressions(caller.statement, caller) if isinstance(node, cst.Call)]
    named = (site for site in calls if any(last_name(part) == function.name for part in _callees(site)))
    return next(named, calls[0] if calls else None)


def _callees(site: Site) -> list[cst.CSTNode]:
    """What a call names as the function to run: its callee, or an argument."""
    node = site.node
    plain = [argument.value for argument in getattr(node, "args", ()) if not isinstance(argument.value, cst.Call)]
    return [node, *plain]


def use_at(site: Site, function: Statement) -> Use | None:
    """The use of the function that a known call makes."""
    if not isinstance(site.node, cst.Call):
        return None
    if last_name(site.node) != function.name and (later := _call_made_later(site.node, site.frame, function.name)):
        return Use(site, _on_any_instance(function, site.frame), later)
    return Use(site, _on_any_instance(function, site.frame), describe_call(site.node, site.frame))


def passed_for(use: Use, parameter: str) -> Site | None:
    """Where the use writes its argument for a parameter."""
    if use.call is None:
        return None
    names = list(use.function.statement.parameters)[use.function.receiver is not None :]
    entry = use.call.keywords.entries.get(parameter)
    if entry is None and parameter in names[: len(use.call.arguments)]:
        entry = use.call.arguments[names.index(parameter)]
    return entry.location if entry and isinstance(entry.location, Site) else None


def call_around(site: Site) -> Site | None:
    """The call of which the expression is an argument."""
    parents = parents_of(site)
    return Site(site.frame, parents[1]) if parents and isinstance(parents[0], cst.Arg) else None
