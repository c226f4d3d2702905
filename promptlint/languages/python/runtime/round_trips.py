"""A list of messages that each call loads, gives the system prompt, and saves again with that prompt in it."""

import re
from collections.abc import Iterator

import libcst as cst

from promptlint.languages.python.frames import Site
from promptlint.languages.python.hooks import PythonHooks
from promptlint.languages.python.outline import Statement, per_statement
from promptlint.languages.python.runtime.sites import guards_of, nodes_in, statements_with, variable_name
from promptlint.languages.python.runtime.variables import Change, Variable, as_parameter, changes_to
from promptlint.languages.python.syntax import node_of
from promptlint.recognize.messages import as_message

# A store whose code names the role or takes a slice may drop the system prompt.
_MAY_FILTER = re.compile(r"(?i)system|\[[^\]\n]*:")


def saved_system_message(variable: Variable) -> Site | None:
    if not variable.is_local or variable.home.keyword != "def":
        return None
    changes = changes_to(variable)
    filled = [change for change in changes if change.kind in ("grow", "assign") and change.value]
    parts = [(change, *part) for change in filled for part in _parts_of(change)]
    stores = {_store_of(site.node) for _, site, is_list in parts if is_list} & set(_saved_to(variable, changes))
    if not stores - {""} or any(change.kind == "drop" for change in changes):
        return None
    if sum(change.kind == "assign" for change in filled) > 1:
        return None
    for change, site, is_list in parts:
        tested = {variable_name(node) for _, test in guards_of(change.site.statement) for node in nodes_in(test)}
        if not is_list and tested.isdisjoint({variable.name, *stores}) and isinstance(site.node, cst.BaseExpression):
            message = as_message(site.frame.evaluate(site.node), PythonHooks.message_calls)
            if message and message.role == "system":
                return site
    return None


def _parts_of(change: Change) -> Iterator[tuple[Site, bool]]:
    """What it puts in the list, each with whether that is a list itself."""
    pending = [(change.value.node, change.is_spread or change.kind == "assign")] if change.value else []
    while pending:
        node, is_list = pending.pop()
        if is_list and isinstance(node, cst.BinaryOperation):
            pending += [(node.left, True), (node.right, True)]
        elif is_list and isinstance(node, cst.List):
            pending += [(item.value, isinstance(item, cst.StarredElement)) for item in node.elements]
        else:
            yield Site(change.site.frame, node), is_list


def _store_of(node: cst.CSTNode) -> str:
    """`self.memory` for itself, for `self.memory[key]`, and for a call of one of its methods."""
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
        node = node.func.value
    return variable_name(node).removesuffix(".*")


@per_statement
def _may_filter(store: Statement) -> bool:
    return _MAY_FILTER.search(store.outline.source.text, store.start, store.end) is not None


def _saved_to(variable: Variable, changes: list[Change]) -> Iterator[str]:
    for change in (change for change in changes if change.kind == "hand"):
        inside = as_parameter(change)
        owner = inside.home.scope if inside else None
        if owner and not _may_filter(owner):
            yield _store_of(change.site.node)
    for statement in statements_with(variable.name, variable.home):
        if isinstance(node := node_of(statement), cst.Assign):
            value = node.value.left if isinstance(node.value, cst.BinaryOperation) else node.value
            store = _store_of(node.targets[0].target)
            if variable_name(value) == variable.name != store:
                yield store
