"""Small questions about an expression and the code around it."""

from collections.abc import Iterator, Sequence

import libcst as cst

from promptlint.languages.python.classes import class_attribute
from promptlint.languages.python.frames import Class, Context, Frame, Function, Site
from promptlint.languages.python.outline import Statement, per_statement
from promptlint.languages.python.syntax import dotted_name, node_of, walk
from promptlint.values.types import Call, Const, Unknown, known

COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
SETUP_METHODS = ("__init__", "__post_init__", "model_post_init")


def parents_of(site: Site) -> Sequence[cst.CSTNode]:
    """Within its statement, the nearest first."""
    return site.parents


def nodes_in(node: cst.CSTNode | None) -> Iterator[cst.CSTNode]:
    return (inner for inner, _ in walk(node)) if node else iter(())


def last_name(node: cst.CSTNode) -> str:
    """`c` for `a.b.c`, and for a call of it."""
    return dotted_name(node.func if isinstance(node, cst.Call) else node).rpartition(".")[2]


def variable_name(node: cst.CSTNode) -> str:
    """The same for each way to reach one place: `a.b`, `a["b"]` and `a.get("b")` give `a.b`, and `a[key]` `a.*`."""
    if type(node) is cst.Name:
        return node.value
    key: cst.CSTNode
    if type(node) is cst.Attribute:
        owner = variable_name(node.value)
        return owner and f"{owner}.{node.attr.value}"
    if type(node) is cst.Subscript and isinstance(index := node.slice[0].slice, cst.Index):
        owner, key = variable_name(node.value), index.value
    elif type(node) is cst.Call and type(node.func) is cst.Attribute and node.args:
        is_lookup = node.func.attr.value in ("get", "setdefault")
        owner, key = variable_name(node.func.value) if is_lookup else "", node.args[0].value
    else:
        return ""
    if not owner or isinstance(key, cst.Integer | cst.UnaryOperation):
        return ""
    return f"{owner}.{key.raw_value if isinstance(key, cst.SimpleString) else '*'}"


def is_inside(statement: Statement, block: Statement) -> bool:
    """Whether it stands in the block's body."""
    is_same_file = statement.outline.source.path == block.outline.source.path
    return is_same_file and block.header_end <= statement.start < block.end


def blocks_around(statement: Statement) -> Iterator[Statement]:
    """Within its function, the nearest first."""
    for block in statement.ancestors():
        if block is statement.scope:
            return
        yield block


def loops_around(statement: Statement) -> list[Statement]:
    return [block for block in blocks_around(statement) if block.keyword in ("for", "while")]


def is_conditional(statement: Statement, within: Statement | None = None) -> bool:
    """Whether a pass through that block, or else through its function, may skip it."""
    return any(
        block.keyword in ("if", "elif", "else", "except", "case") and (within is None or is_inside(block, within))
        for block in blocks_around(statement)
    )


def guards_of(statement: Statement) -> Iterator[tuple[Statement, cst.BaseExpression]]:
    """The tests that decide whether it runs: of the blocks around it, and of the early exits before it."""
    for inner in (statement, *blocks_around(statement)):
        exits = [
            earlier
            for earlier in inner.siblings[: inner.index]
            if earlier.keyword == "if" and earlier.children and earlier.children[-1].keyword in ("return", "continue")
        ]
        own = [] if inner is statement else inner.clauses[: inner.clauses.index(inner) + 1][::-1]
        for block in (*own, *reversed(exits)):
            if block.keyword in ("if", "elif", "while") and isinstance(node := node_of(block), cst.If | cst.While):
                yield block, node.test


def statements_with(word: str, block: Statement) -> list[Statement]:
    return _statements_with(block, word)


@per_statement
def _statements_with(block: Statement, word: str) -> list[Statement]:
    outline = block.outline
    found = dict.fromkeys(map(outline.statement_at, outline.mentions(word, block.header_end, block.end)))
    return [statement for statement in found if statement and not statement.name and statement.keyword != "global"]


def sources_of(name: str, frame: Frame) -> Iterator[Site]:
    """All that the function assigns or adds to one of its variables, and what it loops over to fill it."""
    scope = frame.statement.scope
    for statement in statements_with(name, scope):
        if statement.scope is scope and name in statement.written and statement.keyword in ("", "for"):
            node = node_of(statement)
            if isinstance(node, cst.For):
                yield Site(frame.context.at(statement), node.iter)
            elif isinstance(node, cst.Assign | cst.AnnAssign | cst.AugAssign) and node.value:
                targets = [part.target for part in node.targets] if isinstance(node, cst.Assign) else [node.target]
                if not any(isinstance(target, cst.Subscript) for target in targets):
                    yield Site(frame.context.at(statement), node.value)


def number_of(node: cst.BaseExpression, frame: Frame) -> int | None:
    """For a setting, its default."""
    if isinstance(node, cst.BinaryOperation):
        left, right = number_of(node.left, frame), number_of(node.right, frame)
        if left is None or right is None:
            return None
        results = {cst.Add: left + right, cst.Subtract: left - right, cst.Multiply: left * right}
        return (
            left // right if isinstance(node.operator, cst.FloorDivide) and right else results.get(type(node.operator))
        )
    value = known(frame.evaluate(node))
    return value.value if isinstance(value, Const) and isinstance(value.value, int) else None


def origin_of(node: cst.BaseExpression, frame: Frame) -> str:
    """The full name of something from outside the project, such as `builtins.len`."""
    value = known(frame.evaluate(node))
    return value.dotted if isinstance(value, Unknown) else ""


def function_called(call: Call) -> Function | None:
    """The project's function that it runs. For a class, that is its `__init__`."""
    callee = known(call.callee())
    function = class_attribute(callee, "__init__", call) if isinstance(callee, Class) else callee
    return function if isinstance(function, Function) else None


def root_of(frame: Frame) -> Context:
    return frame.context.evaluator.root
