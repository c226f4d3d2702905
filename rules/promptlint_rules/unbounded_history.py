from collections.abc import Iterator

from promptlint.model import Count, Finding, Request, Span
from promptlint.rule import Context, Example, Outcome, Rule, Target, dollars
from promptlint_rules._shared import WORTHWHILE_DOLLARS, grade_money

EXPLANATION = """
When every message is appended and sent again, the cost of a conversation grows with the square of its length. The
finding quotes what 20 turns cost, as `promptlint simulate` works it out, and the cheapest way of keeping the history
that the model allows.

Cache the history, keep a window of recent turns, or summarise the older ones. The newest Claude models refuse
thinking blocks whose history has been edited, so for those the advice is caching and the provider's own compaction.

The rule is silent when there is a window, a summary, compaction or a loop of a few turns. It is a hint, unless
traffic or logs put the saving at $10 a month.
"""


def check(context: Context) -> Iterator[Finding]:
    scale, reported = context.scale, set[Span]()
    for request in context.inventory.requests:
        history = request.history
        if history is None or history.bounded or history.span in reported:
            continue
        reported.add(history.span)
        target = scale.target(request)
        price = scale.price(target)
        conversation, outcomes = context.caching.simulate(request)
        is_cached = _caches_history(request, target)
        now = next(outcome for outcome in outcomes if outcome.keeping == "full" and outcome.cached == is_cached)
        allowed = [outcome for outcome in outcomes if outcome.keeping == "full" or not target.facts.binds_history]
        best = min(allowed, key=lambda outcome: (outcome.total.dollars, outcome.total.tokens))
        # The sizes of the messages are assumed, so the count is an estimate.
        count = Count(now.total.input).give_or_take(0.5)
        money = f" and cost {dollars(now.total.dollars)} on {target.label}" if price else ""
        yield context.finding(
            request,
            grade_money(context, context.caching.saving_between(request, now, best)),
            f"the history grows without a bound: {conversation.turns} turns send {count} tokens{money}",
            span=history.span,
            count=count,
            cost=None,
            saving=max(now.total.input - best.total.input, 0) // conversation.turns,
            notes=(
                f"assuming {conversation.user} tokens from the user and {conversation.reply} in reply on each turn",
                *_alternative(now, best),
            ),
            help=_advice(target, is_cached),
        )


def _caches_history(request: Request, target: Target) -> bool:
    is_marked = any(marker.on in ("messages", "request") for marker in request.cache_markers)
    return target.facts.cache_minimum is not None and (is_marked or target.caches_unasked(request))


def _alternative(now: Outcome, best: Outcome) -> list[str]:
    if best is now:
        return []
    return [f"{best.name}: {dollars(best.total.dollars) if best.total.dollars else f'{best.total.input:,} tokens'}"]


def _advice(target: Target, is_cached: bool) -> str:
    if target.facts.binds_history:
        start = "let" if is_cached else "cache the history, and let"
        return f"{start} the provider compact it (`context_management`): {target.model} refuses edited history"
    advice = "keep a window of recent turns, or summarise the older ones"
    return f"cache the history, {advice}" if not is_cached and target.provider.cache.needs_marker else advice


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
)
