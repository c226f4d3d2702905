"""Takes the values of a stretch of text from where they are written to another place in the code."""

import ast
import builtins
from collections import Counter

from promptlint.languages.python.edits.composition import Composition, Field, Segment
from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.fillings import Filling, fillings_in
from promptlint.languages.python.edits.imports import add_imports, drop_import, import_of
from promptlint.languages.python.edits.places import passed_for
from promptlint.languages.python.edits.tree import Scope, called_name, loads, only_assignment, parameters, stores
from promptlint.languages.splice import NotEditableError, Splice, spliced

_OUT_OF_REACH = "`{}` is not known where the text is sent"


class Lift:
    """It changes nothing until `commit`, so that another way can be tried if this one is refused."""

    def __init__(self, origin: Composition, draft: Draft, place: ast.expr, filling: Filling | None = None) -> None:
        """`filling` is the one expression that fills the origin, if that is a template."""
        self._filling = filling
        self._of_arguments: list[Lift] = []
        self._origin, self._from = origin, origin.draft
        self._draft, self._place = draft, place
        self._scope = self._from.tree.scope_of(origin.node)
        self._moved_uses: Counter[str] = Counter()
        self._inlined: dict[str, ast.stmt] = {}
        self._imports: dict[str, tuple[str, str]] = {}
        self._filled: dict[str, Filling] = {}

    def segments(self, segments: list[Segment]) -> list[Segment]:
        """The same, as they must be written in the new place. Raises `NotEditableError`."""
        return [self._field(segment) if isinstance(segment, Field) else segment for segment in segments]

    def commit(self) -> None:
        """Writes the origin's cuts, and drops the variables, arguments and imports that only the moved text used."""
        for lift in (self, *self._of_arguments):
            lift._move_names()
        self._origin.write(is_no_longer_formatted=self._drop_arguments())

    def _move_names(self) -> None:
        tree = self._from.tree
        for name, statement in self._inlined.items():
            if len(loads(self._scope, name)) <= self._moved_uses[name]:
                self._from.remove_statement(statement)
        add_imports(self._draft, self._imports.values(), self._place)
        for name in self._imports:
            if len(loads(tree.module, name)) <= self._moved_uses[name]:
                drop_import(self._from, name)

    def _drop_arguments(self) -> bool:
        """Whether the template is no longer filled at all."""
        unused = [name for name in self._filled if not self._origin.uses(name)]
        return bool(unused) and self._filled[unused[0]].drop(unused)

    def _field(self, field: Field) -> Field:
        if not field.is_placeholder:
            return field._replace(code=self._code(field.code))
        in_place = list(fillings_in(self._draft, self._place))
        by_format = [filling for filling in in_place if filling.is_format]
        for filling in [self._filling] if self._filling else by_format:
            if value := filling.arguments.get(field.code):
                self._filled[field.code] = filling
                code = filling.draft.tree.written(value)
                if all(filling.node is not other.node for other in in_place):
                    self._of_arguments.append(Lift(Composition(filling.draft, value), self._draft, self._place))
                    code = self._of_arguments[-1]._code(code)
                return Field(code, field.suffix)
        # A framework fills the template, and will fill a second block too.
        is_in_pair = isinstance(self._draft.tree.parents[self._place], ast.Tuple) and not (self._filling or in_place)
        if is_in_pair or self._origin.node is self._place:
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
        if passed := self._passed(name):
            return passed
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

    def _passed(self, name: str) -> str:
        """For a parameter, the variable that is given for it in the statement to which the text goes."""
        if name not in parameters(self._scope) or stores(self._scope, name):
            return ""
        nodes = ast.walk(self._draft.tree.statement_of(self._place))
        function = getattr(self._scope, "name", "")
        calls = [node for node in nodes if isinstance(node, ast.Call) and called_name(node) == function]
        value = passed_for(name, self._scope, calls[0]) if len(calls) == 1 else None
        return value.id if isinstance(value, ast.Name) else ""


def _is_local(scope: Scope, name: str) -> bool:
    if isinstance(scope, ast.Module):
        return False
    imported = {node.asname or node.name for node in ast.walk(scope) if isinstance(node, ast.alias)}
    return name in parameters(scope) or name in imported or bool(stores(scope, name))
