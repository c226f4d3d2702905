"""A list of lines that `join` makes one text of, as a composition from which whole items can be cut."""

import ast

from promptlint.languages.python.edits.composition import Atom, Composition, Field, render_text, trimmed
from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.tree import Range, Tree, called_name, loads
from promptlint.languages.splice import NotEditableError
from promptlint.model import Span

_SEPARATOR = -1


class JoinedList(Composition):
    def __init__(self, draft: Draft, items: ast.List, separator: ast.Constant) -> None:
        self.draft, self.node, self.is_template = draft, items, False
        self._items, self._separator = items, separator
        atoms: list[Atom] = []
        for index, item in enumerate(items.elts):
            atoms += [Atom(character, _SEPARATOR, Range(0, 0)) for character in str(separator.value) if index]
            atoms += [atom._replace(operand=index) for atom in Composition(draft, item)._atoms]
        self._lay_out(atoms)

    def write(self, *, is_no_longer_formatted: bool = False) -> None:
        cut = {self._atoms[position].operand for position in self._cut} - {_SEPARATOR}
        if not cut or cut & {atom.operand for _, atom in self._kept()}:
            raise NotEditableError("only a part of one of its lines would move")
        items, last = self._items.elts, max(cut)
        # The blank lines that set the stretch off go with it.
        while last + 1 < len(items) and ast.unparse(items[last + 1]) == "''":
            last += 1
        ranges = self.draft.tree.brackets(self._items).items
        if last + 1 == len(items) or "#" in self.draft.tree.text[ranges[last].end : ranges[last + 1].start]:
            raise NotEditableError
        if any(index not in cut and ast.unparse(items[index]) != "''" for index in range(min(cut), last)):
            raise NotEditableError
        self.draft.replace(ranges[min(cut)].start, ranges[last + 1].start)
        if any(isinstance(segment, Field) or segment.strip() for segment in self._added):
            gap = [self.draft.render("")] if self._separator.value == "\n" else []
            self.draft.add_items(self._items, [*gap, render_text(trimmed(self._added), self.draft.quote)])

    @property
    def _is_one_part(self) -> bool:
        return False

    def _holds(self, literal: Span) -> bool:
        tree = self.draft.tree
        return any(tree.source.span(*tree.range(node)).contains(literal) for node in (self._items, self._separator))


def joined_list_around(draft: Draft, item: ast.expr) -> JoinedList | None:
    """If the list that holds the item goes to `join`, at once or through a variable, and nowhere else."""
    items = draft.tree.parents[item]
    if not isinstance(items, ast.List) or any(isinstance(other, ast.Starred) for other in items.elts):
        return None
    call = _only_taker(draft.tree, items)
    is_joined = isinstance(call, ast.Call) and called_name(call) == "join"
    separator = getattr(getattr(call, "func", None), "value", None) if is_joined else None
    return JoinedList(draft, items, separator) if isinstance(separator, ast.Constant) else None


def _only_taker(tree: Tree, items: ast.List) -> ast.AST | None:
    parent = tree.parents[items]
    if not isinstance(parent, ast.Assign):
        return parent
    uses = loads(tree.scope_of(parent), ast.unparse(parent.targets[0]))
    return tree.parents[uses[0]] if len(uses) == 1 else None
