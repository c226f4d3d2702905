"""The changes that cure a cache fault. They are alternatives, the one that saves most first."""

from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.model import (
    CacheMarker,
    Change,
    Finding,
    Hole,
    MarkCache,
    MoveLast,
    Request,
    Stretch,
    Text,
    Withheld,
    marked,
    turn_place,
)
from promptlint.rule import Context
from promptlint_rules._cache_faults import RESTLESS, Fault, cost_of
from promptlint_rules._movable import offsets_of, stretches_around, tail_from, why_order_matters

# Fewer characters of fixed text than this are not worth a block of their own.
WORTH_A_BLOCK = 400


class _NoFixError(Exception):
    """It gives the reason."""


def with_cure(finding: Finding, fault: Fault, context: Context) -> Finding:
    if fault.kind == "window":
        # How much of a conversation the model sees is its author's choice.
        return finding
    moves_words = fault.kind in ("buster", "late text")
    try:
        _require_worthwhile(fault, context)
        changes = _moving(fault, context) if moves_words else _marking(fault, context)
        return replace(finding, changes=tuple(changes))
    except _NoFixError as error:
        withheld = Withheld(title="Cache the request", reason=str(error), keeps_words=not moves_words)
        return replace(finding, withheld=(withheld,))


def _require_worthwhile(fault: Fault, context: Context) -> None:
    request = fault.request
    if context.scale.target(request).assumed:
        raise _NoFixError("its model is not known; set `model` in the config")
    for model in request.other_models:
        other = context.scale.target(replace(request, model=model))
        if other.cache != context.scale.target(request).cache and not fault.now.layout.cache.step:
            raise _NoFixError(f"it is also sent to {model}, whose cache is asked for in another way")
    if request.repetition.kind == "once":
        raise _NoFixError("the program sends it only once")
    # Moving a document, or what is looked up for each question, costs nothing if it turns out to stay the same.
    in_system = [hole for text in request.system for hole in text.holes if hole in fault.holes]
    if fault.doubt and (fault.kind != "late text" or any(hole.lifetime != "call" for hole in in_system)):
        raise _NoFixError(f"it would {'only ' if fault.doubt.startswith('if') else ''}help {fault.doubt}")
    if request.unordered_tools:
        raise _NoFixError("the order of its tools has to be settled first")
    texts = (text for tool in request.tools for text in (tool.description, *tool.texts.values()))
    if hole := next((hole for text in texts for hole in text.holes if hole.lifetime != "process"), None):
        raise _NoFixError(f"a tool holds `{hole.source}`, and nothing is read from the cache if that changes")
    if not all(marker.is_ttl_known for marker in request.cache_markers):
        raise _NoFixError("it has a cache marker that cannot be read")


def _marking(fault: Fault, context: Context) -> Iterator[Change]:
    """Markers and switches, with every word left in its place."""
    request, layout = fault.request, fault.cured.layout
    history = layout.end_marker is not None and (layout.unseen_history is None or fault.now.layout.cache.marks_end)
    last, tail = _end_of_fixed_text(request, in_conversation=layout.conversation is not None)
    is_worth_marking = fault.cured.fixed.read > 0 and (not history or _reaches_minimum(request, last, context))
    can_mark = context.caching.takes_markers(request)
    action = MarkCache(
        request,
        prefix=is_worth_marking and can_mark and not (history and fault.now.layout.cache.marks_end),
        last=last,
        changing=tail,
        history=history,
        switch=request.cache_switch,
        dropped=() if history else _never_read(request, last),
    )
    if can_mark and last and not (history or request.system or request.tools):
        # A switch marks the tools and the system prompt, and this fixed text is in a message.
        action = replace(action, switch=None)
    if action.switch and action.switch.marks_prefix and not tail:
        action = replace(action, prefix=False)
    if not (can_mark or action.switch):
        raise _NoFixError("its framework has no switch for that")
    if history and can_mark and not fault.now.layout.cache.marks_end:
        yield from _shared_between_conversations(action)
    changes = list(_alternatives(action, "Cache"))
    harm = _harm_of_marking_the_end(request, context)
    if harm and all(map(_marks_only_the_end, changes)):
        raise _NoFixError(harm)
    yield from (change for change in changes if not (harm and _marks_only_the_end(change)))


def _marks_only_the_end(change: Change) -> bool:
    action = change.action
    if not isinstance(action, MarkCache) or action.prefix:
        return False
    return not action.switch.marks_prefix if action.switch else action.history


def _harm_of_marking_the_end(request: Request, context: Context) -> str:
    """If a value before the marker changes, every call pays to write all that it sends, and none reads it."""
    layout = context.scale.layout(request).counting_on_hits()
    holes = [part.hole for part in layout.parts if part.hole and part.lifetime in ("unknown", "call")]
    worst = layout.assuming("changing")
    now, ended = map(context.caching.forecast, (worst, replace(worst, end_marker=worst.end_marker or "short")))
    is_dearer = cost_of(ended) > cost_of(now)
    return f"it would cost more if {holes[0].label} changes between calls" if holes and is_dearer else ""


