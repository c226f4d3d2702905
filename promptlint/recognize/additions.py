"""What a framework adds to a request by itself: its own words, and the tools for handoffs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from promptlint.model import Additions, Json, Span, Text, Tool, Unresolved
from promptlint.recognize.arguments import first_given, given, written
from promptlint.recognize.conventions import Handoffs, OwnWords
from promptlint.recognize.framework import Framework, Sink
from promptlint.values.export import to_text
from promptlint.values.types import ABSENT, Call, Item, Value, constant, items_of, known, truth

_NO_PARAMETERS = {"additionalProperties": False, "type": "object", "properties": {}, "required": []}


class Added(NamedTuple):
    additions: Additions
    unresolved: tuple[Unresolved, ...] = ()


class _Target(NamedTuple):
    """An agent that can be handed off to."""

    name: str
    description: Text
    span: Span
    tool_name: str | None = None
    has_own_description: bool = False


def read_additions(call: Call, framework: Framework, sink: Sink, model: str | None) -> Added:
    parts = [_own_words(words, call) for words in sink.own_words if _applies(words, call, model)]
    if sink.handoffs:
        parts.append(_handoffs(sink.handoffs, call, framework))
    span = call.location.span
    tools = tuple(
        Tool(name=name, description=Text(), input_schema=schema, span=span) for name, schema in sink.own_tools
    )
    listing = sink.tool_listing
    own = Additions(
        tools=tools,
        tool_listing=listing.form if listing else None,
        tokens_per_listed_tool=listing.tokens_each if listing else 0,
        sends_tools=not (listing and listing.is_all),
    )
    return Added(
        combined(own, *(part.additions for part in parts)),
        tuple(unread for part in parts for unread in part.unresolved),
    )


def combined(first: Additions, *others: Additions) -> Additions:
    """The sum. How tools are listed is the first one's to say."""
    parts = (first, *others)
    return Additions(
        system_tokens=sum(part.system_tokens for part in parts),
        user_tokens=sum(part.user_tokens for part in parts),
        tool_tokens=sum(part.tool_tokens for part in parts),
        tools=tuple(tool for part in parts for tool in part.tools),
        texts=tuple(text for part in parts for text in part.texts),
        tool_listing=first.tool_listing,
        tokens_per_listed_tool=first.tokens_per_listed_tool,
        sends_tools=first.sends_tools,
    )


def _applies(words: OwnWords, call: Call, model: str | None) -> bool:
    if words.when_given and all(truth(value) is False for _, value in given(call, words.when_given)):
        return False
    is_turned_off = any(call.argument(where) is not ABSENT for where in words.unless_given)
    return not is_turned_off and re.search(words.when_model, model or "") is not None


def _own_words(words: OwnWords, call: Call) -> Added:
    texts = tuple(to_text(value) for _, value in given(call, words.repeats))
    return Added(
        Additions(system_tokens=words.system_tokens, user_tokens=words.user_tokens, texts=texts),
        (Unresolved("framework", words.unknown, call.location.span),) if words.unknown else (),
    )


def _handoffs(handoffs: Handoffs, call: Call, framework: Framework) -> Added:
    targets: dict[str, _Target] = {}
    unresolved = []
    for item in (item for _, listed in given(call, handoffs.arguments) for item in items_of(listed, call.location)):
        if target := None if item.optional or item.spread else _target(item, handoffs):
            targets[target.name] = target
        else:
            unresolved.append(Unresolved("framework", f"handoff to {written(item.location)}", item.location.span))
    if not targets:
        return Added(Additions(), tuple(unresolved))
    make = _a_tool_each if "{}" in handoffs.tool_name else _one_tool
    return Added(make(handoffs, list(targets.values()), framework), tuple(unresolved))


def _target(item: Item, handoffs: Handoffs) -> _Target | None:
    agent = known(item.value)
    new_name: Value = ABSENT
    description: Value = ABSENT
    if isinstance(agent, Call) and agent.name == handoffs.wrapper:
        new_name, description = first_given(agent, handoffs.new_name), first_given(agent, handoffs.new_description)
        agent = known(first_given(agent, handoffs.wrapped))
    has_own_description = description is not ABSENT
    if isinstance(agent, Call) and not has_own_description:
        description = first_given(agent, handoffs.description)
    # Some frameworks take the other agent's name in place of the agent.
    name = constant(known(agent.argument("name", 0)) if isinstance(agent, Call) else agent)
    if name is None:
        return None
    return _Target(name, to_text(description), item.location.span, constant(new_name), has_own_description)


def _a_tool_each(handoffs: Handoffs, targets: list[_Target], framework: Framework) -> Additions:
    worded = [target for target in targets if not target.has_own_description]
    tools = [
        _tool(
            target.tool_name or re.sub(r"\W", "_", handoffs.tool_name.format(target.name)).lower(),
            target.description,
            _NO_PARAMETERS,
            target.span,
            framework,
        )
        for target in targets
    ]
    return Additions(tools=tuple(tools), tool_tokens=handoffs.tool_tokens * len(worded), texts=_names(worded))


def _one_tool(handoffs: Handoffs, targets: list[_Target], framework: Framework) -> Additions:
    """The system prompt describes each agent, and names them all once more."""
    names = {"type": "string", "enum": [target.name for target in targets]}
    schema = {"type": "object", "properties": {handoffs.parameter: names}, "required": [handoffs.parameter]}
    return Additions(
        system_tokens=handoffs.system_tokens + handoffs.system_tokens_each * len(targets),
        tool_tokens=handoffs.tool_tokens,
        tools=(_tool(handoffs.tool_name, Text(), schema, targets[0].span, framework),),
        texts=(*_names(targets), *(target.description for target in targets), *_names(targets)),
    )


def _names(targets: Iterable[_Target]) -> tuple[Text, ...]:
    return tuple(Text.of(target.name, target.span) for target in targets)


def _tool(name: str, description: Text, schema: dict[str, Json], span: Span, framework: Framework) -> Tool:
    return Tool(name=name, description=description, input_schema=schema, span=span, framework=framework.name)
