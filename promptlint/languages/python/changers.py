"""Picks, without parsing, the statements whose calls may change what a name holds."""

import re

from promptlint.languages.python.outline import Statement

_CALL = re.compile(r"(?:await +)?([\w.]+)\(")


def changers(block: Statement, name: str) -> list[Statement]:
    """The children that write the name, or hold a call that may change it."""
    if name not in block.changers:
        words = (name, *(spelled for spelled, _ in functions_changing(block, name)))
        found = dict.fromkeys(block.writers(name))
        for word in words:
            for offset in block.outline.mentions(word, block.header_end, block.end):
                child = block.child_at(offset)
                if child and child not in found and not child.name and _changes(child, name, word):
                    found[child] = None
        block.changers[name] = sorted(found, key=lambda child: child.index)
    return block.changers[name]


def _changes(statement: Statement, name: str, word: str) -> bool:
    if statement.header_end < statement.end:
        return bool(changers(statement, name))
    call = _CALL.match(statement.code) if not statement.keyword else None
    if call is None or not statement.code.endswith(")"):
        return False
    if word != name:
        return call[1] == word
    is_argument = re.search(rf"[(,=]\s*{re.escape(name)}\s*[,)]", statement.code) is not None
    return call[1].rpartition(".")[0] == name or is_argument


def functions_changing(block: Statement, name: str) -> list[tuple[str, Statement]]:
    """The functions that the block can call and that write its `name`, each with how a call of it is spelled."""
    scope = block if block.keyword in ("def", "class", "module") else block.scope
    if name not in scope.functions_changing:
        if name.startswith("self.") and scope.scope.keyword == "class":
            methods = _mentioning(scope.scope, name)
            found = [(f"self.{method.name}", method) for method in methods if method.writers(name)]
        else:
            functions = _mentioning(scope, name) if scope.keyword != "class" else []
            found = [(function.name, function) for function in functions if _writes_outer(function, name)]
        scope.functions_changing[name] = [(spelled, function) for spelled, function in found if function is not scope]
    return scope.functions_changing[name]


def _mentioning(scope: Statement, name: str) -> list[Statement]:
    children = dict.fromkeys(map(scope.child_at, scope.outline.mentions(name, scope.header_end, scope.end)))
    return [child for child in children if child and child.keyword == "def"]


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
        else re.match(rf"{re.escape(name)}(?:[.(]|\s*[+|]=)", writer.code)
        for writer in block.writers(name)
    )
