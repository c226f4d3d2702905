"""Joins the facts of all files into one inventory.

This is redone whenever any file changes: a new importer can turn an untouched constant into a prompt.
"""

import os
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from promptlint.discover.readings import as_one_request
from promptlint.discover.unresolved import with_unresolved
from promptlint.languages.registry import LANGUAGES
from promptlint.model import Inventory, JsonDump, Prompt, Repetition, Request, Span, Tool
from promptlint.recognize.facts import Attachment, FileFacts

_EVIDENCE_RANK = {evidence: rank for rank, evidence in enumerate(("declared", "flow", "name", "wording"))}


def link(all_facts: Sequence[FileFacts]) -> Inventory:
    tools = _link_tools(_without_renamed(all_facts))
    # A description that is also listed in a prompt is judged as the tool's.
    described = {piece.span for tool in tools.values() for piece in tool.description.pieces}
    found = [prompt for facts in all_facts for prompt in facts.prompts]
    prompts = _link_prompts(
        prompt for prompt in found if not described.issuperset(piece.span for piece in prompt.text.pieces)
    )
    attachments: dict[Span, list[Attachment]] = {}
    for attachment in (attachment for facts in all_facts for attachment in facts.attachments):
        attachments.setdefault(attachment.owner, []).append(attachment)
    superseded = {span for facts in all_facts for span in facts.superseded}
    superseded -= {span for facts in all_facts for span in facts.sent_as_written}
    readings: dict[Span, list[Request]] = {}
    for request in (request for facts in all_facts for request in facts.requests if request.span not in superseded):
        readings.setdefault(request.span, []).append(request)
    requests = {span: as_one_request(at_one_place) for span, at_one_place in readings.items()}
    linked = [_attach(request, attachments.get(span, ())) for span, request in _without_twins(requests).items()]
    prefixes = {mount.server: mount.prefix for facts in all_facts for mount in facts.mounts}
    for index, request in enumerate(linked):
        if prefix := prefixes.get(request.span):
            always, sometimes = (
                tuple(replace(tool, name=prefix + tool.name) for tool in group)
                for group in (request.tools, request.optional_tools)
            )
            tools |= {(tool.span, tool.name.removeprefix(prefix)): tool for tool in (*always, *sometimes)}
            linked[index] = replace(request, tools=always, optional_tools=sometimes)
    linked = _with_served_tools(linked, sorted(tools.values(), key=lambda tool: tool.key))
    linked = [
        with_unresolved(_relink(request, prompts)) for request in _once_each(linked) if _is_worth_listing(request)
    ]
    distinct_prompts = {prompt.span: prompt for prompt in prompts.values()}
    return Inventory(
        prompts=tuple(distinct_prompts[span] for span in sorted(distinct_prompts)),
        tools=tuple(sorted(tools.values(), key=lambda tool: tool.key)),
        requests=tuple(sorted(linked, key=lambda request: request.span)),
        json_dumps=_link_dumps(dump for facts in all_facts for dump in facts.json_dumps),
        unreadable=tuple({file.span.path: file for facts in reversed(all_facts) for file in facts.unreadable}.values()),
    )


def _link_dumps(found: Iterable[JsonDump]) -> tuple[JsonDump, ...]:
    """Several files can lead to one call. The find that knows the most stands for them."""
    ranked = sorted(found, key=lambda dump: (dump.span, dump.is_printed, dump.owner is not None, len(dump.written)))
    return tuple({dump.span: dump for dump in ranked}.values())


def _without_twins(requests: dict[Span, Request]) -> dict[Span, Request]:
    """Calls into which one dict is spread, such as one that streams and one that does not, are one request."""
    kept: dict[tuple[Span, str], Request] = {}
    for span, request in sorted(requests.items()):
        written = None if request.sent_at or request.kind != "call" else request.arguments.get("messages")
        kept.setdefault((written or span, request.name), request)
    return {request.span: request for request in kept.values()}


def _link_prompts(found: Iterable[Prompt]) -> dict[Span, Prompt]:
    """A text can be found several times. Maps the span of each find to the one prompt kept for all that overlap it."""
    groups: list[list[Prompt]] = []
    widest: Span | None = None
    for prompt in sorted(found, key=_widest_first):
        if widest and widest.contains(prompt.span) and _share_text(groups[-1][0], prompt):
            groups[-1].append(prompt)
        else:
            groups.append([prompt])
            widest = prompt.span
    return {prompt.span: best for group in groups for best in [_best(group)] for prompt in group}


def _widest_first(prompt: Prompt) -> tuple[str, int, int, int, int]:
    span = prompt.span
    return span.path, span.line, span.column, -span.end_line, -span.end_column


def _share_text(outer: Prompt, inner: Prompt) -> bool:
    return outer.span == inner.span or any(
        piece.span.contains(inner.span) or inner.span.contains(piece.span) for piece in outer.text.pieces
    )


def _best(group: list[Prompt]) -> Prompt:
    """The surest evidence decides. Text that reaches both kinds of message is a system prompt."""

    def rank(prompt: Prompt) -> tuple[int, bool]:
        return _EVIDENCE_RANK[prompt.evidence], prompt.role != "system"

    surest = [prompt for prompt in group if rank(prompt) == min(map(rank, group))]
    fullest = max(surest, key=lambda prompt: len(prompt.text.literal))
    whole = max((prompt.whole for prompt in surest if prompt.whole), key=lambda text: len(text.literal), default=None)
    return replace(fullest, whole=whole, minor=all(prompt.minor for prompt in surest))


