"""A simulated conversation, for the terminal and as JSON."""

from collections.abc import Iterator
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import asdict

from promptlint.cost.conversation import Conversation, Outcome, Turn
from promptlint.model import Count, Json
from promptlint.output.escape import for_terminal
from promptlint.output.style import Style
from promptlint.output.table import (
    Number,
    Row,
    Table,
    aligned,
    money_cell,
    number_cell,
)
from promptlint.providers.target import Target
from promptlint.text.wording import dollars, plural

# Capitals are the cached strategies.
LETTERS = {"full": "f", "window": "w", "summary": "s"}
COLORS = {"f": "red", "w": "yellow", "s": "magenta"}
CHART_HEIGHT = 14
SHOWN_TURNS = 20


class Simulation(Struct, frozen=True, kw_only=True):
    subject: str | None
    """The request that the fixed overhead comes from."""
    fixed: Count
    target: Target
    summariser: Target
    priced: bool
    conversation: Conversation
    outcomes: list[Outcome]
    as_written: Outcome | None = None
    """What the request's own code does with the conversation."""
    condition: str = ""
    """What that rests on."""

    @property
    def cheapest(self) -> Outcome | None:
        return min(self.outcomes, key=lambda outcome: round(outcome.total.dollars, 10)) if self.priced else None

    @property
    def fewest_tokens(self) -> Outcome:
        return min(self.outcomes, key=lambda outcome: (outcome.total.tokens, outcome.total.dollars))


def simulation_json(simulation: Simulation) -> dict[str, Json]:
    def amounts(turn: Turn) -> dict[str, Json]:
        values = asdict(turn)
        money = {"cost_usd": values.pop("dollars"), "summariser_cost_usd": values.pop("summariser_dollars")}
        tokens = {f"{name}_tokens": value for name, value in {"input": turn.input, **values}.items()}
        return tokens | {name: round(value, 10) if simulation.priced else None for name, value in money.items()}

    return {
        "version": 1,
        "request": simulation.subject,
        "model": simulation.target.model,
        "assumed_model": simulation.target.assumed,
        "summary_model": simulation.summariser.model,
        "fixed": simulation.fixed.as_json(),
        "conversation": asdict(simulation.conversation),
        "cheapest": simulation.cheapest and simulation.cheapest.name,
        "fewest_tokens": simulation.fewest_tokens.name,
        "as_written": simulation.as_written and amounts(simulation.as_written.total),
        "notes": list(_notes(simulation)),
        "strategies": [
            {
                "name": outcome.name,
                "history": outcome.keeping,
                "cached": outcome.cached,
                "break_even_turn": outcome.break_even(simulation.outcomes[0]),
                "total": amounts(outcome.total),
                "turns": [amounts(turn) for turn in outcome.turns],
            }
            for outcome in simulation.outcomes
        ],
    }


def simulation_lines(simulation: Simulation, style: Style) -> Iterator[str]:
    conversation, target = simulation.conversation, simulation.target
    subject = f" of {simulation.subject}" if simulation.subject else ""
    title = f"{plural(conversation.turns, 'turn')}{subject} on {target.label}"
    yield style(for_terminal(title), "bold")
    earlier = f", {conversation.history:,} of earlier history" if conversation.history else ""
    calls = plural(conversation.tool_calls, "tool call") + (
        f" of {conversation.call:,} + {conversation.result:,}" if conversation.tool_calls else ""
    )
    each_turn = f"{conversation.user:,} from the user, {conversation.reply:,} in reply and {calls}"
    yield f"Tokens: {simulation.fixed} fixed{earlier}; each turn {each_turn}"
    cut = f", cut {conversation.step:,} at a time" if conversation.step > 1 else ""
    yield for_terminal(
        f"Window of {plural(conversation.window, 'turn')}{cut}; summary of {conversation.summary:,} tokens by "
        f"{simulation.summariser.model}; {conversation.pause:g} min between turns; cache kept {conversation.ttl} min"
    )
    for heading, lines in (
        ("Totals", _totals(simulation)),
        ("Running cost" if simulation.priced else "Running tokens", list(_chart(simulation, style))),
        ("Each turn", _by_turn(simulation)),
    ):
        yield from ("", style(heading, "bold"), *lines)
    yield ""
    yield from (style(line, "bold") for line in _verdict(simulation))
    yield from map(for_terminal, _notes(simulation))


def _letter(outcome: Outcome) -> str:
    return LETTERS[outcome.keeping].upper() if outcome.cached else LETTERS[outcome.keeping]


def _totals(simulation: Simulation) -> list[str]:
    baseline = simulation.outcomes[0]
    rows: list[Row] = []
    for outcome in simulation.outcomes:
        total, even = outcome.total, outcome.break_even(baseline)
        row: Row = {
            "": _letter(outcome),
            "Strategy": outcome.name,
            "Uncached": number_cell(total.uncached),
            "Cache write": number_cell(total.cache_write),
            "Cache read": number_cell(total.cache_read),
            "Output": number_cell(total.output),
            "Summariser": number_cell(total.summariser_input + total.summariser_output),
        }
        verdict = "baseline" if outcome is baseline else f"turn {even}" if even else "not reached"
        rows.append(row | {"Cost": money_cell(total.dollars), "Break-even": verdict} if simulation.priced else row)
    return aligned(Table(rows))


