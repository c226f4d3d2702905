"""Works out the edits that give a tool another description and schema."""

from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.fix.editors import Editors
from promptlint.fix.parts import Path, SchemaPart, marked_schema
from promptlint.fix.texts import reword
from promptlint.languages.splice import NotEditableError, as_edits
from promptlint.model import Json, Span, Tool, pointer
from promptlint.model.fix import Redefine, marked
from promptlint.schema.references import references
from promptlint.schema.walk import DEFINITIONS, same


def plan_parts(action: Redefine, editors: Editors) -> list[SchemaPart]:
    tool = action.tool
    old = marked_schema(tool)
    parts = list(_differences(old, action.schema, ()))
    if action.description != marked(tool.description):
        parts.append(SchemaPart(put={"description": action.description}, is_wording=True))
    planned = []
    for part in parts:
        try:
            if part.path is None and action.keeps_docstring:
                planned.append(_beside_docstring(part, tool, editors))
            else:
                planned.append(_with_edits(part, tool, editors))
        except NotEditableError as error:
            planned.append(replace(part, refusal=str(error)))
    return planned


def _differences(old: dict[str, Json], new: dict[str, Json], path: Path) -> Iterator[SchemaPart]:
    put = {}
    for key, value in new.items():
        before = old.get(key)
        if key in old and same(before, value):
            continue
        if key == "description" and isinstance(before, str) and isinstance(value, str):
            yield SchemaPart(path=path, put={key: value}, is_wording=True)
        elif _is_same_object(before, value):
            yield from _differences(old[key], value, (*path, key))
        elif isinstance(before, list) and isinstance(value, list) and len(before) == len(value):
            pairs = [(index, *pair) for index, pair in enumerate(zip(before, value, strict=True)) if not same(*pair)]
            if all(_is_same_object(first, second) for _, first, second in pairs):
                for index, first, second in pairs:
                    yield from _differences(first, second, (*path, key, index))
            else:
                put[key] = value
        else:
            put[key] = value
    dropped = tuple(key for key in old if key not in new)
    if dropped or put:
        touched = [{key: old[key] for key in (*dropped, *put) if key in old}, put]
        is_definition = any(key in DEFINITIONS for key in (*dropped, *put, *path[-1:]))
        yield SchemaPart(path=path, dropped=dropped, put=put, is_linked=is_definition or any(references(touched)))


def _is_same_object(old: Json, new: Json) -> bool:
    """Whether it can be changed entry by entry. An object that gains its first or loses its last is written anew."""
    return isinstance(old, dict) and isinstance(new, dict) and bool(old) and bool(new)


def _beside_docstring(part: SchemaPart, tool: Tool, editors: Editors) -> SchemaPart:
    """It changes no value that is there, so whatever else reads the docstring is not affected."""
    if (slot := tool.description_slot) is None:
        raise NotEditableError
    editor = editors[slot.maker.path]
    splices = editor.add_text_argument(slot.maker, slot.keyword, part.put["description"])
    return replace(part, edits=tuple(as_edits(editor.source, splices)))


def _with_edits(part: SchemaPart, tool: Tool, editors: Editors) -> SchemaPart:
    where = pointer(*part.path or ())
    if part.is_wording:
        text = tool.description if part.path is None else tool.texts.get(f"{where}/description")
        if text is None or not text.pieces:
            raise NotEditableError
        label = None
        if _is_in_docstring(text.pieces[0].span, tool):
            label = str(part.path[-1]) if part.path else ""
        edits = reword(text, part.put["description"], editors, label=label)
        touched = [
            piece.span for piece in text.pieces if any(_one_contains_the_other(piece.span, edit.span) for edit in edits)
        ]
        return replace(part, edits=tuple(edits), places=tuple(touched))
    if where not in tool.places or not tool.has_plain_schema:
        return _without_field_description(part, tool, editors)
    values = {
        key: tool.places[where + pointer(key)] for key in _keys_at(tool, part) if where + pointer(key) in tool.places
    }
    container = tool.places[where]
    editor = editors[container.path]
    edits = as_edits(editor.source, editor.edit_object(container, values, part.dropped, part.put))
    changed = [values[key] for key in (*part.dropped, *part.put) if key in values]
    return replace(part, edits=tuple(edits), places=(container, *changed))


def _keys_at(tool: Tool, part: SchemaPart) -> list[str]:
    node: Json = tool.input_schema
    for step in part.path or ():
        node = node[step]
    return list(node)


def _without_field_description(part: SchemaPart, tool: Tool, editors: Editors) -> SchemaPart:
    """From a generated schema, only a parameter's description can be taken out."""
    text = tool.texts.get(pointer(*part.path or (), "description"))
    if part.put or part.dropped != ("description",) or not part.path or text is None or len(text.parts) != 1:
        raise NotEditableError("a framework generates this schema, so it is not in the source")
    span = text.parts[0].span
    editor = editors[span.path]
    splices = editor.remove_field_description(
        span, str(part.path[-1]), tool.docstring.literal if tool.docstring else ""
    )
    return replace(part, edits=tuple(as_edits(editor.source, splices)), places=(span,))


def _is_in_docstring(span: Span, tool: Tool) -> bool:
    return tool.docstring is not None and any(piece.span == span for piece in tool.docstring.pieces)


def _one_contains_the_other(literal: Span, edit: Span) -> bool:
    return literal.contains(edit) or edit.contains(literal)
