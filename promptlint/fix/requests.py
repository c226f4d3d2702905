"""Works out the edits that change what a request sends."""

import json
from itertools import groupby

from promptlint.fix.editors import Editors
from promptlint.fix.texts import reword
from promptlint.languages.code_editor import BlockEdit, CodeEditor
from promptlint.languages.registry import LANGUAGES
from promptlint.languages.splice import NotEditableError, Splice, as_edits, spliced
from promptlint.model import (
    Compact,
    Cut,
    Defer,
    Edit,
    Json,
    MarkCache,
    MoveLast,
    Piece,
    Request,
    Stretch,
    Switch,
    Text,
    Unlist,
    marked,
)
from promptlint.model.fix import RequestAction, turn_place
from promptlint.project.files import Files
from promptlint.providers.marking import AGENT_SETTINGS, AI_SDK, PASSING_BLOCKS, Marking, marking_for
from promptlint.providers.target import Target

_TURN_ARGUMENTS = ("messages", "input", "prompt", "instructions")


def plan_request(action: RequestAction, target: Target, editors: Editors, files: Files) -> list[Edit]:
    """Raises `NotEditableError`."""
    request = action.request
    if isinstance(action, Unlist):
        return _unlist(action, editors)
    if isinstance(action, Cut) and all(_is_in_data(stretch) for stretch in action.stretches):
        return _cut_from_data(action, editors)
    editor = _code_editor(request.span.path, files)
    if isinstance(action, MarkCache):
        _mark_cache(editor, action, target)
    elif isinstance(action, Defer):
        _defer(editor, action, target)
    elif isinstance(action, MoveLast) and action.last:
        editor.move_last(action.changing, action.last.slot)
    elif isinstance(action, MoveLast) and not action.is_stored:
        _move_after_history(editor, request, action.changing)
    elif isinstance(action, MoveLast):
        _move_to_turn(editor, request, action.changing)
    elif isinstance(action, Cut):
        editor.cut(action.stretches)
    elif request.history and request.history.repeats_system:
        editor.append_once(request.history.repeats_system)
    return editor.edits()


def plan_compact(action: Compact, files: Files) -> list[Edit]:
    dump = action.dump
    editor = _code_editor(dump.span.path, files)
    editor.compact_json(dump.span, unindent=dump.is_indented, unescape=dump.is_escaped)
    return editor.edits()


def _code_editor(path: str, files: Files) -> CodeEditor:
    editor = LANGUAGES.read_as(path).code_editor(files)
    if editor is None:
        raise NotEditableError("the request is data, and the code that reads it may not pass a change on")
    return editor


def _unlist(action: Unlist, editors: Editors) -> list[Edit]:
    listed_at = action.request.listed_at
    items = [listed_at[name] for name in action.names if name in listed_at]
    if len(items) < len(action.names) or len({item.path for item in items}) != 1:
        raise NotEditableError("the tools are not items of one list")
    editor = editors[items[0].path]
    return as_edits(editor.source, editor.remove_items(items))


def _is_in_data(stretch: Stretch) -> bool:
    return all(isinstance(part, Piece) and not LANGUAGES.read_as(part.span.path).is_code for part in stretch.parts)


def _cut_from_data(action: Cut, editors: Editors) -> list[Edit]:
    edits = []
    for text, stretches in groupby(action.stretches, key=lambda stretch: stretch.text):
        left = spliced(marked(text), [Splice(stretch.start, stretch.end) for stretch in stretches])
        edits += reword(text, left, editors)
    return edits


def _move_to_turn(editor: CodeEditor, request: Request, changing: tuple[Stretch, ...]) -> None:
    if request.run_input:
        editor.move_to_input(changing, request.run_input, is_text=_is_one_text(request))
    elif request.history and (place := turn_place(request.history, changing)):
        editor.move_to_history(changing, place, request.span, takes_dicts=request.api is not None)
    else:
        raise NotEditableError


def _move_after_history(editor: CodeEditor, request: Request, changing: tuple[Stretch, ...]) -> None:
    takes_dicts = request.api in ("openai-chat", "openai-responses", "litellm") or request.framework in PASSING_BLOCKS
    if not (takes_dicts and request.history and request.history.argument):
        raise NotEditableError("only the history follows the value, and it has to go after that")
    editor.move_to_input(changing, request.history.argument, is_text=False)


def _mark_cache(editor: CodeEditor, action: MarkCache, target: Target) -> None:
    request, marking = action.request, marking_for(action.request, target)
    if action.to_turn:
        _move_to_turn(editor, request, action.to_turn)
    for marker in action.dropped:
        editor.remove_marker(marker.span)
    if marking and action.prefix:
        _mark_prefix(editor, action, marking)
    elif action.prefix:
        raise NotEditableError("its framework takes no cache marker")
    if marking and request.has_instructions and (action.prefix or target.sends_instructions_last):
        _send_instructions_first(editor, request)
    if action.switch:
        _turn_on(editor, action.switch)
    elif marking and action.history and marking.marks_requests:
        _add_argument(editor, request, marking, marking.marker)
    elif marking and action.history and _takes_marked_copy(request, target):
        editor.mark_newest_message(request.arguments["messages"], marking)
    elif action.history and not (action.prefix or target.sends_instructions_last):
        raise NotEditableError("it takes no marker that moves along with a conversation")
    mode = target.cache.explicit_mode
    if marking and mode and not (action.history or action.switch or target.cache.is_explicit(request)):
        _add_argument(editor, request, marking, {mode.argument: {mode.key: mode.value}})


