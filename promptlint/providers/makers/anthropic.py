"""Anthropic's Claude. Each tool is billed as a line of JSON with sorted keys, after a hidden preamble."""

import json

from msgspec.structs import replace

from promptlint.model import Api, Count
from promptlint.providers.payload import Definition, Payload, RequestWeight
from promptlint.providers.provider import (
    CachePolicy,
    CountTokens,
    ModelFacts,
    Provider,
    RequestRenderer,
    SchemaTraits,
    ToolLimits,
    ToolSearch,
    Version,
    WireShape,
)
from promptlint.schema.sanitize import plain


def _claude(
    tokenizer: str, style: str, minimum: int | None, auto: int, forced: int, confirmed: bool = True
) -> ModelFacts:
    return ModelFacts(
        f"claude-{tokenizer}",
        style,
        minimum,
        auto,
        forced,
        confirmed,
        searches_tools=style != "3",
        most_strict_tools=20,
        top_level_marker_refused_on="aws" if tokenizer == "3" else None,
    )


def _without_search(facts: ModelFacts) -> ModelFacts:
    return replace(facts, searches_tools=False)


_CLAUDE_5 = _claude("4.8", "4.8", 512, 286, 406, confirmed=False)
_CLAUDE_5_5 = replace(_CLAUDE_5, binds_history=True, refuses_forced_tool=True)
_CLAUDE_5_6 = replace(_CLAUDE_5_5, most_strict_tools=256)

# Oldest first. The columns are tokenizer, style, cache minimum, preamble and forced preamble.
FAMILIES: dict[str, dict[Version, ModelFacts]] = {
    "opus": {
        (3, 0): _claude("3", "3", 1024, 530, 281, confirmed=False),
        (4, 0): _without_search(_claude("3", "4", 1024, 313, 315)),
        (4, 1): _without_search(_claude("3", "4", 1024, 313, 315)),
        (4, 5): _claude("3", "4", 4096, 496, 588),
        (4, 6): _claude("3", "4.6", 4096, 497, 589),
        (4, 7): _claude("4.7", "4.7", 2048, 675, 804),
        (4, 8): _claude("4.8", "4.8", 1024, 290, 410),
        (5, 0): _claude("4.8", "4.8", 512, 286, 406),
        (5, 5): _CLAUDE_5_5,
        (5, 6): _CLAUDE_5_6,
    },
    "sonnet": {
        (3, 0): _claude("3", "3", None, 159, 235, confirmed=False),
        (3, 5): _claude("3", "3", 1024, 346, 313),
        (3, 7): _claude("3", "3", 1024, 346, 313),
        (4, 0): _without_search(_claude("3", "4", 1024, 313, 315)),
        (4, 5): _claude("3", "4", 1024, 496, 588),
        (4, 6): _claude("3", "4.6", 1024, 497, 589),
        (5, 0): _claude("4.8", "4.8", 1024, 354, 474),
        (5, 5): _CLAUDE_5_5,
        (5, 6): _CLAUDE_5_6,
    },
    "early": {(3, 0): _claude("3", "3", None, 159, 235, confirmed=False)},
    "haiku": {
        (3, 0): _claude("3", "3", 2048, 264, 340),
        (3, 5): _claude("3", "3", 2048, 264, 355),
        (4, 5): _claude("3", "4", 4096, 496, 588),
        (5, 5): replace(_CLAUDE_5_5, refuses_forced_tool=False),
    },
    "fable": {(5, 0): _CLAUDE_5, (5, 1): _CLAUDE_5_5},
    "mythos": {(5, 0): _CLAUDE_5, (5, 1): _CLAUDE_5_5},
}

_VERSION = r"(?P<major>\d{1,2})(?:[-.](?P<minor>\d)(?![\dk]))?(?!\d)"
_FAMILY = "(?P<family>opus|sonnet|haiku|fable|mythos)"
NAME_PATTERNS = (
    (None, rf"claude-{_FAMILY}-{_VERSION}"),
    (None, rf"claude-{_VERSION}-{_FAMILY}"),
    (None, rf"claude-{_FAMILY}"),
    ("early", r"claude-(?:v?[12]\b|instant)"),
    ("sonnet", "claude"),
)

# By style: the frame of a one-message request, what a lone system prompt adds, and what enabling thinking adds.
FRAMES = {"3": (7, 0, 28), "4": (7, 0, 29), "4.6": (7, 1, 29), "4.7": (11, 1, 0), "4.8": (6, 1, 0)}
LATER_MESSAGE = 4
NAMED_CHOICE = 2
TASK_BUDGET = 35


def weigh_tool(definition: Definition, facts: ModelFacts, count: CountTokens) -> Count:
    if definition.deferred:
        return Count()
    shown = {"name": definition.name, "parameters": plain(definition.schema)}
    if definition.description:
        shown["description"] = definition.description
    # Characters outside ASCII are billed as their escapes. The line break is one more token.
    return count(f"<function>{json.dumps(shown, sort_keys=True)}</function>") + Count(1)


def weigh_request(payload: Payload, facts: ModelFacts, api: Api, count: CountTokens) -> RequestWeight:
    frame, system_frame, thinking = FRAMES[facts.style]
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
        preamble=_preamble(payload, facts, count) if payload.tools else Count(),
        tools=sum((weigh_tool(definition, facts, count) for definition in payload.tools), Count()),
        system=count(*system),
        messages=count(*(text for message in payload.messages for text in message.texts)) + later,
    )


def _preamble(payload: Payload, facts: ModelFacts, count: CountTokens) -> Count:
    choice = payload.choice
    preamble = count.fixed(facts.forced_preamble if choice.mode in ("any", "named") else facts.preamble)
    if choice.mode == "named":
        preamble += Count(NAMED_CHOICE) + count(*choice.names[:1])
    if choice.mode == "unknown":
        return preamble + Count(0, abs(facts.forced_preamble - facts.preamble))
    # This setting swaps in another preamble, which is unpublished.
    serial = payload.option("tool_choice", "disable_parallel_tool_use")
    return preamble.give_or_take(0.15) if serial else preamble


MESSAGES = WireShape(
    api="anthropic", provider="anthropic", telling_key="system", system_keys=("system",), schema_key="input_schema"
)

PROVIDER = Provider(
    name="anthropic",
    title="Anthropic",
    brand="Claude",
    price_id="anthropic",
    default_model="claude-sonnet-4-6",
    families=FAMILIES,
    name_patterns=NAME_PATTERNS,
    shapes=(MESSAGES,),
    renderer=RequestRenderer(tool=weigh_tool, request=weigh_request, tool_block_tokens=25),
    cache=CachePolicy(
        marker_names={"anthropic": "cache_control", "litellm": "cache_control", "bedrock": "cachePoint"},
        max_markers=4,
        longest_lifetime_first=True,
        refuses_deferred_marker=True,
        lifetimes=(5, 60),
    ),
    tool_limits=ToolLimits(
        name_pattern=r"[\w-]{1,128}",
        root_union="refused",
        strict_refuses=(
            *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
            *("minLength", "maxLength", "maxItems", "oneOf", "not"),
        ),
        strict_min_items=1,
        needs_root_type=True,
        strict_closes_objects=True,
    ),
    schemas=SchemaTraits(billed_as_written=True, billed_as_escapes=True, takes_type_lists=True, open_by_default=True),
    tool_search=ToolSearch(
        api="anthropic",
        how="`defer_loading` and tool search",
        search_tool={"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"},
    ),
    has_structured_output=True,
)