def _shared_between_conversations(marking: MarkCache) -> Iterator[Change]:
    """If a user's name or the time of its start opens the system prompt, each conversation writes all of it anew."""
    texts = list(marking.request.system)
    holes = [hole for text in texts for hole in text.holes if hole.lifetime != "process"]
    if not holes or any(hole.lifetime != "conversation" for hole in holes):
        return
    moved, passed = _moved_behind(texts)
    if len(passed) >= WORTH_A_BLOCK and not why_order_matters(
        [stretch for stretch in moved if not _stays(stretch, texts[-1])], passed
    ):
        action = replace(marking, prefix=True, last=texts[-1], changing=tuple(moved))
        yield Change(
            title=_title(action, "Move what differs between conversations to the end, and cache"),
            safe=False,
            action=action,
        )


def _moving(fault: Fault, context: Context) -> Iterator[Change]:
    request = fault.request
    texts = _texts(request, in_conversation=fault.cured.layout.conversation is not None)
    holding = [index for index, text in enumerate(texts) if not set(text.holes).isdisjoint(fault.holes)]
    if not holding:
        raise _NoFixError("the value is not in the text of a prompt")
    # A value in the system prompt stays in the system prompt.
    texts = texts[: len(request.system)] if holding[0] < len(request.system) else texts
    last = max(texts[holding[0] :], key=lambda text: (len(text.literal) >= WORTH_A_BLOCK, texts.index(text)))
    moved, passed = _moved_behind(texts[: texts.index(last) + 1])
    if reason := why_order_matters([stretch for stretch in moved if not _stays(stretch, last)], passed):
        raise _NoFixError(reason)
    name = f"`{fault.holes[0].source}`" if len(fault.holes[0].source) <= 30 else "what changes"
    cache = fault.now.layout.cache
    goes_to_turn = holding[0] < len(request.system) and _has_turn(request, moved)
    if goes_to_turn:
        yield from _moving_to_turn(fault, context, tuple(moved), last, name)
        if request.run_input and (cache.marks_end or not (cache.step or context.caching.takes_markers(request))):
            return
    if cache.step:
        may_follow = request.kind == "call" and request.history is not None and _is_restless(moved)
        if may_follow and holding[0] < len(request.system):
            after_history = MoveLast(request, tuple(moved), None, is_stored=False)
            yield Change(title=f"Move {name} after the history", safe=False, action=after_history)
        if moving := tuple(stretch for stretch in moved if not _stays(stretch, last)):
            yield Change(title=f"Move {name} after the fixed text", safe=False, action=MoveLast(request, moving, last))
        elif not (goes_to_turn or may_follow):
            raise _NoFixError("only the history follows the value, and it has to go after that")
        return
    if not context.caching.takes_markers(request):
        raise _NoFixError("its framework sends the prompt as one block")
    marking = MarkCache(request, last=last, changing=tuple(moved), dropped=_never_read(request, last))
    yield from _alternatives(marking, f"Move {name} to the end, and cache")


def _holes(stretches: list[Stretch]) -> list[Hole]:
    return [part for stretch in stretches for part in stretch.parts if isinstance(part, Hole)]


def _is_restless(stretches: list[Stretch]) -> bool:
    return all(hole.lifetime == "call" and hole.cause in RESTLESS for hole in _holes(stretches))


def _has_turn(request: Request, moved: list[Stretch]) -> bool:
    """Whether these are a few words that may pile up in a history, and there is one place to add them to that."""
    if request.run_input:
        return all(hole.volatile for hole in _holes(moved))
    history = request.history
    if not history or not _is_restless(moved):
        return False
    takes_plain_messages = request.api not in ("bedrock", "gemini")
    return bool(turn_place(history, moved)) and history.drops == "nothing" and takes_plain_messages


def _moving_to_turn(
    fault: Fault, context: Context, moved: tuple[Stretch, ...], last: Text, name: str
) -> Iterator[Change]:
    """From there it goes into the history with the user's words, so that the history is read from the cache too."""
    request, layout = fault.request, fault.now.layout
    title = f"Move {name} into " + ("the agent's input" if request.run_input else "the user's turn")
    if not (layout.cache.step or (layout.cache.marks_end and request.run_input)):
        switch, can_mark = request.cache_switch, context.caching.takes_markers(request)
        history = layout.end_marker is None and fault.cured.layout.conversation is not None
        prefix = can_mark and not (switch and switch.marks_prefix)
        if switch or prefix:
            marking = MarkCache(request, prefix=prefix, last=last, to_turn=moved, history=history, switch=switch)
            yield Change(title=_title(marking, f"{title}, and cache"), safe=False, action=marking)
            return
    yield Change(title=title, safe=False, action=MoveLast(request, moved, None))


