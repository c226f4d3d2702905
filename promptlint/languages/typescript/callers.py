"""Finds where the project uses one of its functions or variables."""

from collections.abc import Iterator

from tree_sitter import Node

from promptlint.errors import UnreadableError
from promptlint.languages.typescript.members import constructor_of
from promptlint.languages.typescript.naming import function_name, name_given_by
from promptlint.languages.typescript.sites import Class, Function, Site
from promptlint.languages.typescript.syntax import CALLS, callee_of, contains, function_around, holder_of, parse
from promptlint.recognize.classify import words_in
from promptlint.values.types import Call, Unknown, Value, options

# A name in more files belongs to a general-purpose API, and only its own file is searched.
MAX_FILES = 40
MAX_FILES_FOR_SEVERAL_WORDS = 120
MAX_CALLERS = 300


def mentions_of(name: str, near: Site) -> Iterator[Site]:
    """Each place in the project with this name. Those in the same file come first."""
    files, root, own = near.evaluator.files, near.evaluator.root, near.module
    yield from (Site(own, node, root) for node in own.mentions(name))
    paths = files.mentioning(name, is_built=True)
    most = MAX_FILES_FOR_SEVERAL_WORDS if len(words_in(name)) > 1 else MAX_FILES
    for path in paths if len(paths) <= most else ():
        try:
            module = parse(files.source(path), files.project.cache)
        except UnreadableError:
            continue
        if path != own.path:
            yield from (Site(module, node, root) for node in module.mentions(name))


def call_at(mention: Site) -> Site | None:
    """The call of which this name is the callee."""
    holder = holder_of(mention.node)
    holder = holder_of(holder) if holder.type == "member_expression" else holder
    is_callee = holder.type in CALLS and callee_of(holder).end_byte == mention.node.end_byte
    return mention.at(holder) if is_callee else None


def callers_of(function: Site) -> list[Site]:
    node, module = function.node, function.module
    found: list[Site] = []
    for name, near in _names_of(function):
        for mention in mentions_of(name, near):
            call = call_at(mention)
            if call and not (call.module.path == module.path and contains(node, call.node)):
                callee = call.at(callee_of(call.node)).value()
                found += [call] if any(_may_be(way, node, name) for way in options(callee)) else []
            if len(found) >= MAX_CALLERS:
                return found
    return found


def _names_of(function: Site) -> list[tuple[str, Site]]:
    """What it is called by, with where it gets that name. That may be from a call that returns or wraps it."""
    node, module, holder = function.node, function.module, holder_of(function.node)
    name = function_name(module, node)
    if name == "constructor" and node.parent and node.parent.parent:
        name = function_name(module, node.parent.parent)
    made = [function.at(holder_of(holder))] if holder.type == "arguments" else []
    if (factory := function_around(node)) and _is_returned(function, name, factory):
        made += function.evaluator.callers(function.at(factory))
    names = {name_given_by(call.module, holder_of(call.node)): call for call in made} | {name: function}
    return [(name, near) for name, near in names.items() if name]


def _is_returned(function: Site, name: str, factory: Node) -> bool:
    holders = map(holder_of, (function.node, *function.module.mentions_in(name, factory)))
    return any(holder.type == "return_statement" or holder == factory for holder in holders)


def _may_be(callee: Value, function: Node, name: str) -> bool:
    if isinstance(callee, Function):
        return callee.location.node == function
    if isinstance(callee, Call):
        # A library's wrapper, for tracing or retries, passes the arguments on.
        return isinstance(wrapped := callee.argument(0), Function) and wrapped.location.node == function
    if isinstance(callee, Class):
        return constructor_of(callee) == function
    # On an object that is not known, only a method's name of several words tells.
    is_open = isinstance(callee, Unknown) and callee.owner is not None and not callee.dotted
    return is_open and function.type == "method_definition" and len(words_in(name)) > 1
