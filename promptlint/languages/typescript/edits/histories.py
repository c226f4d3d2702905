"""Has a history hold its system message once."""

from promptlint.languages.splice import NotEditableError, line_start
from promptlint.languages.typescript.edits.draft import Draft
from promptlint.languages.typescript.scopes import declaration_of
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import arguments_of, callee_of, child, children, holder_of, walk
from promptlint.values.types import Seq, Value, constant, field


def append_once(draft: Draft, push: Site) -> None:
    module, arguments = push.module, arguments_of(push.node)
    name = child(callee_of(push.node), "object") or push.node
    declaration = declaration_of(module, module.text(name), name)
    declarator = declaration.parent if declaration else None
    array = child(declarator, "value") if declarator else None
    if len(arguments) != 1 or declarator is None or array is None or array.type != "array":
        raise NotEditableError("the message is not appended by itself to an array that is written out")
    message = push.at(arguments[0])
    if not _holds(push.at(array), message):
        if children(array) or "\n" in message.text or not _can_stand_at(message, push.at(array)):
            raise NotEditableError("the message cannot move to where the history is made")
        if child(declarator, "type") is None and "js" not in module.path.rpartition(".")[2].lower():
            raise NotEditableError("the history has no type, and would take that of this message")
        draft.replace(push, array.start_byte + 1, array.start_byte + 1, message.text)
    text, (start, end) = push.source.text, holder_of(push.node).byte_range
    line_end = text.find("\n", end) + 1
    is_alone = line_end and not (text[line_start(text, start) : start] + text[end:line_end]).strip()
    draft.replace(push, *((line_start(text, start), line_end) if is_alone else (start, end)))


def _holds(array: Site, message: Site) -> bool:
    def said(value: Value) -> tuple[str | None, ...]:
        return constant(field(value, "role")), constant(field(value, "content"))

    listed, wanted = array.value(), said(message.value())
    return None not in wanted and isinstance(listed, Seq) and any(said(item.value) == wanted for item in listed.items)


def _can_stand_at(message: Site, place: Site) -> bool:
    """Each name in it means the same there, and has its value by then."""
    module = message.module
    for node in walk(message.node):
        if node.type in ("identifier", "shorthand_property_identifier"):
            declaration = declaration_of(module, module.text(node), node)
            is_later = declaration is not None and declaration.start_byte > place.node.start_byte
            if is_later or declaration != declaration_of(module, module.text(node), place.node):
                return False
    return True
