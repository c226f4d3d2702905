"""Puts a cache marker after a text, and what changes in that text into a block of its own."""

import ast
from collections.abc import Iterator

from promptlint.languages.code_editor import BlockEdit
from promptlint.languages.python.edits.composition import Field, Segment, render_text
from promptlint.languages.python.edits.draft import Draft, Drafts
from promptlint.languages.python.edits.imports import add_imports
from promptlint.languages.python.edits.lifting import Lift
from promptlint.languages.python.edits.places import Place, may_be_blank, places_upstream, require_only_sent
from promptlint.languages.python.edits.texts import Found, find_all, item_of, lifted, list_of, put_after, take_items
from promptlint.languages.python.edits.tree import Tree, called_name
from promptlint.languages.splice import NotEditableError
from promptlint.languages.style import Code
from promptlint.model import Json, Piece
from promptlint.providers.marking import BLANK

_TEXT = Code("\0")


def mark_block(drafts: Drafts, edit: BlockEdit) -> None:
    draft = drafts[edit.slot.span.path]
    slot = Place(draft, draft.tree.expression_at(edit.slot.span))
    found = find_all(drafts, [stretch for stretch in edit.changing if not stretch.is_whole])
    whole = [stretch for stretch in edit.changing if stretch.is_whole]
    if edit.slot.block is None:
        require_only_sent(draft.tree, slot.node)
    refusal = NotEditableError("the wrapper's other callers may not pass a text")
    for place in _places(drafts, edit, slot, found):
        try:
            segments, lifts = lifted(drafts, found, place) if found else ([], [])
        except NotEditableError as error:
            refusal = error
            continue
        _write(edit, slot, place, _tail(edit, place.draft, segments, found), lifts)
        if whole:
            item = item_of(draft, edit.slot)
            put_after(draft, item, take_items(draft, whole, item))
        return
    raise refusal


def _places(drafts: Drafts, edit: BlockEdit, slot: Place, found: list[Found]) -> Iterator[Place]:
    """Where the blocks could be made, best first."""
    builder = Place(found[0].composition.draft, found[0].composition.node) if found else None
    upstream = list(places_upstream(drafts, slot, edit.caller, builder))[1:]
    if edit.marking.message_class:
        # Whatever lies upstream would get a message, which no annotation there allows for.
        upstream = [place for place in upstream if not place.annotations]
    if edit.slot.block:
        yield slot
        yield from reversed(upstream) if _is_only_block(slot.draft, edit) else ()
        return
    is_blank = may_be_blank(slot.draft.tree, slot.node)
    own = [] if edit.spares_wrapper or (is_blank and edit.changing) else [slot]
    if is_blank and not found:
        yield from [*upstream[:1], *own]
        return
    # Blocks read best where the text is put together. Without a split, that is wherever it is sent.
    yield from [*reversed(upstream), *own] if found else [*own, *upstream[:1]]


def _is_only_block(draft: Draft, edit: BlockEdit) -> bool:
    """Whether it is all of its list, and has no keys but those that a new block would get."""
    block = item_of(draft, edit.slot)
    items = draft.tree.parents[block]
    written = ast.unparse(block).replace(ast.unparse(draft.tree.expression_at(edit.slot.span)), "0", 1)
    plain = edit.marking.block(0)
    return (
        isinstance(items, ast.List)
        and len(items.elts) == 1
        and written in (repr(plain), repr(plain | edit.marking.marker))
    )


def _tail(edit: BlockEdit, draft: Draft, segments: list[Segment], found: list[Found]) -> list[Json]:
    """The block for what changes, if anything does."""
    if not segments:
        return []
    text = render_text(segments, draft.quote)
    parts = [part for entry in found for part in entry.stretch.parts]
    has_words = any(part.text.strip() if isinstance(part, Piece) else part.volatile for part in parts)
    if edit.marking.refuses_empty_blocks and not has_words:
        if any(isinstance(segment, Field) and segment.is_placeholder for segment in segments):
            raise NotEditableError("its block would be refused whenever the value is blank")
        text = f"{text}.strip() or {draft.render(BLANK)}"
    return [edit.marking.block(Code(text))]


def _write(edit: BlockEdit, slot: Place, place: Place, tail: list[Json], lifts: list[Lift]) -> None:
    marking, draft = edit.marking, slot.draft
    for lift in lifts:
        lift.commit()
    if edit.slot.block and place is slot:
        block = item_of(draft, edit.slot)
        if not isinstance(block, ast.Dict):
            raise NotEditableError
        if not (edit.is_marked or marking.is_own_block):
            draft.add_entries(block, marking.marker)
        following = [marking.marker] if marking.is_own_block and not edit.is_marked else []
        last = _own_marker(draft.tree, block) if marking.is_own_block and edit.is_marked else block
        put_after(draft, last, [draft.render(value) for value in (*following, *tail)])
        return
    if edit.slot.block:
        items = list_of(draft, item_of(draft, edit.slot))
        (start, end), inner = draft.tree.range(items), draft.tree.range(slot.node)
        draft.replace(start, inner.start)
        draft.replace(inner.end, end)
    fixed = marking.block(_TEXT)
    blocks = [fixed, marking.marker, *tail] if marking.is_own_block else [fixed | marking.marker, *tail]
    if edit.may_be_whole_input and not edit.slot.block and not _is_content(draft.tree, slot.node):
        blocks = [{"role": "user", "content": blocks}]
    before, _, after = place.draft.render(blocks).partition(_TEXT)
    if marking.message_class and not _is_content(draft.tree, slot.node):
        add_imports(place.draft, [marking.message_class], place.node)
        before, after = f"{marking.message_class[1]}(content={before}", f"{after})"
    if isinstance(place.node, ast.BoolOp) and may_be_blank(draft.tree, place.node):
        # As in `system or NOT_GIVEN`. A block without words would be refused.
        text, fallback = place.node.values
        draft.surround(text, before, f"{after} if {draft.tree.written(text)}")
        draft.replace(draft.tree.range(text).end, draft.tree.range_with_parentheses(fallback).start, " else ")
    elif place is slot and may_be_blank(draft.tree, place.node):
        name = draft.tree.written(place.node)
        draft.surround(place.node, before, f"{after} if {name} else {name}")
    else:
        place.draft.surround(place.node, before, after)
    place.retype()


def _own_marker(tree: Tree, block: ast.Dict) -> ast.expr:
    items = tree.parents[block]
    if not isinstance(items, ast.List) or block is items.elts[-1]:
        raise NotEditableError
    return items.elts[items.elts.index(block) + 1]


def _is_content(tree: Tree, text: ast.expr) -> bool:
    parent = tree.parents[text]
    if isinstance(parent, ast.Call):
        return called_name(parent).endswith("Message")
    if isinstance(parent, ast.Dict):
        return getattr(parent.keys[parent.values.index(text)], "value", None) == "content"
    return isinstance(parent, ast.Tuple) or getattr(parent, "arg", None) == "content"
