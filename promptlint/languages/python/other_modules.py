"""What other modules do to a module's global: `prompts.PARTS.append(…)`, `config.SYSTEM += …`."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.assignments import mutate
from promptlint.languages.python.frames import Context, is_same, line_location
from promptlint.languages.python.modules import find_module, outline_of
from promptlint.languages.python.outline import MUTATORS, Outline, Statement
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.project.files import Files, remembered
from promptlint.text.strings import offsets_of
from promptlint.values import containers
from promptlint.values.types import Map, Seq, Str, Unknown, Value, choice, concat, map_options, options

# Past this many files with the name, only those that also name the module are read. Past it again, none are.
MAX_FILES = 60
_MAX_REEXPORTS = 3

_CHANGED = re.compile(rf"(?:\[[^\n=]*\])?(?:\.(?:{'|'.join(MUTATORS)})\(| *[+|]=)|\[[^\n=]*\] *=(?!=)")
_REBOUND = re.compile(r" *=(?!=)")


class Change(NamedTuple):
    statement: Statement
    spelled: str
    """The global as the statement writes it, such as `PARTS` or `prompts.PARTS`."""


@remembered
def changes_to(files: Files, name: str, module: Statement) -> list[Change]:
    """The statements in other files that change the global in place or rebind it in its module."""
    path = module.outline.source.path
    if all(writer.keyword in ("import", "from") for writer in module.writers(name)):
        return []
    paths = [other for other in files.mentioning(name) if other != path]
    if len(paths) > MAX_FILES:
        paths = sorted(set(paths).intersection(files.mentioning(module_word(path))))
    changes: list[Change] = []
    for other in paths if len(paths) <= MAX_FILES else ():
        try:
            if offsets := list(_writes(name, files.source(other).text)):
                changes += _changes_at(offsets, name, path, outline_of(files, other), files)
        except UnreadableError:
            continue
    return changes


def after_changes(value: Value, changes: list[Change], reader: Statement, root: Context) -> Value:
    """The global as `reader` sees it. A change that has surely run by then is applied; any other leaves a hole."""
    for change in changes:
        statement = change.statement
        is_in_same_file = statement.outline.source.path == reader.outline.source.path
        if is_in_same_file and ("." not in change.spelled or is_same(statement.scope, _own_scope(reader))):
            # The reader's own flow has it.
            continue
        applied = _applied(value, change, root) if _has_run(change, value, reader, root) else None
        value = _with_hole(value, change) if applied is None else applied
    return value


def module_word(path: str) -> str:
    """The word that an import of the file holds."""
    folder, file = os.path.split(path)
    return os.path.basename(folder) if file == "__init__.py" else file.removesuffix(".py")


def _own_scope(reader: Statement) -> Statement:
    """A function reads what it has not written itself on entry, so there its header is the reader."""
    return reader if reader.keyword == "def" else reader.scope


def _writes(name: str, text: str) -> Iterator[int]:
    for start in offsets_of(name, text):
        end = start + len(name)
        if _CHANGED.match(text, end) or (text[start - 1] == "." and _REBOUND.match(text, end)):
            yield start


def _changes_at(offsets: list[int], name: str, path: str, outline: Outline, files: Files) -> Iterator[Change]:
    for statement in dict.fromkeys(filter(None, map(outline.statement_at, offsets))):
        for spelled in statement.written if not statement.keyword else ():
            if spelled.rpartition(".")[2] == name and _defining_file(spelled, statement, files) == path:
                yield Change(statement, spelled)


def _defining_file(spelled: str, statement: Statement, files: Files) -> str | None:
    """The file whose global a name or `module.name` stands for, by the imports that lead to it."""
    for _ in range(_MAX_REEXPORTS):
        first, *rest = spelled.split(".")
        scope = statement if statement.parent is None else statement.scope
        if scope.keyword == "def" and first in scope.parameters:
            return None
        imports = _imports_of(first, scope) or _imports_of(first, scope.outline.module)
        if not imports:
            return scope.outline.source.path if not rest else None
        level, module, names = imports[-1].imports
        dotted, _, spelled = ".".join(filter(None, (module, names[first], *rest))).rpartition(".")
        path = find_module(files, scope.outline.source.path, level, dotted)
        if path is None:
            return None
        statement = outline_of(files, path).module
    return None


def _imports_of(name: str, block: Statement) -> list[Statement]:
    nested = (found for writer in block.writers(name) if not writer.name for found in _imports_of(name, writer))
    return [*(writer for writer in block.writers(name) if writer.keyword in ("import", "from")), *nested]


def _has_run(change: Change, value: Value, reader: Statement, root: Context) -> bool:
    """Whether it stands at the top level of the reader's file, or of one that the reader's file imports."""
    statement, path = change.statement, reader.outline.source.path
    # A name that was imported keeps its old value when the module's is rebound.
    if statement.parent is not statement.outline.module or (reader.keyword == "from" and not isinstance(value, Seq)):
        return False
    changing = statement.outline.source.path
    if changing == path:
        return True
    outline, files = reader.outline, root.evaluator.files
    for found in map(outline.statement_at, outline.mentions(module_word(changing), 0, len(outline.code))):
        if found and found.keyword in ("import", "from") and found.parent is outline.module:
            level, module, names = found.imports
            imported = (module or "", *(f"{module or ''}.{full}".lstrip(".") for full in names.values()))
            if any(find_module(files, path, level, dotted) == changing for dotted in imported):
                return True
    return False


def _applied(value: Value, change: Change, root: Context) -> Value | None:
    node, name = node_of(change.statement), change.spelled.rpartition(".")[2]
    if node is None:
        return None
    frame = root.at(change.statement).naming(node, name)
    if isinstance(node, cst.Expr) and isinstance(call := node.value, cst.Call) and isinstance(call.func, cst.Attribute):
        return mutate(value, describe_call(call, frame)) if dotted_name(call.func.value) == change.spelled else None
    if "." not in change.spelled and not isinstance(value, Seq):
        return None
    if isinstance(node, cst.AugAssign) and isinstance(node.operator, cst.AddAssign):
        is_whole = dotted_name(node.target) == change.spelled
        return containers.add(value, frame.evaluate(node.value), frame.location(node)) if is_whole else None
    if isinstance(node, cst.Assign) and dotted_name(node.targets[0].target) == change.spelled:
        return frame.evaluate(node.value)
    return None


def _with_hole(value: Value, change: Change) -> Value:
    unknown = Unknown(line_location(change.statement))
    if any(isinstance(option, Seq | Map) for option in options(value)):
        return containers.opened(value, unknown.location)
    if "." not in change.spelled:
        # `+=` on an imported text only rebinds the importer's own name.
        return value
    if "+=" in change.statement.code:
        return map_options(value, lambda option: concat((option, unknown)) if isinstance(option, Str) else option)
    return choice((value, unknown))
