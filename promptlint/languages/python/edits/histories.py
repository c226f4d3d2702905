"""Changes what each turn appends to a history."""

import ast

from promptlint.languages.python.edits.draft import Draft, Drafts
from promptlint.languages.python.edits.tree import Scope, Tree, called_name, loads, parameters, stores
from promptlint.languages.splice import NotEditableError, line_start, margin_at
from promptlint.languages.style import Code

_RUN_ONCE = (ast.Assign, ast.AnnAssign, ast.Expr, ast.Return, ast.With, ast.AsyncWith, ast.For, ast.AsyncFor)
_RUN_LATER = (ast.Lambda, ast.ListComp, ast.GeneratorExp, ast.IfExp)


def append_once(draft: Draft, appended: ast.expr) -> None:
    """It goes to the start of the list wherever that is made, unless it is there already."""
    tree, statement = draft.tree, draft.tree.statement_of(appended)
    history, message = _appending(statement, appended)
    name = ast.unparse(history)
    scopes = [above for above in tree.ancestors(statement) if isinstance(above, Scope | ast.ClassDef)]
    owner = next((scope for scope in scopes if _is_made_in(tree, scope, name)), None)
    if owner is None or any(getattr(tree.parents[use], "attr", "") in ("clear", "pop") for use in loads(owner, name)):
        raise NotEditableError(f"it is not clear where `{name}` starts")
    for start in _starts(tree, owner, name):
        if not isinstance(start, ast.List):
            raise NotEditableError(f"`{name}` does not always start as a list that is written out")
        if ast.unparse(message) not in map(ast.unparse, start.elts):
            _require_known_at(tree, message, start)
            draft.add_items(start, [tree.written(message)], 0)
    listed = tree.parents[message]
    if isinstance(listed, ast.List) and len(listed.elts) > 1:
        draft.remove_item(listed, message)
    else:
        draft.remove_statement(statement)


def require_free_to_grow(drafts: Drafts, draft: Draft, place: ast.expr, sender: Scope) -> None:
    """One more message must upset no code that counts them, and reach each call that `sender` makes."""
    tree, scope = draft.tree, draft.tree.scope_of(place)
    name = ast.unparse(_list_at(place))
    for user in (tree.parents[use] for use in loads(tree.module, name)):
        is_counted = isinstance(user, ast.Call) and called_name(user) == "len"
        is_indexed = isinstance(user, ast.Subscript) and ast.unparse(user.slice) not in ("0", "-1")
        if is_counted or is_indexed or getattr(user, "attr", "") == "pop":
            raise NotEditableError(f"line {getattr(user, 'lineno', 0)} counts the messages of `{name}`")
    if sender is not scope:
        function = getattr(sender, "name", "")
        calls = [call for call in tree.calls_by_name.get(function, ()) if tree.scope_of(call) is scope]
        if not calls or drafts.uses_of(function) > len(calls):
            raise NotEditableError("other code sends the request too, and would lose the value")


def append(draft: Draft, place: ast.expr, text: Code, *, takes_dicts: bool) -> None:
    """After a call that appends the user's message, and in its form; or before the statement that sends the list."""
    tree, statement = draft.tree, draft.tree.statement_of(place)
    earlier = place.args[0] if isinstance(place, ast.Call) else None
    if earlier and (content := _content_of(earlier)):
        outer, inner = tree.range(earlier), tree.range_with_parentheses(content)
        message = tree.text[outer.start : inner.start] + text + tree.text[inner.end : outer.end]
    elif takes_dicts or isinstance(earlier, ast.Dict):
        message = draft.render({"role": "user", "content": text})
    else:
        raise NotEditableError("it is not clear how a message of this history is written")
    start = tree.range(statement).start
    is_run_once = isinstance(statement, _RUN_ONCE) and not any(
        isinstance(above, _RUN_LATER) for above in tree.ancestors(place)
    )
    if not (is_run_once and tree.starts_line(start)):
        raise NotEditableError
    at = draft.lines_of(statement).end if earlier else line_start(tree.text, start)
    draft.replace(at, at, f"{margin_at(tree.text, start)}{tree.written(_list_at(place))}.append({message})\n")


def _list_at(place: ast.expr) -> ast.expr:
    if isinstance(place, ast.Call) and isinstance(place.func, ast.Attribute) and place.func.attr == "append":
        return place.func.value
    if not isinstance(place, ast.Name | ast.Attribute):
        raise NotEditableError
    return place


def _content_of(message: ast.expr) -> ast.expr | None:
    """In `("user", text)`, `HumanMessage(text)` or `Message(role="user", content=text)`."""
    parts = list(message.elts) if isinstance(message, ast.Tuple) else []
    if isinstance(message, ast.Call) and called_name(message).endswith("Message"):
        parts = [*message.args, *(keyword.value for keyword in message.keywords if keyword.arg != "role")]
    texts = [part for part in parts if not (isinstance(part, ast.Constant) and part.value in ("user", "human"))]
    return texts[0] if len(texts) == 1 else None


def _appending(statement: ast.stmt, appended: ast.expr) -> tuple[ast.expr, ast.expr]:
    """The list and the message."""
    call = getattr(statement, "value", None)
    if isinstance(statement, ast.AugAssign):
        history: ast.expr = statement.target
        added = statement.value
    elif (
        isinstance(statement, ast.Expr)
        and isinstance(call, ast.Call)
        and isinstance(call.func, ast.Attribute)
        and call.args
    ):
        history, added = call.func.value, call.args[-1]
        if called_name(call) != "extend":
            return history, added
    else:
        raise NotEditableError
    if not isinstance(added, ast.List) or not added.elts:
        raise NotEditableError
    return history, next((item for item in added.elts if appended in ast.walk(item)), added.elts[0])


def _starts(tree: Tree, scope: ast.AST, name: str) -> list[ast.expr | None]:
    statements = [tree.parents[target] for target in stores(scope, name)]
    return [getattr(statement, "value", None) for statement in statements if not isinstance(statement, ast.AugAssign)]


def _is_made_in(tree: Tree, scope: ast.AST, name: str) -> bool:
    is_shared = isinstance(scope, ast.ClassDef) == name.startswith("self.")
    return is_shared and bool(_starts(tree, scope, name))


def _require_known_at(tree: Tree, message: ast.expr, start: ast.List) -> None:
    """Each name in the message must have its one value by the time that the list is made."""
    here, there = tree.scope_of(message), tree.scope_of(start)
    names = [node for node in ast.walk(message) if isinstance(node, ast.Name | ast.Attribute)]
    for name in map(ast.unparse, names):
        is_local = "." not in name and name != "self" and (name in parameters(here) or stores(here, name))
        is_later = any(target.lineno >= start.lineno for target in stores(there, name))
        is_set_elsewhere = "." in name and len(stores(tree.module, name)) > len(stores(there, name))
        if (
            is_later
            or is_set_elsewhere
            or (is_local and here is not there)
            or (name == "self" and name not in parameters(there))
        ):
            raise NotEditableError(f"`{name}` is not yet known where the history starts")
