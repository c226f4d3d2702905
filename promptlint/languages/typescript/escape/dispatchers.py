"""Reads the code that picks what to run by a tool's name: an `if`, a `switch` or a table of handlers."""

from tree_sitter import Node

from promptlint.languages.typescript.escape.branches import has_default, refuses, skipped_by, statements_in
from promptlint.languages.typescript.scopes import declaration_of, references_to
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import ancestors, callee_of, child, children, holder_of, outermost, unwrap
from promptlint.model import Span
from promptlint.values.types import Map, constant


class NotUnderstood(Exception):
    pass


def require(holds: object) -> None:
    if not holds:
        raise NotUnderstood


class Dispatchers:
    """Each method raises `NotUnderstood` if a name that it does not list may still be served."""

    def __init__(self) -> None:
        self.handled: set[str] = set()
        self.spans: list[Span] = []
        self._guards: set[Node] = set()
        """The statements that run only for some names, and the calls of a handler that was looked up."""
        self._chains: dict[Node, tuple[Site, list[Node]]] = {}
        """Each `if` or `switch` on the name, with what runs for any other."""

    def guards(self, site: Site) -> bool:
        return not self._guards.isdisjoint((site.node, *ancestors(site.node)))

    def check_the_rest(self) -> None:
        """A further test of the name is one more branch, and is judged as that."""
        for site, rest in self._chains.values():
            require(refuses(site.module, [node for node in rest if node not in self._chains]))

    def compare(self, comparison: Site, other: Site) -> None:
        self._add(other)
        test = comparison.node
        while (holder := holder_of(test)).type == "binary_expression":
            require(comparison.module.text(child(holder, "operator")) in ("&&", "||"))
            test = holder
        self._branch(comparison.at(test), is_negated=False)

    def switch(self, statement: Site) -> None:
        rest = None
        for case in children(child(statement.node, "body")):
            if case.type == "switch_default":
                rest = [inner for node in children(case) for inner in statements_in(node)]
                # It would fall through into a branch.
                require(case == children(case.parent)[-1])
            else:
                self._add(statement.at(child(case, "value")))
                self._guards.add(case)
        self._note(statement, statement.at(child(statement.node, "value")), rest)

    def look_up(self, access: Site) -> None:
        """As in `handlers[name](input)`."""
        self.table(access.at(unwrap(child(access.node, "object") or access.node)))
        require(self._reports_errors(access))
        name = child(holder, "name") if (holder := holder_of(access.node)).type == "variable_declarator" else None
        require(name is None or name.type == "identifier")
        for handler in references_to(access.module, name) if name else [access.node]:
            holder = holder_of(handler)
            if holder.type == "call_expression" and callee_of(holder) == handler:
                self._guards.add(holder)
            elif holder.type == "unary_expression" and access.at(holder).text.startswith("!"):
                self._branch(access.at(holder), is_negated=True)
            else:
                self._branch(access.at(handler), is_negated=False)

    def table(self, name: Site) -> None:
        """An object that is written out in this file, and that is only ever looked into."""
        declaration = declaration_of(name.module, name.text, name.node)
        declarator = declaration.parent if declaration else None
        if declaration is None or declarator is None or declarator.type != "variable_declarator":
            raise NotUnderstood
        require(holder_of(holder_of(declarator)).type != "export_statement")
        for reference in references_to(name.module, declaration):
            access = holder_of(reference)
            is_written = child(holder_of(access), "left") == outermost(access)
            require((access.type == "subscript_expression" and not is_written) or access.type == "type_query")
        written, value = child(declarator, "value"), name.value()
        if not (written and unwrap(written).type == "object" and isinstance(value, Map)) or value.rest:
            raise NotUnderstood
        self.handled.update(value.entries)
        self.spans.append(name.at(written).span)

    def _reports_errors(self, site: Site) -> bool:
        handlers = (child(node, "handler") for node in ancestors(site.node) if node.type == "try_statement")
        return all(refuses(site.module, statements_in(child(handler, "body"))) for handler in handlers if handler)

    def _add(self, name: Site) -> None:
        text = constant(name.value())
        require(text)
        self.handled.add(text or "")

    def _branch(self, test: Site, *, is_negated: bool) -> None:
        """The test holds for the handled names or, if negated, for all the others."""
        statement = holder_of(test.node)
        require(statement.type == "if_statement")
        taken, other = child(statement, "consequence"), child(statement, "alternative")
        taken, other = (other, taken) if is_negated else (taken, other)
        self._guards.update(statements_in(taken))
        self._note(test.at(statement), test, statements_in(other) if other else None)

    def _note(self, statement: Site, test: Site, rest: list[Node] | None) -> None:
        self.spans.append(test.span)
        first = statement.node
        while (holder := holder_of(first)).type == "else_clause":
            first = holder_of(holder)
        require(rest is not None or not has_default(statement.module, first))
        self._chains[statement.node] = statement, skipped_by(first) if rest is None else rest
