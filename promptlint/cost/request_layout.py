"""Lays a request out for its provider's cache, and chooses the conversation that is typical of it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from msgspec.structs import replace

from promptlint.cost.conversation import HOUR, Conversation, Keeping
from promptlint.cost.layout import Layout, Length, Part, Section
from promptlint.cost.prices import Price
from promptlint.cost.prompt_cache import PromptCache
from promptlint.model import CacheMarker, History, Hole, Piece, Request, Text, Tool
from promptlint.providers.payload import RequestWeight
from promptlint.providers.target import Target

TYPICAL = Conversation()
# An agent's run, or a list of messages that we cannot see, is taken to be one question and a few tool calls.
SHORT_RUN = Conversation(turns=1, tool_calls=3)
# What a history that is summarised, or cut by an unknown amount, is taken to keep and to drop at a time.
TURNS_IN_A_STEP = 10
MOST_TURNS = 300
LONG_TTLS = ("1h", "12h")
# The arguments with which the provider keeps the history.
STORED_HISTORY = ("previous_response_id", "conversation")
TAKING_TEXT = ("openai-responses", "gemini")
# Fewer tokens than this are shared among their texts by length, which spares the tokenizer.
WORTH_COUNTING = 500


def prompt_cache(target: Target, request: Request | None = None) -> PromptCache:
    policy = target.cache
    is_automatic = policy.automatic != "never" and not (request and policy.is_explicit(request))
    return PromptCache(
        minimum=target.facts.cache_minimum,
        step=policy.step,
        marks_end=is_automatic and not policy.step,
        most_writes=policy.most_writes,
    )


def lay_out(
    request: Request,
    target: Target,
    price: Price | None,
    weight: RequestWeight,
    count_text: Callable[[str], int],
    count_tool: Callable[[Tool], int],
) -> Layout:
    conversation, keeping, unseen = _typical_conversation(request)
    markers = request.cache_markers if target.cache.marker_names else ()
    opening = _opening_messages(request) if conversation else len(request.messages)
    system = _shared_out(
        [_block_parts("system", text, _marker_on(markers, "system", at)) for at, text in enumerate(request.system)],
        weight.system.tokens,
        count_text,
    )
    messages = _shared_out(
        [_message_parts(request, index, markers) for index in range(len(request.messages))],
        weight.messages.tokens,
        count_text,
    )
    late = system.pop(0) if system and request.has_instructions and target.sends_instructions_last else []
    parts = [*_tool_parts(request, weight, markers, count_tool), *_joined(system), *_joined(messages[:opening])]
    at_end = [
        marker for marker in markers if marker.on == "request" or (marker.on == "messages" and marker.index >= opening)
    ]
    history = request.history
    if conversation:
        is_long = any(marker.ttl in LONG_TTLS for marker in markers)
        conversation = replace(conversation, ttl=HOUR if is_long else target.cache.lifetimes[0])
    return Layout(
        parts=tuple(_in_conversation(parts, request) if conversation else _standing_alone(parts, request)),
        cache=prompt_cache(target, request) if request.kind != "server" else PromptCache(),
        is_cache_sure=target.is_cache_sure,
        price=price,
        end_marker=_length(at_end),
        late=tuple(late),
        conversation=conversation,
        unseen_history=unseen,
        keeping=keeping,
        turn_text=sum(part.tokens for part in _joined(messages[opening:]) if part.hole is None),
        repeated=weight.system.tokens if history and history.repeats_system else 0,
        embeds_history=bool(history and history.embeds_itself),
    )


def _typical_conversation(request: Request) -> tuple[Conversation | None, Keeping, Hole | None]:
    """With how its history is kept, and the list of messages if it is only taken for a history."""
    if request.history:
        return *_as_kept(request.history), None
    if any(argument in request.arguments for argument in STORED_HISTORY):
        return TYPICAL, "full", None
    if request.repetition.kind == "conversation":
        return SHORT_RUN, "full", None
    unseen = [hole for message in request.messages if message.is_history for hole in message.blocks[0].holes]
    if unseen and _may_be_a_history(unseen[-1], request):
        return SHORT_RUN, "full", unseen[-1]
    return None, "full", None


def _may_be_a_history(messages: Hole, request: Request) -> bool:
    """A loop's item stands alone. So does what a user types, given to an API that takes text in place of a list."""
    is_typed = messages.cause == "input" and "." not in messages.source and request.api in TAKING_TEXT
    return not (is_typed or (messages.lifetime, messages.cause) == ("call", "item"))


def _as_kept(history: History) -> tuple[Conversation, Keeping]:
    """A turn is two messages. A conversation is long enough for its window to be full most of the time."""
    most = history.size // 2 if history.size else None
    if history.drops == "window":
        window, step = most if most is not None else TYPICAL.window, 1
    elif history.drops in ("steps", "summary"):
        window = history.kept // 2 if history.kept is not None else most // 2 if most else TURNS_IN_A_STEP
        step = max(most - window, 1) if most else TURNS_IN_A_STEP
    else:
        return replace(TYPICAL, turns=max(min(history.max_turns or TYPICAL.turns, TYPICAL.turns), 1)), "full"
    turns = min(max(TYPICAL.turns, 3 * window), history.max_turns or MOST_TURNS, MOST_TURNS)
    return replace(TYPICAL, turns=max(turns, 1), window=window, step=step), "window"


