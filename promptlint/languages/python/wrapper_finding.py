"""Tells which functions are wrappers of a model: those whose parameters a statement was seen to send."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from promptlint.languages.python.outline import Statement
from promptlint.languages.python.selection import MAX_WRAPPER_PARAMETERS
from promptlint.model import Request, Span
from promptlint.recognize.facts import FollowUp, WrapperFollowUp
from promptlint.recognize.follow_ups import Sent
from promptlint.values.types import Parameter

MAX_WRAPPER_DEPTH = 4
# For a function that is only seen to build a message, and not to send it.
MAX_UNSENT_DEPTH = 2
# In characters. A function that sends more of its own is followed to its direct callers only.
_MUCH_TEXT = 600

_BODY = re.compile(r"""\A(?:return|[\w.]+(?::[^=]+)? =)\s*(?:\{|dict\(|[A-Z]\w*(?:Request|Params?|Body)\w*\()""")
_POSTING = re.compile(r"\.(?:post|request|send|stream|invoke_model\w*)\(|urlopen\(")


def wrappers_around(
    statement: Statement, sent: Sent, requests: Sequence[Request], inner: WrapperFollowUp | None
) -> Iterator[WrapperFollowUp]:
    """`requests` are those found at the statement, and `inner` is the wrapper that it calls, if it does."""
    if inner and not inner.may_chain:
        return
    outline = statement.outline
    by_function: dict[int, list[Parameter]] = {}
    for parameter in sent.parameters:
        if parameter.path == outline.source.path:
            by_function.setdefault(parameter.offset, []).append(parameter)
    for offset, parameters in by_function.items():
        function = outline.statement_at(offset)
        if function is None or len(function.parameters) > MAX_WRAPPER_PARAMETERS:
            continue
        is_constructor = function.name == "__init__"
        if inner and (function.scope if is_constructor else function) not in statement.ancestors():
            continue
        roles = {role for parameter in parameters for role in sent.parameters[parameter]}
        if roles == {"user"} and sent.content and sent.content.has_own_prompt:
            continue
        is_sent = sent.content is not None and (inner.is_sent if inner else _sends(statement))
        if not (is_sent or "system" in roles or None in roles or sent.content):
            continue
        has_own_text = sent.content is not None and sent.content.system + sent.content.user > _MUCH_TEXT
        depth = inner.depth + 1 if inner else 1
        max_depth = MAX_WRAPPER_DEPTH if is_sent else MAX_UNSENT_DEPTH if "system" in roles else 1
        # An object that is itself called is looked for by its class's name.
        is_method = function.scope.keyword == "class" and function.name not in ("__init__", "__call__")
        yield WrapperFollowUp(
            name=function.scope.name if function.name == "__call__" else parameters[0].called_as,
            parameters=tuple(parameter.name for parameter in parameters),
            path=outline.source.path,
            function=offset,
            statement=statement.start,
            method_of=function.scope.name if is_method else "",
            is_constructor=is_constructor,
            may_chain=depth < max_depth and not has_own_text,
            is_sent=is_sent,
            own=sent.content,
            covers=(*(inner.covers if inner else ()), *(request.span for request in requests)),
            inner=inner,
        )


def _sends(statement: Statement) -> bool:
    """False for a function that only puts a request's body together, as an adapter between two APIs does."""
    if not _BODY.search(statement.text):
        return True
    function = statement.scope
    return _POSTING.search(function.outline.code, function.start, function.end) is not None


def with_siblings_covered(follow_ups: list[FollowUp]) -> list[FollowUp]:
    """A wrapper may have a call for each provider. Only some are replayed, but a caller's request replaces them all."""
    sending = [one for one in follow_ups if isinstance(one, WrapperFollowUp) and one.own and not one.own.has_own_prompt]
    covers: dict[tuple[int, frozenset[str]], list[Span]] = {}
    for one in sending:
        covers.setdefault((one.function, frozenset(one.parameters)), []).extend(one.covers)

    def widened(one: WrapperFollowUp) -> WrapperFollowUp:
        others = (span for span in covers[one.function, frozenset(one.parameters)] if span not in one.covers)
        return replace(one, covers=(*dict.fromkeys(others), *one.covers))

    changed: dict[FollowUp, FollowUp] = {one: widened(one) for one in sending}
    return [changed.get(one, one) for one in follow_ups]


def without_needless(follow_ups: list[FollowUp]) -> list[FollowUp]:
    """A function that sends the message which it builds needs following only once."""
    sent = {
        (follow_up.function, name)
        for follow_up in follow_ups
        if isinstance(follow_up, WrapperFollowUp) and follow_up.own
        for name in follow_up.parameters
    }
    return [
        follow_up
        for follow_up in follow_ups
        if not isinstance(follow_up, WrapperFollowUp)
        or follow_up.own
        or not sent.issuperset((follow_up.function, name) for name in follow_up.parameters)
    ]
