"""Works out the edits that give a tool another description and schema."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from promptlint.fix import entries
from promptlint.fix.parts import Part, Path, is_plain_schema, marked_schema
from promptlint.fix.splice import NotEditableError, Splice, as_edits, syntax_of
from promptlint.fix.texts import reword
from promptlint.languages.python.outline import Outline
from promptlint.model import Edit, Json, Span, Tool, pointer
from promptlint.model.fix import Redefine, marked
from promptlint.project.source import Source
from promptlint.schema.references import references
from promptlint.schema.walk import DEFINITIONS, same

SourceOf = Callable[[str], Source]


def plan_parts(action: Redefine, source_of: SourceOf) -> list[Part]:
    tool = action.tool
    old = marked_schema(tool)
    parts = list(_differences(old, action.schema, ()))
    if action.description != marked(tool.description):
        parts.append(Part(put={"description": action.description}, is_wording=True))
    planned = []
    for part in parts:
        try:
            planned.append(_located(_planned(part, tool, source_of), tool, source_of))
        except NotEditableError:
            planned.append(part)
    return planned


def _differences(old: dict[str, Json], new: dict[str, Json], path: Path) -> Iterator[Part]:
    put = {}
    for key, value in new.items():
        before = old.get(key)
        if key in old and same(before, value):
            continue
        if key == "description" and isinstance(before, str) and isinstance(value, str):
            yield Part(path=path, put={key: value}, is_wording=True)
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
        yield Part(path=path, dropped=dropped, put=put, is_linked=is_definition or any(references(touched)))


def _is_same_object(old: Json, new: Json) -> bool:
    """An object that loses all its entries is written anew."""
    return isinstance(old, dict) and isinstance(new, dict) and bool(old) and bool(new)


def _planned(part: Part, tool: Tool, source_of: SourceOf) -> Part:
    where = pointer(*part.path or ())
    if part.is_wording:
        text = tool.description if part.path is None else tool.texts.get(f"{where}/description")
        if text is None or not text.pieces:
            raise NotEditableError
        label = None
        if _is_in_docstring(text.pieces[0].span, tool):
            label = str(part.path[-1]) if part.path else ""
        edits = reword(text, part.put["description"], source_of, label=label)
        touched = [piece.span for piece in text.pieces if any(_meet(piece.span, edit.span) for edit in edits)]
        return replace(part, edits=tuple(edits), places=tuple(touched))
    if where not in tool.places or not is_plain_schema(tool):
        return _without_field_description(part, tool, source_of)
    values = {
        key: tool.places[where + pointer(key)] for key in _keys_at(tool, part) if where + pointer(key) in tool.places
    }
    edits = _edit_object(part, tool.places[where], values, source_of(tool.places[where].path))
    changed = [values[key] for key in (*part.dropped, *part.put) if key in values]
    return replace(part, edits=tuple(edits), places=(tool.places[where], *changed))


def _keys_at(tool: Tool, part: Part) -> list[str]:
    node: Json = tool.input_schema
    for step in part.path or ():
        node = node[step]
    return list(node)


def _edit_object(part: Part, container: Span, values: dict[str, Span], source: Source) -> list[Edit]:
    def entry(key: str) -> Splice:
        if key not in values or not container.contains(values[key]):
            raise NotEditableError
        return entries.entry_at(source, values[key], key)

    old = {key: entry(key) for key in (*part.dropped, *part.put) if key in values or key in part.dropped}
    for key in old:
        entries.require_plain_data(source, values[key])
    if not values:
        raise NotEditableError
    anchor = next(iter(old.values()), None) or entry(max(values, key=values.__getitem__))
    style = entries.style_at(source, container, anchor)
    splices = [entries.replaced(source.text, old[key], {key: part.put[key]}, style) for key in part.put if key in old]
    gone = [old[key] for key in part.dropped]
    if added := {key: value for key, value in part.put.items() if key not in old}:
        if gone:
            # They take the place of an entry without a comment, which would otherwise seem to be about them.
            gone.sort(key=lambda each: entries.has_comment(source.text, each))
            splices.append(entries.replaced(source.text, gone.pop(0), added, style))
        else:
            splices.append(entries.added_after(source.text, anchor, added, style))
    return as_edits(source, splices + entries.removed(source, gone, is_block=style.layout == "block"))


def _without_field_description(part: Part, tool: Tool, source_of: SourceOf) -> Part:
    """Of a generated schema, only the `description` in a `Field` that has other arguments can be taken out."""
    text = tool.texts.get(pointer(*part.path or (), "description"))
    if part.put or part.dropped != ("description",) or not part.path or text is None or len(text.parts) != 1:
        raise NotEditableError
    # The framework may fall back on the docstring's words.
    if tool.docstring and re.search(rf"(?m)^\W*(?:param )?{re.escape(str(part.path[-1]))}\b", tool.docstring.literal):
        raise NotEditableError
    span = text.parts[0].span
    source = source_of(span.path)
    entry = entries.entry_at(source, span, "description")
    before = source.text[max(entry.start - entries.REACH, 0) : entry.start]
    # Whatever else takes a description may insist on one.
    if not re.search(r"\bField\((?:[^()]|\([^()]*\))*\Z", before) or source.text[entry.start] in "'\"":
        raise NotEditableError
    if before.rstrip().endswith("(") and re.match(r"\s*,?\s*\)", source.text[entry.end :]):
        raise NotEditableError
    return replace(part, edits=tuple(as_edits(source, entries.removed(source, [entry]))), places=(span,))


def _located(part: Part, tool: Tool, source_of: SourceOf) -> Part:
    """Notes through what else the changed values can be reached."""
    steps = part.path or ()
    above = [tool.places.get(pointer(*steps[:depth])) for depth in range(len(steps) + 1) if part.path is not None]
    around = [*part.places, *filter(None, above), tool.span]
    holders = {_holder(source_of(span.path), span) for span in around if not tool.span.contains(span)}
    return replace(
        part,
        holders=tuple(sorted(filter(None, holders))),
        owner=_holder(source_of(tool.span.path), tool.span),
        is_anchored=any(_is_aliased(source_of(span.path), span) for span in around),
    )


def _holder(source: Source, span: Span) -> tuple[str, str] | None:
    if syntax_of(source.path) != "python":
        return None
    statement = _outline(source).statement_at(source.offsets(span)[0])
    if statement is None:
        return None
    if statement.keyword == "return":
        return source.path, statement.scope.name
    # A model's field is named after its value, not after its description.
    assigned = re.match(r"(?:\w+\.)*(\w+)\s*(?::[^=]+)?=(?!=)", statement.code)
    return (source.path, assigned[1]) if assigned and not re.search(r"Field\(|Annotated\(", statement.code) else None


@lru_cache(maxsize=8)
def _outline(source: Source) -> Outline:
    return Outline(source)


def _is_aliased(source: Source, span: Span) -> bool:
    if syntax_of(source.path) != "yaml":
        return False
    anchor = re.compile(r"&(\S+)").match(source.text, source.offsets(span)[0])
    return anchor is not None and f"*{anchor[1]}" in source.text


def _is_in_docstring(span: Span, tool: Tool) -> bool:
    return tool.docstring is not None and any(piece.span == span for piece in tool.docstring.pieces)


def _meet(literal: Span, edit: Span) -> bool:
    return literal.contains(edit) or edit.contains(literal)
