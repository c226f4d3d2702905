"""What runs for a tool's name that no branch takes, and whether that is a refusal or real work."""

from collections.abc import Sequence

from tree_sitter import Node

from promptlint.languages.typescript.scopes import declaration_of
from promptlint.languages.typescript.syntax import (
    CALLS,
    FUNCTIONS,
    LOOPS,
    STRINGS,
    Module,
    ancestors,
    child,
    children,
    walk,
)
from promptlint.recognize.replies import REFUSAL

_EXITS = ("return_statement", "continue_statement", "throw_statement")
_DECIDING = ("if_statement", "switch_statement", "try_statement", "ternary_expression")


def only_reports(module: Module, call: Node) -> bool:
    return module.dotted(call).removeprefix("this.").startswith(("console.", "logger.", "log."))


def statements_in(node: Node | None) -> list[Node]:
    """Of an `else`, or of a body with or without braces."""
    if node is None or node.type not in ("else_clause", "statement_block"):
        return [node] if node else []
    return [statement for inner in children(node) for statement in statements_in(inner)]


def skipped_by(statement: Node) -> list[Node]:
    """What follows an `if` or a `switch`, and does not run once one of its branches has left early."""
    exits = {node.type for node in walk(statement, FUNCTIONS)}
    exits &= {
        "return_statement",
        "continue_statement",
        *(["break_statement"] if statement.type == "if_statement" else []),
    }
    skipped: list[Node] = []
    inner = statement
    for outer in ancestors(statement) if exits else ():
        if outer.type in ("statement_block", "program"):
            skipped += [node for node in children(outer) if node.start_byte > inner.start_byte]
        has_ended = bool(skipped) and skipped[-1].type in _EXITS
        if has_ended or outer.type in FUNCTIONS or (outer.type in LOOPS and "return_statement" not in exits):
            break
        inner = outer
    return skipped


def refuses(module: Module, statements: Sequence[Node]) -> bool:
    """Whether they do nothing, or say that the tool is not known."""
    doing = [node for node in statements if node.type not in ("break_statement", "continue_statement")]
    if any(node.type in _DECIDING for statement in doing for node in walk(statement)):
        return False
    others = [node for statement in doing if not says_so(module, statement) for node in walk(statement)]
    does_more = any(node.type in CALLS and not only_reports(module, node) for node in others)
    return not doing or (any(says_so(module, statement) for statement in doing) and not does_more)


def has_default(module: Module, branches: Node) -> bool:
    """Whether a branch overwrites a value that would otherwise stand, as in `let verdict = "declined"`."""
    for node in walk(branches):
        target = child(node, "left") if node.type == "assignment_expression" else None
        name = declaration_of(module, module.text(target), target) if target else None
        start = child(name.parent, "value") if name and name.parent else None
        if start and module.text(start) not in ("null", "undefined", '""', "''") and not says_so(module, start):
            return True
    return False


def says_so(module: Module, node: Node) -> bool:
    return any(inner.type in STRINGS and REFUSAL.search(module.text(inner)) for inner in walk(node))
