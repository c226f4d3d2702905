"""Picks, without parsing, the statements whose calls may change what a name holds."""

import re
from collections.abc import Iterator

from promptlint.languages.python.outline import MUTATORS, Statement, per_statement

_CALL = re.compile(r"(?:await +)?([\w.]+)\(")
_ARGUMENT = re.compile(r"[(,=]\s*([\w.]+)(?=\s*[,)])")
_MUTATED = re.compile(rf"(?:\([^\n=]*\))?(?:\.(?:{'|'.join(MUTATORS)})\(|\s*[+|]=)|\([^\n=]*\)\s*=(?!=)")
_IN_PLACE = re.compile(r"[.(]|\s*[+|]=")
_WRITTEN = re.compile(rf"{_MUTATED.pattern}|\s*(?::[^=\n]+)?=(?!=)")


def changers(block: Statement, name: str) -> list[Statement]:
    """The children that write the name, or hold a call that may change it."""
    if name not in block.changers:
        block.changers[name] = _find_changers(block, name)
    return block.changers[name]


def _find_changers(block: Statement, name: str) -> list[Statement]:
    writers = block.writers(name)
    if block.keyword == "module" and all(writer.name for writer in writers):
        # A function, a class, a builtin, or a name from a star import.
        return writers
    functions = functions_changing(block, name) if block.keyword != "module" or _has_call(block) else ()
    calling = [
        child
        for word in (name, *(spelled for spelled, _ in functions))
        for child in block.naming(word)
        if not child.name and _changes(child, name, word)
    ]
    return sorted({*writers, *calling}, key=lambda child: child.index) if calling else writers


@per_statement
def _has_call(block: Statement) -> bool:
    """False for the usual module, which only imports and defines, and so need not be searched."""
    statements = (child for child in block.children if not child.name)
    return any(_has_call(child) if child.children else _CALL.match(child.code) for child in statements)


def _changes(statement: Statement, name: str, word: str) -> bool:
    if statement.header_end < statement.end:
        return bool(changers(statement, name))
    call = _CALL.match(statement.code) if not statement.keyword else None
    if call is None or not statement.code.endswith(")"):
        return False
    if word != name:
        return call[1] == word
    return call[1].rpartition(".")[0] == name or name in _ARGUMENT.findall(statement.code)


def functions_changing(block: Statement, name: str) -> list[tuple[str, Statement]]:
    """The functions that the block can call and that write its `name`, each with how a call of it is spelled."""
    return _functions_changing(block if block.keyword in ("def", "class", "module") else block.scope, name)


@per_statement
def _functions_changing(scope: Statement, name: str) -> list[tuple[str, Statement]]:
    if name.startswith("self.") and scope.scope.keyword == "class":
        found = [(f"self.{method.name}", method) for method in _methods_changing(scope.scope, name)]
    else:
        may_rebind = name in scope.outline.rebound_globals or scope.keyword == "def"
        has_functions = scope.keyword != "class" and _has_functions(scope)
        children = _mentioning(scope, name, _WRITTEN if may_rebind else _MUTATED) if has_functions else ()
        functions = [child for child in children if child.keyword == "def"]
        found = [(function.name, function) for function in functions if _writes_outer(function, name)]
    return [(spelled, function) for spelled, function in found if function is not scope]


@per_statement
def _has_functions(scope: Statement) -> bool:
    return any(child.keyword == "def" for child in scope.children)


@per_statement
def _methods_changing(of: Statement, name: str) -> list[Statement]:
    return [child for child in _mentioning(of, name, _WRITTEN) if child.keyword == "def" and child.writers(name)]


def _mentioning(block: Statement, name: str, following: re.Pattern[str]) -> Iterator[Statement]:
    """The children in which the pattern follows the name."""
    outline, done = block.outline, block.header_end
    while (offset := outline.find(name, done, block.end)) >= 0:
        done = offset + len(name)
        if following.match(outline.code, done) and (child := block.child_at(offset)):
            yield child
            done = child.end


def _writes_outer(function: Statement, name: str) -> bool:
    if name in function.parameters or not function.writers(name):
        return False
    declared = (child.code for child in function.children if child.keyword in ("global", "nonlocal"))
    return any(name in re.findall(r"\w+", code) for code in declared) or only_mutates(function, name)


def only_mutates(block: Statement, name: str) -> bool:
    """Whether the block changes the object in place and never binds the name to another."""
    return all(
        only_mutates(writer, name)
        if name not in writer.written
        else writer.code.startswith(name) and _IN_PLACE.match(writer.code, len(name))
        for writer in block.writers(name)
    )
