from collections.abc import Iterator

from promptlint.model import Count, Finding, History, Request
from promptlint.rule import Context, Example, Outcome, Rule, Target, dollars
from promptlint_rules._cache_findings import one_for_each_place
from promptlint_rules._shared import WORTHWHILE_DOLLARS, grade_money

EXPLANATION = """
When every message is appended and sent again, the cost of a conversation grows with the square of its length. The
finding quotes what 20 turns cost, and its advice is the strategy that `promptlint simulate` finds cheapest.

Where cache reads are cheap, that is the full history, cached: a window that slides on every turn costs more. A bound
then pays only in a long conversation, and only if it cuts many turns at a time; the finding says from which turn. The
newest Claude models refuse thinking blocks whose history has been edited, so for those the advice is the provider's
own compaction.

The rule is silent when there is a window, a summary, compaction or a loop of a few turns. It is a hint, unless
traffic or logs put the saving at $10 a month.
"""

LONG = {"turns": 100, "window": 10, "step": 10}


def check(context: Context) -> Iterator[Finding]:
    return one_for_each_place(
        _finding(request, request.history, context)
        for request in context.inventory.requests
        if request.history and not request.history.bounded
    )


def _finding(request: Request, history: History, context: Context) -> Finding:
    target = context.scale.target(request)
    conversation, outcomes = context.caching.simulate(request)
    now = context.caching.as_written(request, conversation)
    allowed = [outcome for outcome in outcomes if outcome.keeping == "full" or not target.facts.binds_history]
    best = min(allowed, key=_cost)
    # What caching alone saves is for the cache rules to claim.
    full = min((outcome for outcome in outcomes if outcome.keeping == "full"), key=_cost)
    saved = 1000 * (full.total.dollars - best.total.dollars) / conversation.turns or None
    # The sizes of the messages are assumed, so the count is an estimate.
    count = Count(now.total.input).give_or_take(0.5)
    money = f" and cost {dollars(now.total.dollars)} on {target.label}" if now.total.dollars else ""
    notes = [f"assuming {conversation.user} tokens from the user and {conversation.reply} in reply on each turn"]
    if _cost(best) < _cost(now) and best.total.dollars < 0.95 * now.total.dollars:
        notes.append(f"{best.name}: {dollars(best.total.dollars)}")
    if best.keeping == "full":
        advice = _advice_under_a_cache(request, target, context, is_cached=2 * now.total.cache_read > now.total.input)
    else:
        advice = f"keep a window of recent turns; the saving assumes the last {conversation.window}"
    return context.finding(
        request,
        grade_money(context, context.caching.with_traffic(request, saved)),
        f"the history grows without a bound: {conversation.turns} turns send {count} tokens{money}",
        span=history.span,
        count=count,
        cost=None,
        saving=(full.total.input - best.total.input) // conversation.turns,
        saving_usd=saved,
        notes=tuple(notes),
        help=advice,
    )


def _cost(outcome: Outcome) -> tuple[float, int]:
    return round(outcome.total.dollars, 10), outcome.total.tokens


def _advice_under_a_cache(request: Request, target: Target, context: Context, *, is_cached: bool) -> str:
    start = "" if is_cached or not target.is_cache_sure else "cache the history first; "
    if target.facts.binds_history:
        return f"{start}let the provider compact it (`context_management`), as {target.model} refuses edited history"
    _, outcomes = context.caching.simulate(request, **LONG)
    cached = {outcome.keeping: outcome for outcome in outcomes if outcome.cached}
    turn = cached["window"].break_even(cached["full"]) if cached else None
    if turn is None:
        return f"{start}bound it only to fit the context window, and then cut many turns at a time"
    options = " ".join(f"--{name} {value}" for name, value in LONG.items())
    cut = f"drop {LONG['step']} turns at a time, never one on each turn"
    return f"{start}if conversations pass {turn} turns, {cut} (`promptlint simulate {options}`)"


def examples() -> Iterator[Example]:
    def chat(loop: str = "while True", sent: str = "messages") -> dict[str, str]:
        source = f"""\
import anthropic

messages = []
{loop}:
    messages.append({{"role": "user", "content": input()}})
    reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", max_tokens=1024, messages={sent})
    messages.append({{"role": "assistant", "content": reply.content}})
"""
        return {"chat.py": source}

    yield Example(title="Every message is sent again", files=chat(), flagged=True)
    yield Example(title="Only the last nine are sent", files=chat(sent="messages[-9:]"), flagged=False)
    yield Example(title="The loop has three turns", files=chat("for _ in range(3)"), flagged=False)


RULE = Rule(
    name="unbounded-history",
    summary="Messages are appended and sent again without a bound",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_DOLLARS,
    examples=examples,
    is_about_size=False,
)
