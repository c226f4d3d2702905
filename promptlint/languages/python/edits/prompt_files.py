"""A prompt file that one call to `format` fills, as a composition."""

import ast
import os
import re

from promptlint.languages.python.edits.composition import Atom, Composition, Field, placeholders
from promptlint.languages.python.edits.draft import Drafts
from promptlint.languages.python.edits.places import Place
from promptlint.languages.python.edits.tree import Range
from promptlint.languages.splice import NotEditableError, Splice, as_edits
from promptlint.model import Span

SUFFIXES = (".md", ".txt", ".prompt")


class PromptFile(Composition):
    """Its `node` is the expression that stands for the file's text in that call."""

    def __init__(self, drafts: Drafts, path: str, sent_in: str) -> None:
        self._drafts, self._source = drafts, drafts.files.source(path)
        text = self._source.text
        fields = list(placeholders(text))
        self.filling = _filling(drafts, path, sent_in, {field.code for field, _ in fields if isinstance(field, Field)})
        assert isinstance(self.filling.node, ast.Call) and isinstance(self.filling.node.func, ast.Attribute)
        self.draft, self.node, self.is_template = self.filling.draft, self.filling.node.func.value, True
        atoms, done = list[Atom](), 0
        for segment, within in (*fields, ("", Range(len(text), len(text)))):
            atoms += [Atom(text[at], 0, Range(at, at + 1)) for at in range(done, within.start)]
            atoms += [Atom(segment, 0, within)] if segment else []
            done = within.end
        self._lay_out(atoms)

    def write(self, *, is_no_longer_formatted: bool = False) -> None:
        splices = [Splice(*self._atoms[position].within) for position in sorted(self._cut)]
        if is_no_longer_formatted:
            splices += [
                Splice(*atom.within, str(atom.segment)) for _, atom in self._kept() if atom.segment in ("{", "}")
            ]
        added = [
            f"{{{segment.code}{segment.suffix}}}"
            if isinstance(segment, Field)
            else re.sub(r"[{}]", r"\g<0>\g<0>", segment)
            for segment in self._added
        ]
        end = len(self._source.text)
        splices += [Splice(end, end, "".join(added))] if added else []
        self._drafts.edits_of_data += as_edits(self._source, sorted(splices))

    @property
    def _is_one_part(self) -> bool:
        return False

    def _holds(self, literal: Span) -> bool:
        return literal.path == self._source.path


def _filling(drafts: Drafts, path: str, sent_in: str, names: set[str]) -> Place:
    """Raises `NotEditableError` unless the file is named once, and one call fills all its placeholders."""
    name = os.path.basename(path)
    loaders = [drafts[other] for other in drafts.files.mentioning(name)]
    calls = [
        Place(draft, call)
        for draft in dict.fromkeys([*loaders, drafts[sent_in]])
        for call in draft.tree.calls_by_name.get("format", ())
        if isinstance(call.func, ast.Attribute) and names and names <= {keyword.arg for keyword in call.keywords}
    ]
    if len(calls) != 1 or sum(loader.tree.text.count(name) for loader in loaders) != 1:
        raise NotEditableError(f"{name} is not filled by one call to `format`")
    template = getattr(getattr(calls[0].node, "func", None), "value", None)
    holder = getattr(template, "id", None) or getattr(template, "attr", None)
    if holder and drafts.uses_of(holder) > 1:
        raise NotEditableError(f"other code fills `{holder}` too, and would lose the value")
    return calls[0]
