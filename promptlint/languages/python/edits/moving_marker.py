"""Marks the newest message of a history, where the API takes no marker that moves along by itself."""

import ast
from textwrap import dedent

from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.tree import loads, stores
from promptlint.languages.splice import NotEditableError
from promptlint.providers.marking import Marking

NAME = "with_cache_marker"
_OPENING = f'''\
def {NAME}(messages: list) -> list:
    """A copy whose newest message is marked, so that the next call reads the history from the cache."""
    last = messages[-1]
    if not isinstance(last, dict) or last["role"] == "assistant":
        return messages
'''
_AS_OWN_BLOCK = """\
    return [*messages[:-1], {**last, "content": [*last["content"], MARKER]}]
"""
_ON_LAST_BLOCK = """\
    blocks = last["content"]
    if isinstance(blocks, str):
        blocks = [{"type": "text", "text": blocks}]
    marked = {**blocks[-1], MARKER}
    return [*messages[:-1], {**last, "content": [*blocks[:-1], marked]}]
"""


def mark_newest(draft: Draft, messages: ast.expr, marking: Marking) -> None:
    """The history itself is never marked, since markers would pile up in it."""
    tree = draft.tree
    marker = draft.render(marking.marker)
    body = (
        _AS_OWN_BLOCK.replace("MARKER", marker)
        if marking.is_own_block
        else _ON_LAST_BLOCK.replace("MARKER", marker[1:-1])
    )
    code = dedent(_OPENING + body)
    defined = [statement for statement in tree.module.body if getattr(statement, "name", "") == NAME]
    if not defined and not (loads(tree.module, NAME) or stores(tree.module, NAME)):
        _define(draft, code)
    elif [ast.dump(statement) for statement in defined] != [ast.dump(ast.parse(code).body[0])]:
        raise NotEditableError(f"the name `{NAME}` is taken")
    draft.surround(messages, f"{NAME}(", ")")


def _define(draft: Draft, code: str) -> None:
    """After the first imports, where a second fix in the file would put it too."""
    tree = draft.tree
    body = tree.module.body[bool(ast.get_docstring(tree.module)) :]
    first = next(statement for statement in body if not isinstance(statement, ast.Import | ast.ImportFrom))
    earlier = tree.module.body[: tree.module.body.index(first)]
    end = draft.lines_of(earlier[-1]).end if earlier else 0
    gap = len(tree.text[end:]) - len(tree.text[end:].lstrip("\n"))
    indent = "\t" if "\n\t" in tree.code else "    "
    draft.replace(end, end, ("\n\n" if earlier else "") + code.replace("    ", indent) + "\n" * max(2 - gap, 0))
