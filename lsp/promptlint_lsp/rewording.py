"""Carries a few typed words into all that was found, without reading any code again."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Json, Piece, Tool, pointer_steps
from promptlint.project.project import Project
from promptlint.project.source import Source
from promptlint_lsp.moving import Moving, UnclearError
from promptlint_lsp.positions import shared_ends

# In characters: how much text beside the edit must be found again in what is sent.
MOST_CONTEXT = 40
LEAST_CONTEXT = 8
# What means the same in every kind of literal and template.
_WORDS = re.compile(r"[\w \n,.;!?()/*-]*")
# Between double quotes, these are only text too.
_QUOTED_MARKS = str.maketrans("", "", "':")
# A brace that opens before the edit, or closes after it, stays in the context: no text that is sent has a placeholder.
_BEFORE = re.compile(r"""[^"'}]*\Z""")
_AFTER = re.compile(r"""[^"'{\\]*""")
_BEFORE_IN_LINE = re.compile(r"(?:.*(?:\\.|[:\n]))?\s*(.*)", re.S)


class Rewording(Moving):
    """An edit inside one literal. Raises `UnclearError` for any other."""

    grows_at_ends = True

    def __init__(self, project: Project, new: Source, sent: list[Piece]) -> None:
        """`project` is as it was before the edit. `sent` are its pieces of text that reach a model."""
        old = project.source(new.path)
        start, kept = shared_ends(old.text, new.text)
        end, new_end = len(old.text) - kept, len(new.text) - kept
        super().__init__(old, new, [(start, end, start, new_end)])
        pieces = [piece for piece in sent if piece.span.contains(self.places[0])]
        literals = {piece.span for piece in pieces}
        if len(literals) != 1:
            raise UnclearError
        (self._literal,) = literals
        first, last = old.offsets(self._literal)
        written, removed, typed = old.text[first:last], old.text[start:end], new.text[start:new_end]
        changed = (removed + typed).translate(_QUOTED_MARKS if written.endswith('"') else {})
        if not _WORDS.fullmatch(changed) or ("\n" in changed and old.cells):
            raise UnclearError
        before = old.text[max(first, start - MOST_CONTEXT) : start]
        wide, narrow = _contexts(before, old.text[end : min(last, end + MOST_CONTEXT)])
        if _is_copied(removed.join(narrow), [piece for piece in sent if piece.span != self._literal], project):
            raise UnclearError
        for left, right in (wide, narrow):
            self._old, self._new = left + removed + right, left + typed + right
            # A line break is only text where another was seen to be.
            keeps_lines = "\n" not in changed or "\n" in left + right
            is_distinct = left.strip() and len(self._old) >= LEAST_CONTEXT and written.count(self._old) == 1
            if keeps_lines and is_distinct and _is_sent_as_written(self._old, pieces):
                break
        else:
            raise UnclearError

    def _rebuilt(self, old: Struct) -> Struct:
        new = super()._rebuilt(old)
        if isinstance(old, Piece) and old.span == self._literal:
            return replace(new, text=old.text.replace(self._old, self._new))
        if isinstance(old, Tool) and isinstance(new, Tool) and new.texts is not old.texts:
            schema = old.input_schema
            for path, text in old.texts.items():
                if any(piece.span == self._literal for piece in text.pieces):
                    schema = self._in_schema(schema, pointer_steps(path))
            return replace(new, input_schema=schema)
        return new

    def _in_schema(self, node: Json, steps: list[str]) -> Json:
        if not steps and isinstance(node, str):
            return node.replace(self._old, self._new)
        if steps and isinstance(node, dict) and steps[0] in node:
            return node | {steps[0]: self._in_schema(node[steps[0]], steps[1:])}
        if steps and isinstance(node, list):
            return [self._in_schema(item, steps[1:]) if str(at) == steps[0] else item for at, item in enumerate(node)]
        raise UnclearError


def _contexts(before: str, after: str) -> Iterator[tuple[str, str]]:
    """The text on each side of an edit: across lines, and then without what `dedent` or a docstring's reader drops."""
    left, right = _BEFORE.search(before), _AFTER.match(after)
    in_line = left and _BEFORE_IN_LINE.fullmatch(left[0])
    assert left and right and in_line
    yield left[0], right[0]
    yield in_line[1], right[0].partition("\n")[0]


def _is_copied(context: str, others: list[Piece], project: Project) -> bool:
    """Whether code puts it into a text that is placed elsewhere, as `json.dumps` does."""
    holding = (piece.span for piece in others if context in piece.text)
    return any(context not in project.source(span.path).slice(span) for span in holding)


def _is_sent_as_written(context: str, pieces: list[Piece]) -> bool:
    """Whether some piece has it, and none has it in another layout or case."""
    squeezed = _squeezed(context)
    holding = [piece.text for piece in pieces if squeezed in _squeezed(piece.text)]
    return bool(holding) and all(context in text for text in holding)


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()
