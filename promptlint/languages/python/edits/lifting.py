"""Takes the values of a stretch of text from where they are written to another place in the code."""

import ast
import builtins
from collections import Counter

from promptlint.languages.python.edits.composition import Composition, Field, Segment
from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.imports import add_imports, drop_import, import_of
from promptlint.languages.python.edits.places import Place
from promptlint.languages.python.edits.tree import Scope, called_name, loads, only_assignment, parameters, stores
from promptlint.languages.splice import NotEditableError, Splice, spliced

_OUT_OF_REACH = "`{}` is not known where the text is sent"


class Lift:
    """It changes nothing until `commit`, so that another way can be tried if this one is refused."""

    def __init__(self, origin: Composition, draft: Draft, place: ast.expr, filling: Place | None = None) -> None:
        """`filling` is the one call to `format` that fills the origin, if that is a template."""
        self._filling = filling
        self._of_arguments: list[Lift] = []
        self._origin, self._from = origin, origin.draft
        self._draft, self._place = draft, place
        self._scope = self._from.tree.scope_of(origin.node)
        self._moved_uses: Counter[str] = Counter()
        self._inlined: dict[str, ast.stmt] = {}
        self._imports: dict[str, tuple[str, str]] = {}
        self._filled: dict[str, tuple[ast.Call, ast.expr]] = {}

    def segments(self, segments: list[Segment]) -> list[Segment]:
        """The same, as they must be written in the new place. Raises `NotEditableError`."""
        return [self._field(segment) if isinstance(segment, Field) else segment for segment in segments]

    def commit(self) -> None:
        """Writes the origin's cuts, and drops the variables, arguments and imports that only the moved text used."""
        for lift in (self, *self._of_arguments):
            lift._move_names()
        self._origin.write(is_no_longer_formatted=self._drop_format_arguments())

    def _move_names(self) -> None:
        tree = self._from.tree
        for name, statement in self._inlined.items():
            if len(loads(self._scope, name)) <= self._moved_uses[name]:
                self._from.remove_statement(statement)
        add_imports(self._draft, self._imports.values(), self._place)
        for name in self._imports:
            if len(loads(tree.module, name)) <= self._moved_uses[name]:
                drop_import(self._from, name)

    def _drop_format_arguments(self) -> bool:
        """Whether `.format(…)` went altogether."""
        still_used = {field.code for field in self._origin.fields_left if field.is_placeholder}
        unused = [pair for name, pair in self._filled.items() if name not in still_used]
        if not unused:
            return False
        draft = self._filling.draft if self._filling and self._of_arguments else self._draft
        call, tree = unused[0][0], draft.tree
        if len(unused) == len(call.keywords) + len(call.args) and isinstance(call.func, ast.Attribute):
            draft.replace(tree.range_with_parentheses(call.func.value).end, tree.range(call).end)
            return True
        for _, value in unused:
            draft.remove_item(call, value)
        return False

    def _field(self, field: Field) -> Field:
        if not field.is_placeholder:
            return field._replace(code=self._code(field.code))
        calls = [node for node in ast.walk(self._place) if isinstance(node, ast.Call) and called_name(node) == "format"]
        for call in calls:
            for keyword in call.keywords:
                if keyword.arg == field.code:
                    self._filled[field.code] = call, keyword.value
                    return Field(self._draft.tree.written(keyword.value), field.suffix)
        if self._filling and isinstance(filling := self._filling.node, ast.Call):
            for keyword in (keyword for keyword in filling.keywords if keyword.arg == field.code):
                self._filled[field.code] = filling, keyword.value
                self._of_arguments.append(
                    Lift(Composition(self._filling.draft, keyword.value), self._draft, self._place)
                )
                code = self._of_arguments[-1]._code(self._filling.draft.tree.written(keyword.value))
                return Field(code, field.suffix)
        # A framework fills the template, and will fill a second block too.
        if self._draft is self._from and self._origin.node is self._place:
            return field
        raise NotEditableError("the template is filled in another place than where it is sent")

    def _code(self, code: str) -> str:
        target = self._draft.tree
        if self._draft is self._from and target.statement_of(self._place) is target.statement_of(self._origin.node):
            return code
        wrapped = f"({code})"
        try:
            names = [node for node in ast.walk(ast.parse(wrapped, mode="eval")) if isinstance(node, ast.Name)]
        except SyntaxError:
            raise NotEditableError from None
        if "\n" in code or not code.isascii():
            raise NotEditableError
        splices = [Splice(name.col_offset, name.end_col_offset or 0, self._name(name.id)) for name in names]
        return spliced(wrapped, splices)[1:-1]

    def _name(self, name: str) -> str:
        tree, target_scope = self._from.tree, self._draft.tree.scope_of(self._place)
        self._moved_uses[name] += 1
        if target_scope is self._scope:
            if len(stores(self._scope, name)) + (name in parameters(self._scope)) > 1:
                raise NotEditableError(f"`{name}` may change before the text is sent")
            return name
        if _is_local(self._scope, name):
            statement = only_assignment(tree, self._scope, name)
            if (
                statement is None
                or statement.value is None
                or statement not in self._scope.body
                or name in parameters(self._scope)
            ):
                raise NotEditableError(_OUT_OF_REACH.format(name))
            self._inlined[name] = statement
            value = statement.value
            code = self._code(tree.written(value))
            return code if isinstance(value, ast.Call | ast.Name | ast.Attribute | ast.Subscript) else f"({code})"
        enclosing = [scope for scope in tree.ancestors(self._scope) if isinstance(scope, Scope)]
        if _is_local(target_scope, name) or any(_is_local(scope, name) for scope in enclosing):
            raise NotEditableError(_OUT_OF_REACH.format(name))
        if self._draft is not self._from and not hasattr(builtins, name):
            imported = import_of(tree, name)
            if imported is None:
                raise NotEditableError(_OUT_OF_REACH.format(name))
            self._imports[name] = imported
        return name


def _is_local(scope: Scope, name: str) -> bool:
    if isinstance(scope, ast.Module):
        return False
    imported = {node.asname or node.name for node in ast.walk(scope) if isinstance(node, ast.alias)}
    return name in parameters(scope) or name in imported or bool(stores(scope, name))