def _without_renamed(all_facts: Sequence[FileFacts]) -> list[Tool]:
    requests = (request for facts in all_facts for request in facts.requests)
    sent = {tool.key for request in requests for tool in (*request.tools, *request.optional_tools)}
    renamed = {span for span, _ in sent}.intersection(span for facts in all_facts for span in facts.guessed_names)
    return [tool for facts in all_facts for tool in facts.tools if tool.key in sent or tool.span not in renamed]


def _link_tools(found: Iterable[Tool]) -> dict[tuple[Span, str], Tool]:
    tools: dict[tuple[Span, str], Tool] = {}
    last: dict[str, Tool] = {}
    for tool in sorted(found, key=lambda tool: (tool.span, tool.partial, tool.estimated)):
        # A dict inside a provider's wrapper, or inside the class that it describes, is the same tool.
        if not (tool.name in last and last[tool.name].span.contains(tool.span)):
            tools[tool.key] = last[tool.name] = tool
    # A class that spells its definition out needs no guess at it.
    for guess, inner in pairwise(list(tools.values())):
        if guess.estimated and inner.framework is None and guess.span.contains(inner.span) and guess.span != inner.span:
            del tools[guess.key]
    # Of a converter that we cannot see through, only the name of each tool is known.
    described = {tool.name for tool in tools.values() if tool.description.pieces}
    return {key: tool for key, tool in tools.items() if not (_is_only_a_name(tool) and tool.name in described)}


def _is_only_a_name(tool: Tool) -> bool:
    return tool.framework is None and tool.partial and not (tool.description.pieces or tool.input_schema)


def _attach(request: Request, attachments: Sequence[Attachment]) -> Request:
    tools = {tool.key: tool for tool in request.tools}
    added = {
        attachment.tool.key: attachment.tool
        for attachment in attachments
        if attachment.tool and attachment.tool.key not in tools
    }
    sure = {attachment.tool.key for attachment in attachments if attachment.tool and not attachment.is_optional}
    spans = dict.fromkeys(span for attachment in attachments for span in attachment.prompts)
    if added and request.kind == "agent":
        request = _with_tool_loop(request, next(iter(added.values())))
    if request.defers_all:
        added = {key: replace(tool, deferred=True) for key, tool in added.items()}
    system = dict.fromkeys(text for attachment in attachments for text in attachment.system)
    return replace(
        request,
        tools=(*request.tools, *(tool for key, tool in added.items() if key in sure)),
        optional_tools=(*request.optional_tools, *(tool for key, tool in added.items() if key not in sure)),
        system=(*request.system, *system),
        prompts=(*request.prompts, *spans),
    )


def _with_tool_loop(request: Request, tool: Tool) -> Request:
    """An agent that is given a tool after it was made calls the model again with the tool's result."""
    if request.repetition.kind == "conversation":
        return request
    switch = request.cache_switch
    if switch and switch.code_for_conversation:
        switch = replace(switch, code=switch.code_for_conversation)
    return replace(request, repetition=Repetition("conversation", tool.name_span or tool.span), cache_switch=switch)


def _relink(request: Request, prompts: dict[Span, Prompt]) -> Request:
    return replace(
        request, prompts=tuple(dict.fromkeys(prompts[span].span for span in request.prompts if span in prompts))
    )


def _is_worth_listing(request: Request) -> bool:
    """Code that only passes its caller's request along has nothing of its own to weigh."""
    has_text = any(text.pieces for text in request.system) or request.sent_at
    has_tools = request.tools or request.optional_tools or request.additions.tools or request.output_schema
    if request.kind == "agent":
        is_sent = any(block.pieces for message in request.messages for block in message.blocks) or any(
            part.what == "tool" for part in request.unresolved
        )
    else:
        is_sent = request.kind == "call" and bool(request.model or request.history)
    return bool(has_text or request.prompts or has_tools or (is_sent and request.framework is not None))


def _once_each(requests: list[Request]) -> list[Request]:
    """A chain that one file invokes in several places, or again in a retry, is one request."""
    distinct: dict[Hashable, Request] = {}
    for request in sorted(requests, key=lambda request: request.span):
        texts = (*request.system, *(block for message in request.messages for block in message.blocks))
        pieces = tuple(piece for text in texts for piece in text.pieces)
        is_chain = request.kind == "call" and request.framework and not request.api and request.prompts
        output = request.output_schema and request.output_schema.span
        tools = tuple(tool.key for tool in request.tools)
        content = request.span.path, request.model, pieces, tools, output, request.repetition.kind
        distinct.setdefault(content if is_chain else id(request), request)
    return list(distinct.values())


def _with_served_tools(requests: list[Request], tools: list[Tool]) -> list[Request]:
    """Served tools that no server was seen to take are weighed together.

    A low-level server lists its tools in a handler, so they go to the one empty server above them. Failing
    that, each file is a catalog.
    """
    sent = {tool.key for request in requests for tool in (*request.tools, *request.optional_tools)}
    empty = [
        request for request in requests if request.kind == "server" and not (request.tools or request.optional_tools)
    ]
    adopted: dict[Span, list[Tool]] = {}
    by_file: dict[str, list[Tool]] = {}
    for tool in (tool for tool in tools if tool.served and tool.key not in sent):
        path = tool.span.path
        near = [server for server in empty if server.span.path == path]
        if not near and LANGUAGES.read_as(path).is_code:
            near = [server for server in empty if path.startswith(os.path.dirname(server.span.path) + os.sep)]
        if len(near) == 1:
            adopted.setdefault(near[0].span, []).append(tool)
        else:
            by_file.setdefault(path, []).append(tool)
    catalogs = [
        Request(kind="server", name=os.path.basename(path), span=own[0].name_span or own[0].span, tools=tuple(own))
        for path, own in by_file.items()
    ]
    return [
        replace(request, tools=tuple(adopted[request.span])) if request.span in adopted else request
        for request in requests
    ] + catalogs
