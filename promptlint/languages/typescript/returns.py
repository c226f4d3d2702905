"""What a function's body gives back."""

from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import child, children
from promptlint.languages.typescript.variables import condition_of
from promptlint.values.merge import merge
from promptlint.values.types import ABSENT, Value


def returned_by(body: Site) -> Value:
    if body.node.type != "statement_block":
        return body.value()
    results: list[Value] = []
    _collect_returns(body, results)
    return merge(results)


def _collect_returns(site: Site, results: list[Value]) -> bool:
    """Returns whether no path goes on past the statement."""
    node, kind = site.node, site.node.type
    if kind == "return_statement":
        results += [site.at(inner).value() for inner in children(node)] or [ABSENT]
    elif kind == "if_statement":
        text = site.text
        if "return" not in text and "throw" not in text:
            return False
        holds = condition_of(site)
        branches = [child(node, "consequence"), child(node, "alternative")]
        taken = branches if holds is None else [branches[0 if holds else 1]]
        ends = [branch is not None and _collect_returns(site.at(branch), results) for branch in taken]
        return all(ends)
    elif kind in ("statement_block", "else_clause"):
        return any(_collect_returns(site.at(inner), results) for inner in children(node))
    elif kind.endswith(("_statement", "_clause")) or kind.startswith("switch_"):
        for inner in children(node):
            _collect_returns(site.at(inner), results)
    return kind in ("return_statement", "throw_statement")
