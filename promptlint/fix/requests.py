"""Works out the edits that change a request's arguments."""

import re
from collections.abc import Callable, Mapping

from promptlint.fix import entries
from promptlint.fix.render import Style, render_value, separator
from promptlint.fix.splice import NotEditableError, Splice, as_edits, line_start, margin_at, syntax_of
from promptlint.model import Edit, Json, Request, Span
from promptlint.model.fix import Defer, MarkCache, Unlist
from promptlint.project.source import Source

EPHEMERAL = {"cache_control": {"type": "ephemeral"}}
TOOL_SEARCH = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}


def plan_request(action: Unlist | Defer | MarkCache, source_of: Callable[[str], Source]) -> list[Edit]:
    """Raises `NotEditableError`."""
    request = action.request
    if isinstance(action, Unlist):
        if any(name not in request.listed_at for name in action.names):
            raise NotEditableError
        items = [request.listed_at[name] for name in action.names]
        source = source_of(_only_path(items))
        return as_edits(source, _unlist(source, items))
    source = source_of(request.span.path)
    if syntax_of(source.path) != "python":
        raise NotEditableError
    return as_edits(source, _defer(source, action) if isinstance(action, Defer) else _mark_cache(source, request))


def _only_path(spans: list[Span]) -> str:
    """Edits that need each other stay in one file, which is written wholly or not at all."""
    if len({span.path for span in spans}) != 1:
        raise NotEditableError
    return spans[0].path


def _unlist(source: Source, items: list[Span]) -> list[Splice]:
    text, syntax = source.text, syntax_of(source.path)
    ranges = [Splice(*source.offsets(item)) for item in items]
    dashes = [re.compile(r" *(-\s+)\Z").match(text, line_start(text, each.start), each.start) for each in ranges]
    if syntax == "yaml" and all(dashes):
        with_dashes = [Splice(dash.start(1), each.end) for dash, each in zip(dashes, ranges, strict=True) if dash]
        return entries.removed(source, with_dashes, is_block=True)
    splices = entries.removed(source, ranges) if syntax != "toml" else []
    # A tuple of one needs its comma, and an argument of `append` is no item.
    if not splices or any(re.match(r"\s*\)", text[end : end + 80]) and text[start] == "," for start, end, _ in splices):
        raise NotEditableError
    return splices


def _mark_cache(source: Source, request: Request) -> list[Splice]:
    """A marker on the request moves along with a conversation, but on a one-off message it would never be read."""
    if request.history and not request.history.bounded and "messages" in request.arguments:
        entry = entries.entry_at(source, request.arguments["messages"], "messages")
        return [entries.added_after(source.text, entry, EPHEMERAL, entries.style_at(source, request.span, entry))]
    if "system" in request.arguments and not any(text.holes for text in request.system):
        return _mark_system(source, request)
    if not request.tools or request.optional_tools or request.more_tools:
        raise NotEditableError
    _only_path([request.span, request.tools[-1].span])
    return [_add_to_dict(source, request.tools[-1].span, request.tools[-1].name_span, EPHEMERAL)]


def _mark_system(source: Source, request: Request) -> list[Splice]:
    start, end = source.offsets(request.arguments["system"])
    entry = entries.entry_at(source, request.arguments["system"], "system")
    style = Style(syntax="python", quote=entries.style_at(source, request.span, entry).quote)
    marker = render_value(EPHEMERAL, style)[1:-1]
    if blocks := re.fullmatch(r"(?s)\[.*?([^\s,]),?\s*\},?\s*\]", source.text[start:end]):
        at = start + blocks.end(1)
        joint = f",\n{margin_at(source.text, at)}" if "\n" in source.text[at:end].partition("}")[0] else ", "
        return [Splice(at, at, joint + marker)]
    if len(request.system) != 1:
        raise NotEditableError
    opening = render_value({"type": "text", "text": None}, style).removesuffix("None}")
    return [Splice(start, start, f"[{opening}"), Splice(end, end, f", {marker}}}]")]


def _defer(source: Source, action: Defer) -> list[Splice]:
    request = action.request
    tools = [tool for tool in request.tools if tool.name in action.names]
    _only_path([request.span, *(tool.span for tool in tools)])
    if "tools" not in request.arguments:
        raise NotEditableError
    splices = [_add_to_dict(source, tool.span, tool.name_span, {"defer_loading": True}) for tool in tools]
    start, end = source.offsets(request.arguments["tools"])
    written = source.text[start:end]
    search = render_value(
        TOOL_SEARCH, Style(syntax="python", quote=source.text[source.offsets(tools[0].name_span or tools[0].span)[0]])
    )
    if re.fullmatch(r"[\w.]+(\(\))?", written):
        return [*splices, Splice(start, end, f"[{search}, *{written}]")]
    if not (opening := re.match(r"\[\s*", written)):
        raise NotEditableError
    first = start + opening.end()
    style = Style(syntax="python", layout="expanded" if "\n" in opening[0] else "inline")
    return [*splices, Splice(first, first, search + separator(style, margin_at(source.text, first)))]


def _add_to_dict(source: Source, definition: Span, name: Span | None, added: Mapping[str, Json]) -> Splice:
    if name is None or not source.slice(definition).startswith("{"):
        raise NotEditableError
    entry = entries.entry_at(source, name, "name")
    return entries.added_after(source.text, entry, dict(added), entries.style_at(source, definition, entry))
