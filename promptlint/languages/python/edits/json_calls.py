"""Makes a call that writes JSON write it compactly."""

import ast
import sys
from collections.abc import Iterator

from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.tree import Function, Tree, called_name, loads
from promptlint.languages.splice import NotEditableError, spliced
from promptlint.languages.style import Code
from promptlint.model import Span
from promptlint.project.source import Source

_FOR_PEOPLE = ("print", "pprint", "echo", "write", "write_text", "writelines", "markdown", "code")
_BY_LINE = ("splitlines", "split", "indent")
# The calls that give on the text which they are given.
_PASSING = ("str", "format", "join", "strip", "dedent", "encode")


def compact_json(draft: Draft, span: Span, *, unindent: bool, unescape: bool) -> None:
    tree = draft.tree
    holder = tree.expression_around(span)
    for reader in _readers(tree, holder, set()):
        if called_name(reader) in _FOR_PEOPLE:
            raise NotEditableError(f"line {reader.lineno} also prints or saves this JSON")
        if called_name(reader) in _BY_LINE:
            raise NotEditableError(f"line {reader.lineno} depends on the lines of this JSON")
    if not isinstance(holder, ast.JoinedStr):
        _set_options(draft, holder, draft.quote, unindent=unindent, unescape=unescape)
        return
    # A field of an f-string is edited as code of its own, which stays on its line and avoids the string's quotes.
    field = Draft(Tree(Source(span.path, tree.source.slice(span))), width=sys.maxsize)
    start, end = tree.source.offsets(span)
    opening = tree.code.rindex('"', 0, start)
    quote = '"' if tree.text[opening] == "'" or tree.text.startswith('"""', opening) else "'"
    call = field.tree.expression_around(field.tree.source.span(0, end - start))
    _set_options(field, call, quote, unindent=unindent, unescape=unescape)
    draft.replace(start, end, spliced(field.tree.text, field.finished()))


def _set_options(draft: Draft, call: ast.expr, quote: str, *, unindent: bool, unescape: bool) -> None:
    if not isinstance(call, ast.Call):
        raise NotEditableError
    keywords = {keyword.arg: keyword for keyword in call.keywords}
    if None in keywords:
        raise NotEditableError
    wanted = {"ensure_ascii": Code("False")} if unescape else {}
    # Pydantic writes no spaces unless it indents, but the standard library does.
    if unindent and called_name(call) == "dumps":
        wanted = {"separators": Code('(",", ":")'.replace('"', quote)), **wanted}
    for name in wanted.keys() & keywords.keys():
        draft.replace(*draft.tree.range(keywords[name].value), wanted.pop(name))
    if unindent and wanted:
        draft.replace(
            *draft.tree.range(keywords["indent"]), ", ".join(f"{name}={code}" for name, code in wanted.items())
        )
    elif unindent:
        draft.remove_item(call, keywords["indent"].value)
    elif wanted:
        draft.add_entries(call, wanted)


def _readers(tree: Tree, value: ast.expr, seen: set[ast.expr]) -> Iterator[ast.Call]:
    """The calls in this file that get the text, through variables and through functions that return it."""
    if value in seen:
        return
    seen.add(value)
    for above in tree.ancestors(value):
        if isinstance(above, ast.Call):
            yield above
            if called_name(above) not in _PASSING:
                return
        elif isinstance(above, ast.Dict):
            return
        elif isinstance(above, ast.stmt):
            for use in _later_uses(tree, above):
                yield from _readers(tree, use, seen)
            return


def _later_uses(tree: Tree, statement: ast.stmt) -> list[ast.expr]:
    scope = tree.scope_of(statement)
    if isinstance(statement, ast.Return) and isinstance(scope, Function):
        return list(tree.calls_by_name.get(scope.name, ()))
    targets = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    return [use for target in targets if isinstance(target, ast.Name) for use in loads(scope, target.id)]
