"""Settings that one statement makes for the whole program."""

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.frames import Context
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.runtime.sites import last_name, nodes_in, statements_with
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import ABSENT, Value

MAX_FILES = 5


class ProjectSettings:
    def __init__(self, root: Context) -> None:
        self._root = root
        self._files = root.evaluator.files

    def mentions(self, word: str) -> bool:
        return bool(self._files.mentioning(word))

    def value_of(self, name: str) -> Value:
        for path in self._files.mentioning(name)[:MAX_FILES]:
            try:
                for statement in statements_with(name, outline_of(self._files, path).module):
                    for node in nodes_in(node_of(statement)):
                        if isinstance(node, cst.Assign | cst.Arg) and _name_set_by(node) == name:
                            return self._root.at(statement).evaluate(node.value)
            except UnreadableError:
                continue
        return ABSENT


def _name_set_by(node: cst.Assign | cst.Arg) -> str:
    if isinstance(node, cst.Arg):
        return node.keyword.value if node.keyword else ""
    target = node.targets[0].target
    return last_name(target) if isinstance(target, cst.Attribute) else ""
