"""What runs for a tool's name that no branch takes, and whether that is a refusal or real work."""

import ast
from collections.abc import Sequence

from promptlint.languages.python.escape.library import only_reports
from promptlint.languages.python.escape.module import Definition, Module
from promptlint.recognize.replies import REFUSAL


def otherwise(module: Module, statement: ast.If | ast.Match) -> list[ast.stmt]:
    """Its `else` or, where its branches leave early, all that they skip."""
    branches, rest = _chain(statement)
    if rest:
        return rest
    exits = {type(node) for branch in branches for inner in branch for node in ast.walk(inner)}
    skipped: list[ast.stmt] = []
    inner: ast.AST = statement
    for outer in module.ancestors(statement) if exits & {ast.Return, ast.Continue, ast.Break} else ():
        for block in (getattr(outer, field, []) for field in ("body", "orelse")):
            if inner in block:
                skipped += block[block.index(inner) + 1 :]
        is_loop = isinstance(outer, ast.For | ast.AsyncFor | ast.While)
        if isinstance(outer, ast.For | ast.AsyncFor) and ast.Break in exits:
            skipped += outer.orelse
        has_ended = bool(skipped) and isinstance(skipped[-1], ast.Return | ast.Raise | ast.Continue)
        if has_ended or isinstance(outer, Definition) or (is_loop and ast.Return not in exits):
            break
        inner = outer
    # A further test of the same thing is one more branch, and is judged as that.
    tested = _tested(statement)
    return [later for later in skipped if not (isinstance(later, ast.If) and tested & _tested(later))]


def refuses(module: Module, statements: Sequence[ast.stmt]) -> bool:
    """Whether they do nothing, raise, or say that the tool is not known."""
    if all(isinstance(statement, ast.Pass | ast.Continue) for statement in statements):
        return True
    if any(isinstance(node, ast.If | ast.Match | ast.Try) for statement in statements for node in ast.walk(statement)):
        return False
    last = statements[-1]
    if isinstance(last, ast.Raise) and len(statements) == 1:
        # An exception of the project's own can be a decision, as in `raise Declined`.
        kind = last.exc.func if isinstance(last.exc, ast.Call) else last.exc
        if not isinstance(kind, ast.Name) or not module.writes(module.variable(kind.id, kind)):
            return not _strings(last) or _says_so(last)
    # Beside the statement that says so, nothing may be called but a logger.
    others = [node for statement in statements if not _says_so(statement) for node in ast.walk(statement)]
    does_more = any(isinstance(node, ast.Call) and not only_reports(module, node) for node in others)
    return any(map(_says_so, statements)) and not does_more


def has_default(module: Module, statement: ast.If | ast.Match) -> bool:
    """Whether a branch overwrites a value that would otherwise stand, as in `verdict = "declined"`."""
    branches, rest = _chain(statement)
    inside = {node for branch in branches for inner in branch for node in ast.walk(inner)}
    for node in inside if not rest else ():
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            for write in module.writes(module.variable(node.id, node)):
                assignment = module.parents[write]
                value = assignment.value if isinstance(assignment, ast.Assign | ast.AnnAssign) else None
                is_before = value is not None and value.lineno < statement.lineno
                if (
                    isinstance(value, ast.Constant)
                    and is_before
                    and value.value not in (None, "")
                    and not _says_so(value)
                ):
                    return True
    return False


def _chain(statement: ast.If | ast.Match) -> tuple[list[list[ast.stmt]], list[ast.stmt]]:
    """The bodies of an `if` and of the `elif`s that test the same thing, and what is left."""
    if isinstance(statement, ast.Match):
        return [case.body for case in statement.cases], []
    branches, rest, tested = [statement.body], statement.orelse, _tested(statement)
    while len(rest) == 1 and isinstance(rest[0], ast.If) and tested & _tested(rest[0]):
        branches, rest = [*branches, rest[0].body], rest[0].orelse
    return branches, rest


def _tested(statement: ast.If | ast.Match) -> set[str]:
    """What it compares with something else, leaving out tests of a block's type."""
    test = statement.test if isinstance(statement, ast.If) else statement.subject
    compared = [node.left for node in ast.walk(test) if isinstance(node, ast.Compare)]
    return {ast.dump(node) for node in compared if getattr(node, "attr", "") != "type"}


def _strings(node: ast.AST) -> list[str]:
    return [inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant) and isinstance(inner.value, str)]


def _says_so(node: ast.AST) -> bool:
    return any(map(REFUSAL.search, _strings(node)))
