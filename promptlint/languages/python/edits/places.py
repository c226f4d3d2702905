"""The places on a text's way to a request at which it can become a list of blocks, with nothing else noticing."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from promptlint.languages.python.edits.draft import Draft, Drafts
from promptlint.languages.python.edits.tree import (
    Function,
    Scope,
    Tree,
    called_name,
    loads,
    only_assignment,
    parameters,
    stores,
)
from promptlint.languages.splice import NotEditableError
from promptlint.model import Span


class Place(NamedTuple):
    draft: Draft
    node: ast.expr
    annotations: tuple[tuple[Draft, ast.expr, str], ...] = ()
    """Those between here and the request that say `str`, and what each must say of blocks."""

    def retype(self) -> None:
        for draft, annotation, new in self.annotations:
            draft.replace(*draft.tree.range(annotation), new)


def places_upstream(drafts: Drafts, start: Place, caller: Span | None, builder: Place | None) -> Iterator[Place]:
    """`start`, and then each place that hands its value to the one before and to nothing else.

    `caller` calls the wrapper that `start` is in. `builder` is where the text is put together.
    """
    place: Place | None = start
    while place:
        yield place
        place = _argument(drafts, place, caller) or _assigned(drafts, place) or _returned(drafts, place, builder)


def require_only_sent(tree: Tree, value: ast.expr) -> None:
    """Raises `NotEditableError` if the value goes into a framework's message whose content the code also reads."""
    taker = next(above for above in tree.ancestors(value) if isinstance(above, ast.stmt | ast.Call))
    if isinstance(taker, ast.Call) and _is_content_read(tree, taker):
        raise NotEditableError("other code reads `content`, and expects a string")


def may_be_blank(tree: Tree, value: ast.expr) -> bool:
    """Whether it is a parameter that callers may leave out, which gives no text."""
    if isinstance(value, ast.BoolOp) and isinstance(value.op, ast.Or) and len(value.values) == 2:
        return isinstance(value.values[0], ast.Name | ast.Attribute) and _gives_no_text(value.values[1])
    name = getattr(value, "id", "")
    _, default = parameters(tree.scope_of(value)).get(name, (None, None))
    is_blank = default is not None and _gives_no_text(default)
    tests = [above.test for above in tree.ancestors(value) if isinstance(above, ast.If | ast.IfExp)]
    return is_blank and not any(loads(test, name) for test in tests) and not stores(tree.scope_of(value), name)


def _gives_no_text(value: ast.expr) -> bool:
    return ast.unparse(value).rpartition(".")[2] in ("None", "''", "NOT_GIVEN", "omit")


def _is_content_read(tree: Tree, message: ast.Call) -> bool:
    """For a framework's message that a variable holds, alone or in a list that code goes through."""
    scope, statement = tree.scope_of(message), tree.statement_of(message)
    holder = tree.parents[message] if isinstance(tree.parents[message], ast.List) else message
    if not isinstance(statement, ast.Assign) or statement.value is not holder:
        return False
    names = [ast.unparse(statement.targets[0])]
    if holder is not message:
        loops = (tree.parents[use] for use in loads(scope, names[0]))
        items = [ast.unparse(loop.target) for loop in loops if isinstance(loop, ast.For | ast.comprehension)]
        names = [f"{names[0]}[0]", *items]
    return called_name(message).endswith("Message") and any(loads(scope, f"{name}.content") for name in names)


def _with_annotation(place: Place, draft: Draft, annotation: ast.expr | None, new: str) -> Place | None:
    if annotation is None:
        return place
    if ast.unparse(annotation) != "str":
        return None
    return place._replace(annotations=(*place.annotations, (draft, annotation, new)))


def _argument(drafts: Drafts, place: Place, caller: Span | None) -> Place | None:
    function, name = place.draft.tree.scope_of(place.node), getattr(place.node, "id", "")
    names = list(parameters(function))
    if caller is None or not isinstance(function, Function) or name not in names or stores(function, name):
        return None
    parents = place.draft.tree.parents
    uses = [use for use in loads(function, name) if getattr(parents[use], "test", None) is not use]
    draft = drafts[caller.path]
    call = draft.tree.expression_around(caller)
    if len(uses) > 1 or not isinstance(call, ast.Call) or called_name(call) != function.name:
        return None
    if (value := passed_for(name, function, call)) is None:
        return None
    annotation, _ = parameters(function)[name]
    return _with_annotation(place._replace(draft=draft, node=value), place.draft, annotation, "str | list[dict]")


def passed_for(parameter: str, function: Scope, call: ast.Call) -> ast.expr | None:
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return None
    names = list(parameters(function))
    positional = dict(zip(names[1:] if names[0] in ("self", "cls") else names, call.args, strict=False))
    return next((keyword.value for keyword in call.keywords if keyword.arg == parameter), positional.get(parameter))


def _assigned(drafts: Drafts, place: Place) -> Place | None:
    tree, node = place.draft.tree, place.node
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    name = ast.unparse(node)
    scopes = [above for above in tree.ancestors(node) if isinstance(above, Scope)]
    scope = next((scope for scope in scopes if name in parameters(scope) or stores(scope, name)), tree.module)
    scope = tree.module if isinstance(node, ast.Attribute) else scope
    assignment = only_assignment(tree, scope, name)
    if assignment is None or assignment.value is None or name in parameters(scope) or len(loads(scope, name)) > 1:
        return None
    if scope is tree.module and drafts.uses_of(name.rpartition(".")[2], attribute="." in name) > 1:
        return None
    annotation = getattr(assignment, "annotation", None)
    return _with_annotation(place._replace(node=assignment.value), place.draft, annotation, "list[dict]")


def _returned(drafts: Drafts, place: Place, builder: Place | None) -> Place | None:
    call = place.node.value if isinstance(place.node, ast.Await) else place.node
    function = builder.draft.tree.scope_of(builder.node) if builder else None
    if not (builder and isinstance(call, ast.Call) and isinstance(function, Function)):
        return None
    returns = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    if called_name(call) != function.name or len(returns) != 1 or returns[0] is None:
        return None
    if drafts.uses_of(function.name) > 1 or function is place.draft.tree.scope_of(call):
        return None
    returned = place._replace(draft=builder.draft, node=returns[0])
    return _with_annotation(returned, builder.draft, function.returns, "list[dict]")
