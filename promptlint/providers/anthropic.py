"""Claude: each tool is a line of JSON with sorted keys, after a hidden preamble."""

import json

from promptlint.cost.counter import Counter
from promptlint.model import Count
from promptlint.providers.payload import Definition, Payload, RequestWeight
from promptlint.providers.target import Target
from promptlint.schema.sanitize import plain

# By style: the frame of a one-message request, what a lone system prompt adds, and what enabling thinking adds.
FRAMES = {"3": (7, 0, 28), "4": (7, 0, 29), "4.6": (7, 1, 29), "4.7": (11, 1, 0), "4.8": (6, 1, 0)}
LATER_MESSAGE = 4
NAMED_CHOICE = 2
TASK_BUDGET = 35


def tool(definition: Definition, target: Target, count: Counter) -> Count:
    if definition.deferred:
        return Count()
    shown = {"name": definition.name, "parameters": plain(definition.schema)}
    if definition.description:
        shown["description"] = definition.description
    # Characters outside ASCII are billed as their escapes. The line break is one more token.
    return count(f"<function>{json.dumps(shown, sort_keys=True)}</function>") + Count(1)


def request(payload: Payload, target: Target, count: Counter) -> RequestWeight:
    frame, system_frame, thinking = FRAMES[target.facts.style]
    system = [text.lstrip() for message in payload.system for text in message.texts]
    if payload.system:
        frame += 1 if payload.tools else system_frame
    if payload.option("thinking", "type") == "enabled":
        frame += thinking
    if payload.option("output_config", "task_budget"):
        frame += TASK_BUDGET
    later = Count(LATER_MESSAGE * len(payload.messages[1:]))
    return RequestWeight(
        frame=count.fixed(frame),
        preamble=_preamble(payload, target, count) if payload.tools else Count(),
        tools=sum((tool(definition, target, count) for definition in payload.tools), Count()),
        system=count(*system),
        messages=count(*(text for message in payload.messages for text in message.texts)) + later,
    )


def _preamble(payload: Payload, target: Target, count: Counter) -> Count:
    facts, choice = target.facts, payload.choice
    preamble = count.fixed(facts.forced_preamble if choice.mode in ("any", "named") else facts.preamble)
    if choice.mode == "named":
        preamble += Count(NAMED_CHOICE) + count(*choice.names[:1])
    if choice.mode == "unknown":
        return preamble + Count(0, abs(facts.forced_preamble - facts.preamble))
    # This setting swaps in another preamble, which is unpublished.
    serial = payload.option("tool_choice", "disable_parallel_tool_use")
    return preamble.give_or_take(0.15) if serial else preamble
