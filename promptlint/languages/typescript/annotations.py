"""What a type annotation means for an edit of the value that it is about."""

from promptlint.languages.typescript.catalog import framework_of
from promptlint.languages.typescript.scopes import declaration_of
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import ancestors, child, walk


def has_own_type(annotation: Site) -> bool:
    """Whether it holds a type that no framework's package supplies."""
    module = annotation.module
    for node in walk(annotation.node, stop_at=frozenset({"nested_type_identifier"})):
        name = module.text(node).partition(".")[0]
        if node.type == "object_type":
            return True
        if node.type.endswith("type_identifier") and name not in ("Record", "Array", "ReadonlyArray", "Promise"):
            declaration = declaration_of(module, name, node)
            around = ancestors(declaration) if declaration else ()
            if not any(framework_of(module.key(child(parent, "source"))) for parent in around):
                return True
    return False
