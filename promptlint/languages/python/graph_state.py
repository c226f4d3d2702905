"""The instructions that another node of a graph, or the call that starts it, puts among the messages in its state."""

import re
from collections.abc import Iterator

import libcst as cst

from promptlint.languages.python.expressions import expressions
from promptlint.languages.python.frames import Context, Site
from promptlint.languages.python.hooks import PythonHooks
from promptlint.languages.python.outline import Statement
from promptlint.recognize.classify import gives_instructions
from promptlint.recognize.messages import as_message
from promptlint.values.tracing import contents_of
from promptlint.values.types import ABSENT, Call, Item, Map, Seq, Unknown, Value, constant, known, options, wording

MAX_WRITERS = 12

_STARTS_GRAPH = re.compile(r"(\w+)\.a?(?:invoke|stream)\(")


def with_opening_from_state(messages: Value) -> Value:
    """For `state["messages"]`, if just one place in the file opens that list with a system prompt."""
    read = next((way for way in options(messages) if _key_read(way)), ABSENT)
    site = getattr(read, "location", None)
    if not isinstance(site, Site) or "add_node(" not in site.statement.outline.code:
        return messages
    openings = list(_openings(_key_read(read), site.statement, site.frame.context.evaluator.root))
    if len(openings) != 1:
        return messages
    return Seq((openings[0], Item(messages, site, spread=True)), site)


def _key_read(value: Value) -> str:
    """The key in `state["key"]`, `state.key` or `state.get("key")`, where `state` is a parameter."""
    is_get = isinstance(value, Call) and value.name == "get"
    read = value.callee() if isinstance(value, Call) and is_get else value
    if not (isinstance(read, Unknown) and isinstance(read.owner, Unknown) and read.owner.parameter):
        return ""
    key = constant(value.argument(0)) if isinstance(value, Call) else read.key
    return key if key and key.isidentifier() else ""


def _openings(key: str, reader: Statement, root: Context) -> Iterator[Item]:
    outline = reader.outline
    found = (outline.statement_at(match.start()) for match in re.finditer(rf"""["']{key}["']:""", outline.source.text))
    writers = [statement for statement in dict.fromkeys(found) if statement and _updates_state(statement, key)]
    for statement in writers if len(writers) <= MAX_WRITERS else ():
        for node, frame in expressions(statement, root.at(statement)) if statement.scope is not reader.scope else ():
            if isinstance(node, cst.Dict) and isinstance(update := frame.evaluate(node), Map):
                root.evaluator.renew_budget()
                # A reducer may want the list inside a dict or an object that says how to apply it.
                listed = next((part for part in contents_of(known(update.get(key))) if isinstance(part, Seq)), None)
                if listed and listed.items and _is_system_prompt(listed.items[0]):
                    yield listed.items[0]


def _updates_state(statement: Statement, key: str) -> bool:
    """A node may run after the others that share `messages`, so what it returns under that key does not count."""
    if started := _STARTS_GRAPH.search(statement.code):
        return re.search(rf"\b{started[1]} *= *\w+\.compile\(", statement.outline.code) is not None
    return statement.keyword == "return" and key != "messages"


def _is_system_prompt(item: Item) -> bool:
    message = None if item.optional else as_message(item.value, PythonHooks.message_calls)
    return message is not None and message.role == "system" and gives_instructions(wording(message.content))