def _takes_marked_copy(request: Request, target: Target) -> bool:
    """Whether its messages are plain dicts, in a list that is known to grow, and nothing marks their end unasked."""
    is_plain = (
        request.kind == "call" and request.framework != AI_SDK and (request.api or request.framework == "bedrock")
    )
    return bool(is_plain and request.history and "messages" in request.arguments) and not target.cache.explicit_mode


def _mark_prefix(editor: CodeEditor, action: MarkCache, marking: Marking) -> None:
    request = action.request
    last = action.last or next(iter(request.system[-1:]), None)
    if last is None or (last.holes and not action.changing and action.last is None):
        _mark_last_tool(editor, request, marking)
        return
    if last.slot is None:
        raise NotEditableError("its fixed text is not handed over as one string or block")
    edit = BlockEdit(
        slot=last.slot,
        marking=marking,
        is_marked=_is_marked(action, last),
        changing=action.changing,
        may_be_whole_input=not any(text is last for text in request.system),
        caller=request.span if request.sent_at else None,
        spares_wrapper=action.spares_wrapper,
    )
    editor.mark_block(edit)


def _is_marked(action: MarkCache, text: Text) -> bool:
    request = action.request
    for marker in request.cache_markers:
        blocks = request.system if marker.on == "system" else ()
        index = marker.index
        if marker.on == "messages" and index < len(request.messages):
            blocks, index = request.messages[index].blocks, -1 if marker.block is None else marker.block
        if index < len(blocks) and blocks and blocks[index] is text and not marker.switch:
            return marker not in action.dropped
    return False


def _mark_last_tool(editor: CodeEditor, request: Request, marking: Marking) -> None:
    loaded = [tool for tool in request.tools if not tool.deferred]
    if marking.name != "cache_control" or not loaded or request.optional_tools or loaded[-1].framework:
        raise NotEditableError("it has no fixed text, and no last tool that can take a marker")
    editor.add_to_definition(loaded[-1].span, marking.marker)


def _send_instructions_first(editor: CodeEditor, request: Request) -> None:
    """Top-level `instructions` cannot carry a marker."""
    arguments = request.arguments
    given = request.run_input or arguments.get("input")
    if given is None or "instructions" not in arguments or {"previous_response_id", "conversation"} & arguments.keys():
        raise NotEditableError("as a message, its instructions would be stored again on every turn")
    editor.send_as_first_message(arguments["instructions"], given, is_text=_is_one_text(request))


def _is_one_text(request: Request) -> bool | None:
    """Whether its input is a string and not a list of messages, if that is known."""
    messages = request.messages[request.input_start :]
    if (request.history and not request.input_start) or len(messages) > 1:
        return False
    return None if any(message.is_history for message in messages) else bool(messages)


def _add_argument(editor: CodeEditor, request: Request, marking: Marking, added: dict[str, Json]) -> None:
    """An SDK that is too old to know the argument still sends what is in `extra_body`."""
    if request.kind == "agent" and (settings := AGENT_SETTINGS.get(request.framework or "")):
        argument, module, name = settings
        code = f"{name}({', '.join(f'{key}={json.dumps(value)}' for key, value in added.items())})"
        editor.turn_on(Switch(call=request.span, argument=argument, code=code, imports=((module, name),)))
        return
    beside = next((request.arguments[name] for name in _TURN_ARGUMENTS if name in request.arguments), None)
    if beside is None or request.more_arguments or not (request.api or marking.marks_requests):
        raise NotEditableError("not all of its arguments can be read")
    if request.framework and marking.sdk and not editor.may_have(beside.path, *marking.sdk):
        added = {"extra_body": added}
    if taken := added.keys() & request.arguments.keys():
        raise NotEditableError(f"it passes `{taken.pop()}` already")
    editor.add_arguments(beside, added)


def _turn_on(editor: CodeEditor, switch: Switch) -> None:
    if switch.needs and not editor.may_have(switch.call.path, *switch.needs):
        raise NotEditableError("`{}` needs {} {} or later".format(switch.written, *switch.needs))
    editor.turn_on(switch)


def _defer(editor: CodeEditor, action: Defer, target: Target) -> None:
    request = action.request
    search_tool = target.tool_search.search_tool if target.tool_search else None
    if request.defer_switch:
        _turn_on(editor, request.defer_switch)
    elif search_tool and "tools" in request.arguments:
        editor.add_item(request.arguments["tools"], search_tool, first=True)
    else:
        raise NotEditableError
    if request.defer_switch is None or request.defer_switch.is_search_tool:
        for tool in (tool for tool in request.tools if tool.name in action.names):
            editor.add_to_definition(tool.span, {"defer_loading": True})
