"""Works out the edits that change a request's arguments."""

from collections.abc import Mapping

from promptlint.fix.editors import Editors
from promptlint.languages.editor import KEPT_VALUE, Editor, KeyedValue
from promptlint.languages.registry import LANGUAGES
from promptlint.languages.splice import NotEditableError, Splice, as_edits
from promptlint.model import Edit, Json, Request, Span, Tool
from promptlint.model.fix import Defer, MarkCache, Unlist
from promptlint.providers.target import Target


def plan_request(action: Unlist | Defer | MarkCache, target: Target, editors: Editors) -> list[Edit]:
    """Raises `NotEditableError`."""
    request = action.request
    if isinstance(action, Unlist):
        if any(name not in request.listed_at for name in action.names):
            raise NotEditableError
        items = [request.listed_at[name] for name in action.names]
        editor = editors[_only_path(items)]
        return as_edits(editor.source, editor.remove_items(items))
    # What reads a request from a data file may not pass a new argument on.
    if not LANGUAGES.read_as(request.span.path).is_code:
        raise NotEditableError
    editor = editors[request.span.path]
    splices = _defer(editor, action, target) if isinstance(action, Defer) else _mark_cache(editor, request, target)
    return as_edits(editor.source, splices)


def _only_path(spans: list[Span]) -> str:
    """Edits that need each other stay in one file, which is written wholly or not at all."""
    if len({span.path for span in spans}) != 1:
        raise NotEditableError
    return spans[0].path


def _mark_cache(editor: Editor, request: Request, target: Target) -> list[Splice]:
    """A marker on the request moves along with a conversation, but on a one-off message it would never be read."""
    policy = target.provider.cache
    if policy.marker_value is None:
        raise NotEditableError
    marker = {policy.marker_names[target.api]: policy.marker_value}
    if request.history and not request.history.bounded and "messages" in request.arguments:
        return editor.add_after(_argument(request, "messages"), marker)
    if "system" in request.arguments and not any(text.holes for text in request.system):
        return _mark_system(editor, request, marker)
    if not request.tools or request.optional_tools or request.more_tools:
        raise NotEditableError
    _only_path([request.span, request.tools[-1].span])
    return _add_to_tool(editor, request.tools[-1], marker)


def _mark_system(editor: Editor, request: Request, marker: Mapping[str, Json]) -> list[Splice]:
    """The marker goes on the last block. A plain string becomes a list of one block first."""
    system = _argument(request, "system")
    try:
        return editor.add_to_last_item(system, marker)
    except NotEditableError:
        if len(request.system) != 1:
            raise
    return editor.wrap_value(system, [{"type": "text", "text": KEPT_VALUE, **marker}])


def _defer(editor: Editor, action: Defer, target: Target) -> list[Splice]:
    request = action.request
    tools = [tool for tool in request.tools if tool.name in action.names]
    _only_path([request.span, *(tool.span for tool in tools)])
    search_tool = target.tool_search.search_tool if target.tool_search else None
    if search_tool is None or "tools" not in request.arguments:
        raise NotEditableError
    splices = [splice for tool in tools for splice in _add_to_tool(editor, tool, {"defer_loading": True})]
    return splices + editor.prepend_item(request.arguments["tools"], search_tool, tools[0].name_span or tools[0].span)


def _argument(request: Request, name: str) -> KeyedValue:
    return KeyedValue(request.span, name, request.arguments[name])


def _add_to_tool(editor: Editor, tool: Tool, added: Mapping[str, Json]) -> list[Splice]:
    if tool.name_span is None or not editor.is_object(tool.span):
        raise NotEditableError
    return editor.add_after(KeyedValue(tool.span, "name", tool.name_span), added)
