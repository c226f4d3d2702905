"""Puts a cache marker after a text, and what changes in that text into a block of its own."""

import re

from promptlint.languages.code_editor import BlockEdit
from promptlint.languages.splice import NotEditableError
from promptlint.languages.style import Code
from promptlint.languages.typescript.edits import versions
from promptlint.languages.typescript.edits.draft import KEPT, Draft, entry_around, is_posted, keys_of
from promptlint.languages.typescript.edits.style import quote_of
from promptlint.languages.typescript.edits.templates import split_off
from promptlint.languages.typescript.scopes import declaration_of, references_to, write_through
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import STRINGS, child, children, holder_of
from promptlint.model import Json, Piece
from promptlint.providers.marking import BLANK
from promptlint.values.types import Str, options, wording

_LONE_VALUE = re.compile(r"`\$\{([\w$.]+)\}`")


def mark_block(draft: Draft, edit: BlockEdit) -> None:
    text, marking = draft.site_at(edit.slot.span), edit.marking
    entry = entry_around(text)
    owner, key = entry.at(entry.node.parent), text.module.key(child(entry.node, "key") or entry.node)
    if edit.spares_wrapper or not (edit.slot.block or _is_surely_text(text)):
        raise NotEditableError("it may be given something other than a text")
    if not is_posted(draft.taker_of(text)):
        versions.require(text, marking.name, versions.IN_A_BLOCK)
    texts = _tail(draft, edit, text)
    is_ai_sdk = marking.name == "providerOptions"
    # In the AI SDK, a system message has no blocks, and takes the marker itself.
    is_system_message = is_ai_sdk and key == "content" and not edit.may_be_whole_input
    if edit.slot.block or is_system_message:
        if not edit.is_marked:
            draft.add_entries(owner, marking.marker)
        _put_after(draft, owner, [_system(tail) if is_system_message else marking.block(tail) for tail in texts])
    elif is_ai_sdk and key in ("system", "instructions"):
        _send_as_messages(draft, text, owner, [_system(KEPT) | marking.marker, *map(_system, texts)])
    else:
        blocks = [marking.block(KEPT) | marking.marker, *map(marking.block, texts)]
        if key in ("system", "content"):
            draft.set_value(text, blocks)
        elif key in ("prompt", "input"):
            draft.set_value(text, [{"role": "user", "content": blocks}], key="messages" if key == "prompt" else "")
        else:
            raise NotEditableError


def _is_surely_text(text: Site) -> bool:
    """Its value is known, or it is a parameter of the type `string`. The callers that are seen are checked later."""
    if all(isinstance(way, Str) and wording(way).strip() for way in options(text.value())):
        return True
    name = declaration_of(text.module, text.text, text.node)
    if name is None or name.parent is None or name.parent.type != "required_parameter":
        return False
    is_written = any(write_through(text.module, node) for node in references_to(text.module, name))
    is_string = text.module.text(child(name.parent, "type")).lstrip(": ") == "string"
    return is_string and not is_written and child(name.parent, "value") is None


def _tail(draft: Draft, edit: BlockEdit, text: Site) -> list[Code]:
    """The text of the block for what changes, if anything does."""
    if not edit.changing:
        return []
    tail = split_off(draft, text, edit.changing)
    parts = [part for stretch in edit.changing for part in stretch.parts]
    has_words = any(part.text.strip() if isinstance(part, Piece) else part.volatile for part in parts)
    if has_words or not edit.marking.refuses_empty_blocks:
        return [tail]
    quote = quote_of(text.source.text)
    lone = _LONE_VALUE.fullmatch(tail)
    return [Code(f"{f'String({lone[1]})' if lone else tail}.trim() || {quote}{BLANK}{quote}")]


def _system(content: Code) -> dict[str, Json]:
    return {"role": "system", "content": content}


def _put_after(draft: Draft, item: Site, added: list[dict[str, Json]]) -> None:
    if added and holder_of(item.node).type != "array":
        raise NotEditableError("its text is not an item of an array")
    if added:
        draft.add_after(item, [draft.render(item, value) for value in added])


def _send_as_messages(draft: Draft, system: Site, call: Site, messages: list[dict[str, Json]]) -> None:
    """Before version 6 of the AI SDK `system` is only a string, and a message has to open `messages`."""
    if versions.has(system, *versions.SYSTEM_AS_MESSAGE):
        draft.set_value(system, messages if len(messages) > 1 else messages[0])
        return
    properties = keys_of(call)
    turn = properties.get("messages") or properties.get("prompt")
    has_spread = any(node.type == "spread_element" for node in children(call.node))
    if turn is None or has_spread or "prepareStep" in properties or "\n" in system.text:
        raise NotEditableError("before ai 6, only a message can take a marker, and this text cannot move into one")
    messages[0]["content"] = Code(system.text)
    if "prompt" in properties and (_is_surely_text(turn) or turn.node.type in STRINGS):
        draft.set_value(turn, [*messages, {"role": "user", "content": KEPT}], key="messages")
    elif turn.node.type == "array" and children(turn.node):
        first = turn.at(children(turn.node)[0])
        draft.add_before(first, [draft.render(first, message, len(system.text)) for message in messages])
    elif "messages" in properties and versions.has(system, *versions.ONE_KIND_OF_MESSAGE):
        draft.set_value(turn, [*messages, Code(f"...{KEPT}")])
    else:
        raise NotEditableError("before ai 6, only a message can take a marker, and this text cannot move into one")
    draft.remove_entry(entry_around(system))
