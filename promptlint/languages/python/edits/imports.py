"""Adds an import where isort would put it, and drops one that is no longer needed."""

import ast
import sys
from collections.abc import Iterable
from itertools import groupby

from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.tree import Tree, loads, stores
from promptlint.languages.splice import NotEditableError, line_start, margin_at

Import = ast.Import | ast.ImportFrom


def add_imports(draft: Draft, imports: Iterable[tuple[str, str]], needed_at: ast.expr) -> None:
    """Each is a module and a name from it. An empty module means `import name`."""
    tree = draft.tree
    missing = sorted({pair for pair in imports if not _is_imported(tree, *pair, needed_at)})
    for module, pairs in groupby(missing, key=lambda pair: pair[0]):
        names = [name for _, name in pairs]
        if module:
            _add_from(draft, module, names, needed_at)
        for name in () if module else names:
            _add_statement(draft, ast.Import([ast.alias(name)]), needed_at)


def import_of(tree: Tree, name: str) -> tuple[str, str] | None:
    """What `add_imports` needs to give another file this name, if it is a plain import of the file's."""
    for statement in tree.module.body:
        for alias in statement.names if isinstance(statement, Import) else ():
            if alias.name == name and not alias.asname and not getattr(statement, "level", 0):
                return getattr(statement, "module", ""), name
    return None


def drop_import(draft: Draft, name: str) -> None:
    """Only if a statement at the top level imports that name alone."""
    for statement in draft.tree.module.body:
        if isinstance(statement, Import) and [alias.asname or alias.name for alias in statement.names] == [name]:
            draft.remove_statement(statement)


def _visible(tree: Tree, needed_at: ast.expr) -> list[Import]:
    """The imports that have surely run before the place is reached."""
    blocks = [
        scope.body
        for scope in tree.ancestors(needed_at)
        if isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef | ast.Module)
    ]
    return [
        statement
        for block in reversed(blocks)
        for statement in block
        if isinstance(statement, Import) and statement.lineno < needed_at.lineno
    ]


def _is_imported(tree: Tree, module: str, name: str, needed_at: ast.expr) -> bool:
    """Raises `NotEditableError` if the name means something else in the file."""
    for statement in _visible(tree, needed_at):
        is_bound = any((alias.asname or alias.name) == name for alias in statement.names)
        is_alike = isinstance(statement, ast.ImportFrom) == bool(module)
        if is_bound and is_alike and _package(statement) == (module or name).partition(".")[0]:
            return True
    is_defined = any(getattr(node, "name", "") == name for node in ast.walk(tree.module))
    if is_defined or stores(tree.module, name) or loads(tree.module, name):
        raise NotEditableError(f"the name `{name}`, which it needs, is taken in this file")
    return False


def _add_from(draft: Draft, module: str, names: list[str], needed_at: ast.expr) -> None:
    tree = draft.tree
    same = [
        statement
        for statement in _visible(tree, needed_at)
        if isinstance(statement, ast.ImportFrom) and (statement.module, statement.level) == (module, 0)
    ]
    if not same or same[0].names[0].name == "*":
        _add_statement(draft, ast.ImportFrom(module, [ast.alias(name) for name in names], 0), needed_at)
        return
    aliases = same[0].names
    first = tree.range(aliases[0]).start
    separator = (
        f",\n{margin_at(tree.text, first)}"
        if all(tree.starts_line(tree.range(alias).start) for alias in aliases)
        else ", "
    )
    for name in names:
        if later := next((alias for alias in aliases if _name_order(alias.name) > _name_order(name)), None):
            draft.replace(tree.range(later).start, tree.range(later).start, name + separator)
        else:
            draft.replace(tree.range(aliases[-1]).end, tree.range(aliases[-1]).end, separator + name)


def _add_statement(draft: Draft, new: Import, needed_at: ast.expr) -> None:
    tree, code = draft.tree, ast.unparse(new)
    group = max(_groups(tree, _visible(tree, needed_at)), key=lambda group: _kinship(group, new), default=[])
    if not group:
        first = tree.module.body[1 if ast.get_docstring(tree.module) else 0]
        top = tree.source.offset(min(node.lineno for node in (first, *getattr(first, "decorator_list", ()))), 1)
        is_definition = isinstance(first, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        draft.replace(top, top, f"{code}\n\n\n" if is_definition else f"{code}\n\n")
        return
    # In a group that mixes both kinds, it goes among its own.
    group = [statement for statement in group if _is_standard(statement) == _is_standard(new)] or group
    margin = margin_at(tree.text, tree.range(group[0]).start)
    is_apart = _is_standard(new) != _is_standard(group[-1]) and not _kinship(group, new)[0]
    later = next((statement for statement in group if _order(statement) > _order(new)), None)
    if is_apart and _is_standard(new):
        start = draft.lines_of(group[0]).start
        draft.replace(start, start, f"{margin}{code}\n\n")
    elif later and not is_apart:
        start = line_start(tree.text, tree.range(later).start)
        draft.replace(start, start, f"{margin}{code}\n")
    else:
        end = draft.lines_of(group[-1]).end
        draft.replace(end, end, f"\n{margin}{code}\n" if is_apart else f"{margin}{code}\n")


def _groups(tree: Tree, imports: list[Import]) -> list[list[Import]]:
    """Runs of imports with nothing between them, not even a blank line."""
    groups: list[list[Import]] = []
    for statement in imports:
        previous = groups[-1][-1] if groups else None
        between = tree.source.lines[previous.end_lineno : statement.lineno - 1] if previous else [""]
        if all(line.lstrip().startswith("#") for line in between):
            groups[-1].append(statement)
        else:
            groups.append([statement])
    return groups


def _kinship(group: list[Import], new: Import) -> tuple[bool, bool, bool]:
    """Best is the group with the same package, then one with a package of its family, then one of its kind."""
    packages, package = {_package(statement) for statement in group}, _package(new)
    family = package.partition("_")[0]
    return (
        package in packages,
        any(other.partition("_")[0] == family for other in packages),
        any(
            _is_standard(statement) == _is_standard(new) and _package(statement) != "__future__" for statement in group
        ),
    )


def _module(statement: Import) -> str:
    if isinstance(statement, ast.Import):
        return statement.names[0].name
    return "." * statement.level + (statement.module or "")


def _package(statement: Import) -> str:
    return _module(statement).partition(".")[0]


def _is_standard(statement: Import) -> bool:
    return _package(statement) in sys.stdlib_module_names


def _order(statement: Import) -> tuple[bool, bool, str]:
    return _package(statement) != "__future__", isinstance(statement, ast.ImportFrom), _module(statement).lower()


def _name_order(name: str) -> tuple[bool, bool, str]:
    """Constants, then classes, then functions."""
    return not name.isupper(), not name[0].isupper(), name.lower()
