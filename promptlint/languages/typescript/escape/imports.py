"""Follows what a file exports into the files that import it."""

import os
from collections.abc import Iterator

from tree_sitter import Node

from promptlint.languages.typescript.escape.flow import Flow, Mark, Route
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import child, children, holder_of, walk
from promptlint.project.stamps import stem_of

_OWN_FOLDER = tuple(f"{quote}{path}" for quote in "'\"" for path in (".'", '."', "./'", './"', "..'", '.."', "../"))


def follow_export(flow: Flow, file: Site, route: Route) -> None:
    """`route` starts at the object of all that the file exports."""
    path, name = file.module.path, route[0] if route and isinstance(route[0], str) else ""
    for specifier in flow.program.corpus.once(("importers", path, name), lambda: [*_importers(flow, path, name)]):
        follow_import(flow, specifier, route)


def _importers(flow: Flow, path: str, name: str) -> Iterator[Site]:
    stem = stem_of(os.path.basename(path))
    words = [os.path.basename(os.path.dirname(path)), "index", *_OWN_FOLDER] if stem == "index" else [stem]
    # A package of the workspace, or a bundler's alias, is imported by a name that is not the file's.
    words += [name] if name and name != "default" else []
    for importer in flow.program.mentioning(*words):
        yield from (found for found in specifiers_in(importer) if _may_name(flow, found, path, words[0], name))


def specifiers_in(file: Site) -> Iterator[Site]:
    return map(file.at, file.module.specifiers)


def _may_name(flow: Flow, specifier: Site, path: str, stem: str, name: str) -> bool:
    written = specifier.text[1:-1]
    if "${" in written:
        return True
    if resolved := flow.program.evaluator.packages.resolve(written, specifier.module.path):
        # What is compiled from a file may lie beside it.
        return os.path.splitext(resolved)[0] == os.path.splitext(path)[0]
    if stem_of(written.rpartition("/")[2]) == stem and "/" in written:
        return True
    if not name or name not in specifier.source.text:
        return False
    return any(specifier.module.text(child(node, "name")) == name for node in walk(holder_of(specifier.node)))


def follow_import(flow: Flow, specifier: Site, route: Route) -> None:
    statement = holder_of(specifier.node)
    if statement.type == "arguments":
        flow.follow(specifier.at(holder_of(statement)), route)
    elif statement.type == "import_require_clause":
        flow.bind(specifier.at(children(statement)[0]), route)
    elif statement.type == "import_statement":
        for clause in children(statement):
            for node in children(clause) if clause.type == "import_clause" else ():
                _bind_imported(flow, specifier.at(node), route)
    elif statement.type == "export_statement":
        _pass_on(flow, specifier.at(statement), route)
    else:
        flow.escape(specifier)


def _bind_imported(flow: Flow, site: Site, route: Route) -> None:
    node = site.node
    if node.type == "namespace_import":
        flow.bind(site.at(children(node)[0]), route)
    elif node.type == "identifier":
        # The default of a CommonJS module or of JSON is all of it.
        flow.bind(site, route[1:] if route[:1] == ("default",) else route)
    else:
        for specifier in children(node):
            if _names(site, specifier, route):
                flow.bind(site.at(child(specifier, "alias") or child(specifier, "name")), route[1:])


def _pass_on(flow: Flow, statement: Site, route: Route) -> None:
    """As in `export { a as b } from "./c"`."""
    module = statement.module
    file = statement.at(module.root)
    clause = next((node for node in children(statement.node) if node.type.endswith(("_clause", "_export"))), None)
    if clause is None:
        flow.bind(file, route)
    elif clause.type == "namespace_export":
        flow.bind(file, (module.key(children(clause)[0]), *route))
    else:
        for specifier in children(clause):
            if _names(statement, specifier, route):
                flow.bind(file, (exported_name(statement.at(specifier)), *route[1:]))


def exported_name(specifier: Site) -> str:
    return specifier.module.key(child(specifier.node, "alias") or child(specifier.node, "name"))


def _names(site: Site, specifier: Node, route: Route) -> bool:
    return bool(route) and route[0] in (site.module.key(child(specifier, "name")), Mark.ANY, Mark.ZOD)
