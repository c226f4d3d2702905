"""The cache model against an independent simulation, and what it says when something is unknown."""

from itertools import count
from typing import NamedTuple

import pytest
from cache_oracle import Automatic, Billed, Block, Claude, Gpt
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from promptlint.cost.forecast import forecast
from promptlint.cost.request_layout import lay_out
from promptlint.cost.scale import Scale
from promptlint.model import (
    CacheMarker,
    Count,
    History,
    Hole,
    Inventory,
    Message,
    Piece,
    Repetition,
    Request,
    Span,
    Text,
)
from promptlint.output.money import describe_cost
from promptlint.project.cache import Cache
from promptlint.project.config import Config
from promptlint.providers.payload import RequestWeight
from promptlint.providers.target import resolve

HERE = Span("/project/agent.py")
QUESTION, REPLY = 100, 300
EXPLICIT = {"prompt_cache_options": {"mode": "explicit"}}
CACHES = {
    "claude-sonnet-4-6": lambda: Claude(1024),
    "claude-haiku-4-5": lambda: Claude(4096),
    "claude-opus-5": lambda: Claude(512),
    "us.amazon.nova-pro-v1:0": lambda: Claude(1024),
    "gpt-5.4": lambda: Automatic(1024, 128),
    "gemini-2.5-pro": lambda: Automatic(2048, 1),
    "gpt-5.6": lambda: Gpt(1024),
    "gpt-5.6 explicit": lambda: Gpt(1024, is_explicit=True),
    "gpt-6.2-sol": lambda: Gpt(1024),
}


class Program(NamedTuple):
    """A block is a list of token counts and lifetimes, and whether a marker follows it."""

    model: str
    tools: int
    system: list
    opening: list
    marks_end: bool
    ttl: str
    history: History | None
    has_instructions: bool


@st.composite
def programs(draw):
    model = draw(st.sampled_from(list(CACHES)))
    is_chat = draw(st.booleans())
    lifetimes = ["process", "call", *(["conversation"] if is_chat else [])]
    stretch = st.integers(1, 2500) | st.integers(1, 2500) | st.sampled_from(lifetimes)
    block = st.tuples(st.lists(stretch, min_size=1, max_size=3), st.booleans())
    window, step = draw(st.integers(1, 8)), draw(st.integers(2, 6))
    histories = [
        History(HERE),
        History(HERE, max_turns=window),
        History(HERE, "window", size=2 * window + 1),
        History(HERE, "steps", size=2 * (window + step), kept=2 * window + 1),
        History(HERE, repeats_system=HERE),
    ]
    system = draw(st.lists(block, max_size=2))
    has_instructions = model.startswith("gpt") and bool(system) and draw(st.booleans())
    return Program(
        model=model,
        tools=draw(st.integers(0, 1500)),
        system=[(system[0][0], False), *system[1:]] if has_instructions else system,
        opening=draw(st.lists(block, max_size=1)),
        marks_end=not model.startswith("gpt") and draw(st.booleans()),
        ttl=draw(st.sampled_from(["5m", "1h"])) if model.startswith("claude") else "5m",
        history=draw(st.sampled_from(histories)) if is_chat else None,
        has_instructions=has_instructions,
    )


def text_of(stretches):
    return Text(tuple(Piece("x" * it, HERE) if isinstance(it, int) else Hole(it, HERE, it) for it in stretches))


def fixed_tokens(blocks):
    return sum(stretch for stretches, _ in blocks for stretch in stretches if isinstance(stretch, int))


def modelled(program):
    """With one token to a character."""
    messages = [Message("user", (text_of(stretches),), HERE) for stretches, _ in program.opening]
    if program.history:
        messages.append(Message("user", (text_of(["unknown"]),), HERE, is_history=True))
    markers = [
        CacheMarker(on, index, HERE, program.ttl)
        for on, blocks in (("system", program.system), ("messages", program.opening))
        for index, (_, is_marked) in enumerate(blocks)
        if is_marked
    ]
    request = Request(
        kind="call",
        name="call",
        span=HERE,
        system=tuple(text_of(stretches) for stretches, _ in program.system),
        messages=(*messages, Message("user", (text_of(["call"]),), HERE)),
        cache_markers=(*markers, *([CacheMarker("request", 0, HERE, program.ttl)] if program.marks_end else [])),
        history=program.history,
        has_instructions=program.has_instructions,
        options=EXPLICIT if "explicit" in program.model else {},
    )
    weight = RequestWeight(
        tools=Count(program.tools),
        system=Count(fixed_tokens(program.system)),
        messages=Count(fixed_tokens(program.opening)),
    )
    return forecast(lay_out(request, resolve(program.model.split()[0]), None, weight, len, len).counting_on_hits())


