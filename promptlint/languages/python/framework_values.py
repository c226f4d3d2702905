"""Values that a framework holds or hands back: a form's defaults, a session's state, a converted list of messages."""

import re

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.frames import Context
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.syntax import node_of
from promptlint.recognize.arguments import first_given
from promptlint.values.containers import item_at
from promptlint.values.types import (
    ABSENT,
    Call,
    Const,
    Lazy,
    Seq,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    is_none,
    known,
    truth,
)

# A key that more files mention is a common word.
MAX_FILES = 25

_CONVERTERS = from_all_frameworks(lambda framework: framework.message_converters)
_INPUTS = dict(from_all_frameworks(lambda framework: framework.form_inputs.items()))
_PREFIXERS = from_all_frameworks(lambda framework: framework.prompt_prefixers)
_TYPED = dict(from_all_frameworks(lambda framework: framework.typed_attributes.items()))
_STORES = from_all_frameworks(lambda framework: framework.stores)


def converted_messages(call: Call) -> Value | None:
    return (
        call.argument("messages", 0) if call.name in _CONVERTERS and (call.arguments or call.keywords.entries) else None
    )


def prefixed_prompt(call: Call) -> Value | None:
    return concat((Unknown(call.location), call.argument("prompt", 0))) if call.name in _PREFIXERS else None


def attribute_type(owner: Value, name: str) -> Lazy | None:
    """For `ctx.deps`, where `ctx` is annotated as `RunContext[Deps]`, the `Deps`."""
    kind = owner.kind() if name in _TYPED.values() and isinstance(owner, Unknown) and owner.kind else None
    return kind.index if isinstance(kind, Unknown) and _TYPED.get(kind.dotted.rpartition(".")[2]) == name else None


def form_default(dotted: str, call: Call) -> Value | None:
    """What an input of a web form gives until the user changes it."""
    entry = _INPUTS.get(f"{dotted.partition('.')[0]}.{call.name}")
    if entry is None:
        return None
    given = known(first_given(call, entry.default))
    if not entry.options:
        return None if is_none(given) or truth(given) is None or constant(given) == "" else given
    listed, index = known(first_given(call, entry.options)), Const(0) if given is ABSENT else given
    is_chosen = isinstance(listed, Seq) and isinstance(index, Const)
    return item_at(listed, index, call.location) if is_chosen else None


def store_behind(value: Unknown) -> str | None:
    """For `session_state.model` or `session_state["model"]`, the name of the store."""
    owner = value.owner
    if not (isinstance(owner, Unknown) and owner.index is None and value.key.isidentifier()):
        return None
    name = owner.dotted.rpartition(".")[2]
    return name if name in _STORES else None


def stored_values(store: str, key: str, root: Context) -> Value:
    """All that the project assigns to that key. `ABSENT` if it assigns nothing."""
    files = root.evaluator.files
    assignment = re.compile(rf"""{store}(?:\.{key}|\[["']{key}["']\]) *=(?!=)""")
    paths = sorted(set(files.mentioning(store)).intersection(files.mentioning(key)))
    values = []
    for path in paths if len(paths) <= MAX_FILES else ():
        try:
            for match in assignment.finditer(files.source(path).text):
                statement = outline_of(files, path).statement_at(match.start())
                if statement and isinstance(node := node_of(statement), cst.Assign):
                    values.append(root.at(statement).evaluate(node.value))
        except UnreadableError:
            continue
    return choice(value for value in values if not is_none(value))
