from collections.abc import Iterator
from itertools import product

from msgspec.structs import replace

from promptlint.model import HOLE, Change, Count, Cut, Finding, Request, SendOnce, Span, Stretch, marked
from promptlint.rule import Context, Example, Layout, Rule, dollars
from promptlint_rules._cache_findings import one_for_each_place
from promptlint_rules._movable import with_spacing
from promptlint_rules._shared import WORTHWHILE_SAVING, grade

EXPLANATION = """
A history is sent whole on every turn, so whatever a turn adds to it is paid for again on all the turns that follow.
Two slips add a great deal: adding the system prompt again, inside the loop or in the user's message, and storing a
message that quotes the earlier messages, which are sent anyway.

Add the system prompt once, where the history is made. Store only the new words of each turn. The unsafe fix does
the first.

It is a warning when the copies come to 50 tokens on an average request of a 20-turn conversation.
"""

# A system prompt of fewer characters may be quoted as a reminder.
LEAST_COPIED = 200


def check(context: Context) -> Iterator[Finding]:
    return one_for_each_place(
        finding for request in context.inventory.requests for finding in _findings(request, context)
    )


def _findings(request: Request, context: Context) -> Iterator[Finding]:
    yield from _copies_in_messages(request, context)
    history = request.history
    if history is None:
        return
    layout = context.scale.layout(request)
    if history.repeats_system:
        message = "each turn adds the system prompt to a history that holds it already"
        advice = "add it once, where the history is made"
        mended = layout.without_repeats(embedded=False)
        finding = _finding(request, context, mended, history.repeats_system, message, advice)
        change = Change(title="Send the system prompt once", safe=False, action=SendOnce(request))
        yield replace(finding, changes=(change,))
    if history.embeds_itself:
        message = "each turn stores a message that quotes the history, which is sent as well"
        advice = "store only the new words of the turn"
        yield _finding(request, context, layout.without_repeats(system=False), history.embeds_itself, message, advice)


def _copies_in_messages(request: Request, context: Context) -> Iterator[Finding]:
    systems = [marked(text).strip() for text in request.system if len(text.literal) >= LEAST_COPIED]
    for message in request.messages:
        for text, system in product(message.blocks, systems):
            if (start := marked(text).find(system)) < 0:
                continue
            count = context.scale.text(system.replace(HOLE, ""), context.scale.target(request))
            action = Cut(request, (Stretch(text, *with_spacing(marked(text), start, start + len(system))),))
            yield context.finding(
                request,
                grade(count, context.limits["worthwhile-saving"] - 1),
                f"a message holds the system prompt again, which is {count} tokens",
                span=text.slot.span if text.slot else message.span,
                count=count,
                saving=count.tokens,
                help="send it only as the system prompt",
                changes=(Change(title="Drop the second copy", safe=False, action=action, saving=count.tokens),),
            )


def _finding(request: Request, context: Context, mended: Layout, span: Span, message: str, advice: str) -> Finding:
    now, cured = context.scale.forecast(request), context.caching.forecast(mended)
    # The length of the conversation is assumed, so the count is an estimate.
    count = Count((now.total.total - cured.total.total) // now.requests).give_or_take(0.25)
    saved = None if now.dollars is None or cured.dollars is None else 1000 * (now.dollars - cured.dollars)
    note = f"over {now.turns} turns the copies add {count} tokens to an average request"
    return context.finding(
        request,
        grade(count, context.limits["worthwhile-saving"] - 1),
        message,
        span=span,
        count=count,
        cost=None,
        saving=count.tokens,
        saving_usd=saved,
        notes=(f"{note}, or {dollars(saved)} per 1,000 requests" if saved else note,) if count.tokens else (),
        help=advice,
    )


def examples() -> Iterator[Example]:
    def chat(before: str, inside: str) -> dict[str, str]:
        source = f"""\
import openai

SYSTEM = {{"role": "system", "content": "You answer questions about orders, briefly and kindly."}}
history = [{before}]
while True:
    {inside}
    reply = openai.OpenAI().chat.completions.create(model="gpt-5.4", messages=history)
    history.append({{"role": "assistant", "content": reply.choices[0].message.content}})
"""
        return {"chat.py": source}

    ask = 'history.append({"role": "user", "content": input()})'
    quote = 'history.append({"role": "user", "content": f"{input()} So far: {history}"})'
    yield Example(
        title="The system prompt is appended in the loop",
        files=chat("", f"history.append(SYSTEM)\n    {ask}"),
        flagged=True,
    )
    yield Example(title="Each question quotes the history", files=chat("SYSTEM", quote), flagged=True)
    yield Example(title="The system prompt opens the history", files=chat("SYSTEM", ask), flagged=False)


RULE = Rule(
    name="repeated-message",
    summary="Each turn adds the system prompt again, or embeds the history in the history",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_SAVING,
    examples=examples,
    is_about_size=False,
)