def _alternatives(action: MarkCache, verb: str) -> Iterator[Change]:
    """Less is tried if all cannot be written, or does not suit a wrapper's other callers."""
    ways = [action]
    if action.prefix and (action.history or action.switch):
        ways += [replace(action, prefix=False, changing=()), replace(action, history=False, switch=None)]
    elif action.switch and not action.history and action.last:
        ways.append(replace(action, prefix=True, switch=None))
    if action.prefix and action.request.sent_at:
        ways.append(replace(action, history=False, switch=None, spares_wrapper=True))
    for way in ways:
        yield Change(title=_title(way, verb), safe=False, action=way)


def _title(action: MarkCache, verb: str) -> str:
    if action.switch:
        also = "the fixed text, and turn on" if action.prefix else "with"
        return f"{verb} {also} `{action.switch.written}`"
    if not (action.prefix or action.history):
        return "Stop writing to the cache"
    parts = [part for part, is_cached in (("fixed text", action.prefix), ("history", action.history)) if is_cached]
    return f"{verb} the {' and the '.join(parts)}" + (" of this call alone" if action.spares_wrapper else "")


def _texts(request: Request, *, in_conversation: bool) -> list[Text]:
    """Those that open every request."""
    texts = list(request.system)
    for message in () if in_conversation else request.messages:
        if message.is_history:
            break
        texts += message.blocks
    return texts


def _changing(text: Text) -> list[int]:
    return [offset for offset, hole in offsets_of(text) if hole.lifetime != "process"]


def _end_of_fixed_text(request: Request, *, in_conversation: bool) -> tuple[Text | None, tuple[Stretch, ...]]:
    """The last block that is worth marking, and what has to be split off its end."""
    last = None
    for index, text in enumerate(_texts(request, in_conversation=in_conversation)):
        if changing := _changing(text):
            tail = tail_from(text, changing[0])
            return (text, (tail,)) if tail.start >= WORTH_A_BLOCK else (last, ())
        if last and text.slot is None and index >= len(request.system):
            # An example's answer cannot be marked, but the question before it can.
            continue
        if (
            index < len(request.system)
            or len(text.literal) >= WORTH_A_BLOCK
            or last is None
            or text is not _last_block(request)
        ):
            last = text
    return last, ()


def _last_block(request: Request) -> Text | None:
    return request.messages[-1].blocks[-1] if request.messages and request.messages[-1].blocks else None


def _reaches_minimum(request: Request, last: Text | None, context: Context) -> bool:
    """Beside a marker on the history, one on a prefix that is too short would do nothing."""
    system = request.system[: request.system.index(last) + 1] if last in request.system else ()
    prefix = context.scale.request(replace(request, system=system, messages=())).total.tokens
    is_marked = any(marker.on == "system" and marker.index == len(system) - 1 for marker in request.cache_markers)
    return not is_marked and (request.more_tools or prefix >= (context.scale.target(request).facts.cache_minimum or 0))


def _moved_behind(texts: list[Text]) -> tuple[list[Stretch], str]:
    """What changes in these texts, and the fixed text that follows the first of it."""
    moved, passed = list[Stretch](), ""
    for text in texts:
        done = 0
        is_short = len(text.literal) < WORTH_A_BLOCK and text is not texts[-1] and _changing(text)
        whole = [Stretch(text, 0, len(marked(text)))]
        for stretch in whole if is_short else stretches_around(text, _changing(text)):
            passed += marked(text)[done : stretch.start] if moved else ""
            moved.append(stretch)
            done = stretch.end
        passed += marked(text)[done:] if moved else ""
    # A label at the very end belongs to the value that follows it.
    return moved, passed + ("." if moved and _stays(moved[-1], texts[-1]) else "")


def _stays(stretch: Stretch, last: Text) -> bool:
    return stretch.text is last and stretch.is_last


def _never_read(request: Request, last: Text | None) -> tuple[CacheMarker, ...]:
    """The program's own markers that come after the last fixed block."""
    ends = [("system", index) for index, text in enumerate(request.system) if text is last]
    ends += [("messages", index) for index, message in enumerate(request.messages) if last in message.blocks]
    order = ("tools", "system", "messages", "request")
    on, index = ends[0] if ends else ("tools", len(request.tools))

    def is_later(marker: CacheMarker) -> bool:
        if marker.on == on == "messages" and marker.index == index:
            blocks = request.messages[index].blocks
            return blocks[-1 if marker.block is None else marker.block] is not last
        return (order.index(marker.on), marker.index) > (order.index(on), index)

    return tuple(marker for marker in request.cache_markers if is_later(marker) and not marker.switch)
