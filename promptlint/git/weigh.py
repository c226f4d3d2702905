"""Turns an inventory into a flat list that can be kept and compared."""

import json
import os
from collections.abc import Iterable, Iterator

from promptlint.cost.agent_context import agent_target, main_agent, request_cost, weigh_file
from promptlint.cost.scale import Scale
from promptlint.model import Inventory, Piece, Prompt, Request, Text, Tool
from promptlint.model.difference import Kind, Weighed


def weigh_all(inventory: Inventory, scale: Scale) -> list[Weighed]:
    return [*_sent(inventory, scale), *_context(inventory, scale)]


def _sent(inventory: Inventory, scale: Scale) -> Iterator[Weighed]:
    names = {prompt.span: prompt.name for prompt in inventory.prompts}
    items: list[Request | Prompt | Tool] = [*inventory.requests, *inventory.prompts, *inventory.tools]
    for item in items:
        kind: Kind
        files = [item.span.path, *(request.span.path for request in scale.requests_of(item))]
        parts = []
        if isinstance(item, Prompt):
            kind, count, sure = "prompt", scale.prompt(item), item.evidence != "wording"
            text = _shown(item.text)
            files += _files([item.text])
        elif isinstance(item, Tool):
            kind, count, sure = "tool", scale.tool(item), not item.deferred
            text = f"{_shown(item.description)}\n{json.dumps(item.input_schema, indent=1, ensure_ascii=False)}"
            files += _files([item.description, *item.texts.values()])
        else:
            kind, count, sure = "request", scale.request(item).total, True
            text = "\n".join([*map(_shown, item.system), *(f"tool: {tool.name}" for tool in item.tools)])
            parts = [(span, names[span]) for span in item.prompts if span in names] + [t.key for t in item.tools]
            files += [*_files(item.system), *(span.path for span, _ in parts)]
        yield Weighed(
            kind=kind,
            name=item.name,
            span=item.span,
            text=text,
            count=count,
            model=scale.target(item).model,
            cost=scale.cost(count.tokens, item),
            sure=sure,
            parts=tuple(parts),
            files=tuple(dict.fromkeys(files)),
            request=item if isinstance(item, Request) else None,
        )


def _context(inventory: Inventory, scale: Scale) -> Iterator[Weighed]:
    for file in inventory.context:
        agent = main_agent(file)
        count = weigh_file(file, scale, agent)
        importers = [load.imported_by for load in file.loads if load.imported_by]
        yield Weighed(
            kind="context",
            name=file.name,
            span=file.span,
            text=file.text.literal,
            count=count,
            model=agent_target(agent, scale).model,
            cost=request_cost(count.tokens, agent, scale),
            sure=file.always_loaded,
            files=(file.span.path, *(os.path.join(scale.config.root, path) for path in importers)),
        )


def _shown(text: Text) -> str:
    return "".join(part.text if isinstance(part, Piece) else f"{{{part.source.strip('{}')}}}" for part in text.parts)


def _files(texts: Iterable[Text]) -> list[str]:
    return [piece.span.path for text in texts for piece in text.pieces]