def _shown_turns(turns: int) -> list[int]:
    shown = min(turns, SHOWN_TURNS)
    return [round(step * (turns - 1) / max(shown - 1, 1)) for step in range(shown)]


def _amount(simulation: Simulation, turn: Turn) -> float:
    return turn.dollars if simulation.priced else turn.tokens


def _label(simulation: Simulation, amount: float) -> str:
    return dollars(amount) if simulation.priced else f"{amount:,.0f}"


def _chart(simulation: Simulation, style: Style) -> Iterator[str]:
    """Each turn has three columns, one for each way of keeping history, so that letters seldom hide each other."""
    shown = _shown_turns(simulation.conversation.turns)
    running = [list(accumulate(_amount(simulation, turn) for turn in outcome.turns)) for outcome in simulation.outcomes]
    top = max(series[-1] for series in running) or 1
    grid = [[" "] * (len(LETTERS) * len(shown)) for _ in range(CHART_HEIGHT + 1)]
    for outcome, series in zip(simulation.outcomes, running, strict=True):
        letter = _letter(outcome)
        for step, index in enumerate(shown):
            column = len(LETTERS) * step + list(LETTERS).index(outcome.keeping)
            grid[round(CHART_HEIGHT * series[index] / top)][column] = style(letter, COLORS[letter.lower()])
    labels = {row: _label(simulation, top * row / CHART_HEIGHT) for row in (0, CHART_HEIGHT // 2, CHART_HEIGHT)}
    width = max(map(len, labels.values()))
    for row in reversed(range(len(grid))):
        yield f"{labels.get(row, ''):>{width}} │{''.join(grid[row])}".rstrip()
    yield f"{'':{width}} └{'─' * len(grid[0])}"
    yield f"{'turn':>{width}}  " + "".join(f"{index + 1:<6}" for index in shown[::2]).rstrip()


def _by_turn(simulation: Simulation) -> list[str]:
    rows: list[Row] = []
    for index in _shown_turns(simulation.conversation.turns):
        row: Row = {"Turn": Number(str(index + 1))}
        for outcome in simulation.outcomes:
            amount = _amount(simulation, outcome.turns[index])
            row[_letter(outcome)] = Number(f"${amount:,.4f}" if simulation.priced else f"{amount:,}")
        rows.append(row)
    return aligned(Table(rows))


def _verdict(simulation: Simulation) -> Iterator[str]:
    cheapest, fewest = simulation.cheapest, simulation.fewest_tokens
    tokens = f"Fewest tokens: {fewest.name} ({fewest.total.tokens:,})"
    if cheapest is None:
        yield for_terminal(f"{tokens}. No price is known for {simulation.target.model}.")
        return
    if simulation.as_written:
        amount = f"{dollars(simulation.as_written.total.dollars)} a conversation {simulation.condition}"
        yield for_terminal(f"As written: {amount.rstrip()}.")
    yield f"Cheapest: {cheapest.name}, at {dollars(cheapest.total.dollars)} a conversation."
    extra = fewest.total.dollars - cheapest.total.dollars
    yield f"{tokens}, which " + (f"costs {dollars(extra)} more." if extra > 1e-10 else "is also the cheapest.")


def _notes(simulation: Simulation) -> Iterator[str]:
    conversation, target = simulation.conversation, simulation.target
    minimum = target.facts.cache_minimum
    cached = [outcome for outcome in simulation.outcomes if outcome.cached]
    if cached and simulation.priced:
        turns = [turn for outcome in cached[1:] if (turn := outcome.break_even(cached[0]))]
        when = f"from turn {min(turns)}" if turns else f"at no point in {plural(conversation.turns, 'turn')}"
        yield f"With caching on, a window is cheaper than the full history {when}."
    if conversation.tool_calls:
        yield f"With the full history, tool calls resend {simulation.outcomes[0].total.reread:,} tokens of it."
    if minimum is None:
        yield f"No prompt cache is known for {target.model}."
    elif conversation.pause > conversation.ttl:
        yield "The cache expires between turns, so each turn pays for all of its input again."
    elif conversation.turns > conversation.window + conversation.step:
        left = "only the fixed overhead from it"
        if conversation.fixed < minimum:
            left = f"nothing from it, as the fixed overhead is under the minimum of {minimum:,} tokens"
        yield f"Each move of a window breaks the cache: a turn's first request reads {left}."
        if conversation.step == 1:
            yield "A window that is cut in large steps keeps the cache on most turns: try --step 10."
    automatic = target.cache.automatic
    if minimum is not None and automatic != "never":
        promise = "so the uncached rows show what misses cost" if automatic == "always" else "with no guarantee"
        yield f"{target.model} caches without being asked, {promise}."
    if target.facts.binds_history:
        yield f"{target.model} can reject thinking blocks that are sent back after earlier turns were dropped."
