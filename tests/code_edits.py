"""Edits of the kinds that people make to Python, at random places, for the language server."""

import ast
from collections.abc import Collection, Iterator
from random import Random

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def code_edits(text: str, chance: Random, functions: Collection[str] = ()) -> Iterator[str]:
    """Versions of the text that parse, each one edit away from it: in the named functions, or else anywhere."""
    module, lines = ast.parse(text), text.split("\n")
    scopes = [node for node in ast.walk(module) if isinstance(node, FUNCTIONS) and node.name in functions] or [module]
    statements = [node for scope in scopes for node in ast.walk(scope) if isinstance(node, ast.stmt)]
    while True:
        node, kind = chance.choice(statements), chance.choice(KINDS)
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
        written = kind(node, lines[first : node.end_lineno], " " * node.col_offset, chance)
        edited = "\n".join([*lines[:first], *written, *lines[node.end_lineno :]])
        if edited != text and _parses(edited):
            yield edited


def _logged(node, own, indent, chance):
    return [f'{indent}logger.debug("Reached step %s", {chance.randrange(1000)})', *own]


def _with_variable(node, own, indent, chance):
    return [*own, f"{indent}attempts = {chance.randrange(1000)}"]


def _commented(node, own, indent, chance):
    return [f"{indent}# See ticket {chance.randrange(1000)}.", *own]


def _guarded(node, own, indent, chance):
    return [f"{indent}if enabled:", *(f"    {line}" for line in own)] if not hasattr(node, "body") else own


def _deleted(node, own, indent, chance):
    return [] if not hasattr(node, "body") else own


def _with_parameter(node, own, indent, chance):
    last = node.args.args[-1] if isinstance(node, FUNCTIONS) and node.args.args and not node.args.kwonlyargs else None
    if last is None:
        return own
    return _inserted(node, own, [last, *node.args.defaults][-1], f", retries: int = {chance.randrange(1000)}")


def _with_argument(node, own, indent, chance):
    calls = [call for call in _own_parts(node) if isinstance(call, ast.Call) and (call.args or call.keywords)]
    if not calls:
        return own
    call = chance.choice(calls)
    return _inserted(node, own, [*call.args, *call.keywords][-1], f", retries={chance.randrange(1000)}")


def _with_other_name(node, own, indent, chance):
    names = [name for name in _own_parts(node) if isinstance(name, ast.Name)]
    return _inserted(node, own, chance.choice(names), "_2") if names else own


KINDS = (_logged, _with_variable, _commented, _guarded, _deleted, _with_parameter, _with_argument, _with_other_name)


def _own_parts(node):
    """Less those of the statements in its blocks."""
    children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return [part for child in children for part in ast.walk(child)]


def _inserted(node, own, after, text):
    index = after.end_lineno - node.end_lineno - 1
    line, edited = own[index].encode(), list(own)
    edited[index] = line[: after.end_col_offset].decode() + text + line[after.end_col_offset :].decode()
    return edited


def _parses(text):
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True
