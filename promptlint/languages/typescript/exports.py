"""What a file exports, as an ES module or through `module.exports`."""

from collections.abc import Iterator

from tree_sitter import Node

from promptlint.languages.typescript.members import member
from promptlint.languages.typescript.scopes import declaration_of
from promptlint.languages.typescript.sites import Namespace, Site
from promptlint.languages.typescript.syntax import arguments_of, child, children, function_around, holder_of
from promptlint.values.types import ABSENT, Unknown, Value

_EXPORTS = ("exports", "module.exports")


def export_of(file: Site, name: str) -> Value | None:
    module, libraries = file.module, []
    statements = [node for node in children(file.node) if node.type == "export_statement"]
    for statement in statements:
        if found := _named_in(file.at(statement), name):
            return found
    declaration = declaration_of(module, name, file.node)
    if declaration and any(node.start_byte <= declaration.start_byte < node.end_byte for node in statements):
        return file.evaluator.variable(file.at(declaration), None)
    if assigned := _assigned(file, *(f"{exports}.{name}" for exports in _EXPORTS)):
        return assigned
    if whole := assigned_exports(file):
        return whole if name == "default" else member(whole, name, file)
    for source in _passed_on(file, statements):
        if isinstance(source, Namespace) and (found := file.evaluator.exported(source.location, name)):
            return found
        libraries += [source] if isinstance(source, Unknown) else []
    return member(libraries[0], name, file) if len(libraries) == 1 else None


def assigned_exports(file: Site) -> Value | None:
    return _assigned(file, "module.exports")


def _named_in(statement: Site, name: str) -> Value | None:
    module, node = statement.module, statement.node
    if name == "default" and any(part.type == "default" for part in node.children):
        return statement.at(child(node, "value") or child(node, "declaration")).value()
    source = child(node, "source")
    for clause in children(node):
        if clause.type == "namespace_export" and module.key(children(clause)[0]) == name:
            return statement.evaluator.imported(module.key(source), statement)
        for specifier in children(clause) if clause.type == "export_clause" else ():
            local = module.key(child(specifier, "name"))
            if (module.key(child(specifier, "alias")) or local) != name:
                continue
            if source:
                return member(statement.evaluator.imported(module.key(source), statement), local, statement)
            declaration = declaration_of(module, local, node)
            return statement.evaluator.variable(statement.at(declaration), None) if declaration else None
    return None


def _assigned(file: Site, *targets: str) -> Value | None:
    """The last value that the file's own statements give to one of them."""
    module = file.module
    for mention in reversed(module.mentions(targets[0].rpartition(".")[2])):
        if module.text(mention.parent) in targets and not function_around(mention):
            assignment = holder_of(mention.parent or mention)
            if assignment.type == "assignment_expression" and child(assignment, "left") == mention.parent:
                value = file.at(assignment).part("right")
                return None if value is ABSENT else value
    return None


def _passed_on(file: Site, statements: list[Node]) -> Iterator[Value]:
    """What `export *` names, also as TypeScript compiles it."""
    for statement in statements:
        if any(part.type == "*" for part in statement.children):
            yield file.evaluator.imported(file.module.key(child(statement, "source")), file)
    for mention in file.module.mentions("__exportStar"):
        yield from (file.at(argument).value() for argument in arguments_of(holder_of(mention))[:1])