def run_conversation(program, cache, turns, fresh):
    """What the program really sends, turn by turn."""
    own, history, bills = next(fresh), [], []

    def blocks(role, written):
        def stretch(place, part):
            if isinstance(part, int):
                return (role, place), part
            return (role, place, {"process": 0, "conversation": own, "call": next(fresh)}[part]), 1

        return [
            Block(role, tuple(stretch((row, at), part) for at, part in enumerate(parts)), is_marked and program.ttl)
            for row, (parts, is_marked) in enumerate(written)
        ]

    for _ in range(turns):
        again = fixed_tokens(program.system) if program.history and program.history.repeats_system else 0
        history.append(Block("user", ((next(fresh), QUESTION + again),)))
        if program.history and program.history.drops == "steps" and len(history) > program.history.size:
            history = history[-program.history.kept :]
        sent = history[-program.history.size :] if program.history and program.history.drops == "window" else history
        system, late = blocks("system", program.system), []
        if program.has_instructions and program.model == "gpt-6.2-sol":
            system, late = system[1:], system[:1]
        last = sent[-1]._replace(marker=program.marks_end and program.ttl)
        tools = Block("tools", (("tools", program.tools),))
        bills.append(cache.send([tools, *system, *blocks("opening", program.opening), *sent[:-1], last, *late]))
        history.append(Block("assistant", ((next(fresh), REPLY),)))
    return Billed(*map(sum, zip(*bills, strict=True)))


@settings(max_examples=300)
@given(programs())
def test_reads_and_writes_equal_those_of_a_simulated_provider(program):
    steady, cache, fresh = modelled(program), CACHES[program.model](), count(1)
    run_conversation(program, cache, steady.turns, fresh)
    billed = run_conversation(program, cache, steady.turns, fresh)
    total = steady.total
    assert Billed(total.read, total.written_short, total.written_long, total.uncached) == billed


RULES = Piece(" ".join(["word"] * 2500), HERE)
ON_SYSTEM = (CacheMarker("system", 0, HERE),)


def cost_of(model, *system, **fields):
    request = Request(kind="call", name="call", span=HERE, model=model, system=(Text(system),), **fields)
    scale = Scale(Config(root="/project"), Cache(), Inventory(requests=(request,)))
    return scale.cost(scale.request(request).total.tokens, request)


def test_an_unknown_lifetime_earns_a_read_only_with_its_condition():
    cost = cost_of("claude-opus-5", Hole("tenant", HERE), RULES, cache_markers=ON_SYSTEM)
    assert "read from cache if `tenant` stays the same, on" in describe_cost(cost)
    setting = cost_of("claude-opus-5", Hole("tenant", HERE, "process"), RULES, cache_markers=ON_SYSTEM)
    assert (setting.rate, setting.condition) == ("cache read", "")


def test_a_value_after_what_is_read_needs_no_condition():
    cost = cost_of("gpt-5.4", RULES, Hole("tenant", HERE))
    assert (cost.rate, cost.condition) == ("cache read", "")


@pytest.mark.parametrize(
    ("model", "start", "condition"),
    [
        ("gpt-5.4", (Hole("tenant", HERE),), "unless `tenant` stays the same"),
        ("gemini-2.5-pro", (), "unless the provider's cache is hit"),
        ("claude-opus-5", (Hole("tenant", HERE),), ""),
    ],
)
def test_what_nothing_promises_is_priced_in_full(model, start, condition):
    cost = cost_of(model, *start, RULES)
    assert (cost.rate, cost.condition) == ("uncached", condition)


def test_a_call_that_is_made_once_reads_only_if_it_is_run_again():
    cost = cost_of("claude-opus-5", RULES, cache_markers=ON_SYSTEM, repetition=Repetition("once"))
    assert cost.condition == "if it is sent again within 5 minutes"


def test_a_marker_that_may_or_may_not_be_sent_is_a_condition():
    optional = (CacheMarker("system", 0, HERE, is_optional=True),)
    assert cost_of("claude-opus-5", RULES, cache_markers=optional).condition == "if its marker is sent"
    assert cost_of("claude-opus-5", RULES, more_markers=True).condition == "unless code that cannot be read marks it"


def test_a_marker_on_messages_that_cannot_be_seen_is_read_if_they_grow():
    unseen = Message("user", (Text((Hole("messages", HERE),)),), HERE, is_history=True)
    cost = cost_of("claude-opus-5", RULES, messages=(unseen,), cache_markers=(CacheMarker("request", 0, HERE),))
    assert (cost.rate, cost.condition) == ("cache read", "if `messages` is a history that only grows")


def test_a_changed_request_is_priced_with_its_history():
    plain = Request(
        kind="call", name="chat", span=HERE, model="claude-sonnet-4-6", system=(Text((RULES,)),), history=History(HERE)
    )
    scale = Scale(Config(root="/project"), Cache(), Inventory(requests=(plain,)))
    fixed = scale.request(plain).total.tokens
    assert scale.forecast(plain).dollars == pytest.approx((fixed + QUESTION + 19 * (QUESTION + REPLY) / 2) * 3e-6)
    marked = replace(plain, cache_markers=(*ON_SYSTEM, CacheMarker("request", 0, HERE)))
    sliding = replace(marked, history=History(HERE, "window", size=9))
    assert scale.forecast(marked).dollars < scale.forecast(sliding).dollars < scale.forecast(plain).dollars
