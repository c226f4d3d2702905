"""A template that one expression fills, as a composition. It may stand in a prompt file, in data or in code."""

import ast
import os
import re

from promptlint.languages.base import Language
from promptlint.languages.editor import StringLiteral
from promptlint.languages.python.edits.composition import Atom, Composition, Field
from promptlint.languages.python.edits.draft import Drafts
from promptlint.languages.python.edits.fillings import Filling, fillings_in
from promptlint.languages.python.edits.tree import Range, Tree, by_last_name
from promptlint.languages.splice import NotEditableError, Splice, as_edits
from promptlint.model import Span


class Template(Composition):
    """Its `node` is the expression that stands for its text in the filling."""

    def __init__(self, drafts: Drafts, span: Span, literal: StringLiteral, filling: Filling) -> None:
        self._drafts, self._span, self._literal, self.filling = drafts, span, literal, filling
        self.draft, self.node, self.is_template = filling.draft, filling.template, True
        text, atoms, done = literal.value, list[Atom](), 0
        for segment, within in (*filling.placeholders(text), ("", Range(len(text), len(text)))):
            atoms += [Atom(text[at], 0, Range(at, at + 1)) for at in range(done, within.start)]
            atoms += [Atom(segment, 0, within)] if segment else []
            done = within.end
        self._lay_out(atoms)

    def uses(self, name: str) -> bool:
        """A tag may read it too."""
        return any(name == field.code or name in re.findall(r"\w+", field.code) for field in self.fields_left)

    def write(self, *, is_no_longer_formatted: bool = False) -> None:
        text = self._literal.value
        splices = [Splice(*self._atoms[position].within) for position in sorted(self._cut)]
        if is_no_longer_formatted:
            escapes = (atom for _, atom in self._kept() if atom.within.end - atom.within.start > 1)
            splices += [Splice(*atom.within, atom.segment) for atom in escapes if isinstance(atom.segment, str)]
        written = {atom.segment: text[slice(*atom.within)] for atom in self._atoms if isinstance(atom.segment, Field)}
        if any(isinstance(part, Field) and part.code.isdigit() for part in self._added) and len(written) > 1:
            raise NotEditableError("its placeholders are filled by their order")
        added = [written[part] if isinstance(part, Field) else self.filling.escaped(part) for part in self._added]
        splices += [Splice(len(text), len(text), "".join(added))] if added else []
        in_file = self._literal.write(_joined(sorted(splices)))
        if self._drafts.is_code(self._span.path):
            for splice in in_file:
                self._drafts[self._span.path].replace(*splice)
        else:
            self._drafts.edits_of_data += as_edits(self._drafts.files.source(self._span.path), in_file)

    @property
    def _is_one_part(self) -> bool:
        return False

    def _holds(self, literal: Span) -> bool:
        return literal == self._span


def template_at(drafts: Drafts, span: Span, sent_in: str, value_at: Span) -> Template | None:
    """The text written there, if one expression fills it with the value. Raises `NotEditableError` for other users."""
    language = drafts.files.project.file_types.get(span.path)
    editor = language.editor(drafts.files.source(span.path)) if isinstance(language, Language) else None
    if editor is None:
        return None
    literal, name = editor.literal_at(span), os.path.basename(span.path)
    is_code = drafts.is_code(span.path)
    loaders = [span.path] if is_code else drafts.files.mentioning(name)
    paths = filter(drafts.is_code, dict.fromkeys([*loaders, sent_in, value_at.path]))
    fillings = [
        filling
        for path in paths
        for filling in fillings_in(drafts[path], drafts[path].tree.module)
        if _fills(filling, literal.value)
    ]
    # Several may fit by chance, as any two uses of `%` do.
    fillings = [filling for filling in fillings if _holds(filling, value_at)] or fillings
    if len(fillings) != 1:
        return None
    if not is_code and sum(drafts.files.source(path).text.count(name) for path in loaders) != 1:
        raise NotEditableError(f"other code may read {name} too, and would lose the value")
    _require_one_user(drafts, fillings[0].template)
    if is_code:
        tree = drafts[span.path].tree
        for target in getattr(tree.statement_of(tree.expression_around(span)), "targets", ()):
            _require_one_user(drafts, target)
    return Template(drafts, span, literal, fillings[0])


def _fills(filling: Filling, text: str) -> bool:
    names = {field.code for field, _ in filling.placeholders(text) if isinstance(field, Field)}
    return not names.isdisjoint(filling.arguments)


def _holds(filling: Filling, span: Span) -> bool:
    tree = filling.draft.tree
    return tree.source.span(*tree.range(filling.node)).contains(span)


def _require_one_user(drafts: Drafts, template: ast.expr) -> None:
    """Of a table, as in `PROMPTS["system"]`, other code may read the other keys."""
    keys: list[object] = []
    while isinstance(template, ast.Subscript) and isinstance(template.slice, ast.Constant):
        keys.insert(0, template.slice.value)
        template = template.value
    if isinstance(template, ast.Call):
        inner = template.func.value if isinstance(template.func, ast.Attribute) else None
        # A chain of calls to `replace`, a class that takes the text, or a function that gives it.
        is_chained = isinstance(template.func, ast.Attribute) and template.func.attr in ("replace", "strip")
        for part in [inner] if is_chained and inner else template.args or [template.func]:
            _require_one_user(drafts, part)
        return
    holder = getattr(template, "id", None) or getattr(template, "attr", "")
    if holder in ("", "read", "read_text"):
        return
    reads = [
        _keys_read(drafts[path].tree, node)
        for path in drafts.files.mentioning(holder)
        for node in by_last_name(drafts[path].tree.module).get(holder, ())
        if isinstance(node.ctx, ast.Load)
    ]
    if sum(read[: len(keys)] == keys[: len(read)] for read in reads) > 1:
        raise NotEditableError(f"other code fills `{holder}` too, and would lose the value")


def _keys_read(tree: Tree, node: ast.AST) -> list[object]:
    parent = tree.parents[node]
    is_keyed = isinstance(parent, ast.Subscript) and parent.value is node
    key = getattr(parent, "slice", None) if is_keyed else None
    return [key.value, *_keys_read(tree, parent)] if isinstance(key, ast.Constant) else []


def _joined(splices: list[Splice]) -> list[Splice]:
    """Those that touch become one."""
    joined: list[Splice] = []
    for splice in splices:
        if joined and joined[-1].end == splice.start:
            splice = Splice(joined[-1].start, splice.end, joined.pop().text + splice.text)
        joined.append(splice)
    return joined