def _opening_messages(request: Request) -> int:
    """How many of the messages come before the history. The rest are sent anew in each turn."""
    listed = list(enumerate(request.messages))
    if histories := [index for index, message in listed if message.is_history]:
        # The newest question may be seen between the earlier turns and what a tool loop or a helper adds to them.
        growing = (index for index in histories if request.messages[index].blocks[0].holes[0].lifetime == "call")
        return next(growing, histories[-1]) if request.history else histories[-1]
    questions = [index for index, message in listed if message.role == "user"]
    is_chat = request.history is not None or any(argument in request.arguments for argument in STORED_HISTORY)
    return questions[-1] if is_chat and questions else len(listed)


def _length(markers: Sequence[CacheMarker]) -> Length | None:
    if not markers:
        return None
    return "long" if any(marker.ttl in LONG_TTLS for marker in markers) else "short"


def _marker_on(markers: Iterable[CacheMarker], on: Section, index: int) -> Length | None:
    return _length([marker for marker in markers if (marker.on, marker.index) == (on, index)])


def _tool_parts(
    request: Request, weight: RequestWeight, markers: Sequence[CacheMarker], count_tool: Callable[[Tool], int]
) -> list[Part]:
    """The tools, with all that the provider and the framework put before the application's own text."""
    parts = []
    if request.unordered_tools:
        order = Hole("the order of the tools", request.unordered_tools, "call")
        parts.append(Part(section="tools", tokens=1, hole=order, lifetime="call"))
    left, start = (weight.frame + weight.preamble + weight.tools).tokens, 0
    last = len(request.tools) - 1
    for index in sorted({marker.index for marker in markers if marker.on == "tools" and 0 <= marker.index < last}):
        later = min(sum(map(count_tool, request.tools[index + 1 :])), left)
        marker = _marker_on(markers, "tools", index)
        parts.append(Part(section="tools", tokens=left - later, tools=request.tools[start : index + 1], marker=marker))
        left, start = later, index + 1
    on_last = _length([marker for marker in markers if marker.on == "tools" and not 0 <= marker.index < last])
    parts.append(Part(section="tools", tokens=left, tools=request.tools[start:], marker=on_last))
    # A marker on a system prompt that only the framework writes has no block of the application's to stand on.
    on_added = [marker for marker in markers if marker.on == "system" and not 0 <= marker.index < len(request.system)]
    added = (weight.output_schema + weight.framework).tokens
    return [*parts, Part(section="tools", tokens=added, marker=_length(on_added))]


def _message_parts(request: Request, index: int, markers: Sequence[CacheMarker]) -> list[Part]:
    blocks = request.messages[index].blocks or (Text(),)
    own = [marker for marker in markers if (marker.on, marker.index) == ("messages", index)]
    last = len(blocks) - 1

    def marker_on(at: int) -> Length | None:
        return _length([marker for marker in own if at == (last if marker.block is None else min(marker.block, last))])

    return _joined(_block_parts("messages", text, marker_on(at)) for at, text in enumerate(blocks))


def _block_parts(section: Section, text: Text, marker: Length | None) -> list[Part]:
    """The tokens of its fixed text are filled in later."""
    parts = []
    for is_fixed, run in groupby(text.parts, lambda part: isinstance(part, Piece)):
        found = Text(tuple(run))
        if is_fixed:
            parts.append(Part(section=section, tokens=0, pieces=tuple(found.pieces)))
        parts += [Part(section=section, tokens=1, hole=hole, lifetime=hole.lifetime) for hole in found.holes]
    *earlier, last = parts or [Part(section=section, tokens=0)]
    return [*earlier, replace(last, marker=marker)]


def _joined(groups: Iterable[list[Part]]) -> list[Part]:
    return [part for group in groups for part in group]


def _shared_out(groups: list[list[Part]], tokens: int, count_text: Callable[[str], int]) -> list[list[Part]]:
    """Texts that are counted apart do not quite add up, so each gets its share of the count of the whole."""
    texts = [Text(part.pieces).literal for part in _joined(groups) if part.pieces]
    weigh = count_text if len(texts) > 1 and tokens >= WORTH_COUNTING else len
    weights = [weigh(text) for text in texts]
    shares = [tokens * weight // max(sum(weights), 1) for weight in weights]
    if shares:
        shares[weights.index(max(weights))] += tokens - sum(shares)
    remaining = iter(shares)
    return [[replace(part, tokens=next(remaining)) if part.pieces else part for part in group] for group in groups]


def _in_conversation(parts: list[Part], request: Request) -> list[Part]:
    """What an agent is given for a run, or what opens a list that then grows, stays the same while the run lasts."""
    has_history_entry = any(message.is_history for message in request.messages)

    def lasts_the_run(part: Part) -> bool:
        if part.hole is None or part.section == "tools" or part.lifetime not in ("call", "unknown"):
            return False
        if part.section == "messages":
            return not has_history_entry or (part.lifetime == "unknown" and request.history is not None)
        is_one_run = request.kind == "agent" and request.history is None
        return is_one_run and part.lifetime == "call" and part.hole.cause not in ("clock", "random")

    return [replace(part, lifetime="conversation") if lasts_the_run(part) else part for part in parts]


def _standing_alone(parts: list[Part], request: Request) -> list[Part]:
    """Independent calls differ in something: unless we know better, in the last value of their messages."""
    if not request.messages:
        parts = [*parts, Part(section="messages", tokens=1, hole=Hole("the question", request.span), lifetime="call")]
    values = [index for index, part in enumerate(parts) if part.section == "messages" and part.hole]
    changing = [index for index in values if parts[index].lifetime == "call"]
    unsettled = [index for index in values if parts[index].lifetime != "process"]
    # What stays the same for a whole batch is shared by its calls.
    parts = [replace(part, lifetime="process") if part.lifetime == "conversation" else part for part in parts]
    for question in (changing or unsettled or values)[-1:]:
        parts[question] = replace(parts[question], tokens=TYPICAL.user, lifetime="call")
    return parts
