from collections.abc import Iterator

from promptlint.model import Count, Finding, Hole, Prompt, Request
from promptlint.rule import Context, Example, Rule
from promptlint_rules._cache_faults import CACHE_LIMITS, Fault, faults_of
from promptlint_rules._cache_findings import finding_for, how_to_mark, one_for_each_place, what_is_lost

EXPLANATION = """
A cache is read only as far as the request is the same as the last one. One clock time, counter, random number or
fresh UUID, or a tool list whose order varies, and all that follows is paid for in full. Where writes are charged, it
then costs more than with no cache.

Move the value into the user's latest message, or after the last marker, and sort the tools. A window of recent
messages that slides on every turn has the same effect on the history: let it grow to twice its size, then cut it back.

It is a warning when the model is known, what is lost reaches the model's minimum, and the code either asks for
caching or sends the request again. A clock in a system prompt whose request cannot be read in full is a hint. A date
without a time is not reported.
"""


def check(context: Context) -> Iterator[Finding]:
    findings = [_value(fault, context) for fault in faults_of(context, "buster")]
    findings += [_window(fault, context) for fault in faults_of(context, "window")]
    judged = {hole.span for fault in faults_of(context, "buster", "late text") for hole in fault.holes}
    findings += [
        _clock(holder, clock, context) for holder, clock in _unjudged_clocks(context) if clock.span not in judged
    ]
    return one_for_each_place(findings)


def _value(fault: Fault, context: Context) -> Finding:
    hole, layout = fault.holes[0], fault.cured.layout
    lost = f"keeps {what_is_lost(fault, context)} from being read from the cache"
    if hole.span == fault.request.unordered_tools:
        return finding_for(
            fault, context, f"the order of the tools can change, which {lost}", hole.span, "sort the tools"
        )
    advice = "move it into the user's latest message"
    if fault.is_asked and not layout.end_marker:
        advice = "move it after the last marker, or into the user's message"
    elif not (fault.is_asked or layout.cache.step or (layout.end_marker and fault.now.layout.cache.marks_end)):
        advice += f", and {how_to_mark(fault, context)}"
    message = f"{hole.label} {lost}" if fault.doubt else f"{hole.label} changes on every request, which {lost}"
    return finding_for(fault, context, message, hole.span, advice)


def _window(fault: Fault, context: Context) -> Finding:
    request, history = fault.request, fault.request.history
    size = history.size if history else None
    cut = f"let it grow to {2 * size:,} messages, then cut it back to {size:,}" if size else "cut it in large steps"
    fate = "written to the cache" if fault.now.total.written else "paid for in full"
    message = f"once it is full, the window moves on every turn, so {what_is_lost(fault, context)} must be {fate} again"
    return finding_for(fault, context, message, (history.cut or history.span) if history else request.span, cut)


def _unjudged_clocks(context: Context) -> Iterator[tuple[Prompt | Request, Hole]]:
    """A clock in a system prompt is in the way of whatever follows it, although we cannot see what does."""
    for prompt in context.inventory.prompts:
        clock = next((hole for hole in prompt.text.holes if (hole.lifetime, hole.cause) == ("call", "clock")), None)
        if clock and prompt.role == "system" and prompt.evidence != "wording":
            requests = context.scale.requests_of(prompt)
            if not requests or any(_may_block(clock, request, context) for request in requests):
                yield prompt, clock
    # A builder puts it between the prompts, and perhaps only on some paths.
    for request in context.inventory.requests:
        holes = (hole for text in request.system for hole in text.holes if hole.lifetime in ("call", "unknown"))
        clock = next((hole for hole in holes if hole.cause == "clock"), None)
        if clock and _may_block(clock, request, context):
            yield request, clock


def _clock(holder: Prompt | Request, clock: Hole, context: Context) -> Finding:
    return context.finding(
        holder,
        "hint",
        f"{clock.label} puts the time in a system prompt: whenever it changes, all after it misses the cache",
        span=clock.span,
        count=Count(),
        cost=None,
        help="move it into the user's latest message, or give only the date",
    )


def _may_block(clock: Hole, request: Request, context: Context) -> bool:
    if context.scale.target(request).lacks_cache:
        return False
    layout = context.scale.layout(request)
    index = next((index for index, part in enumerate(layout.parts) if part.hole == clock), None)
    if index is None:
        return True
    if layout.is_marked and not layout.is_before_marker(index):
        return False
    later = [part for part in layout.parts[index + 1 :] if part.section == "system"]
    hides_text = any(part.hole and part.lifetime != "call" for part in later)
    is_judged = layout.cache.minimum is not None and not request.more_tools
    is_followed = sum(part.tokens for part in later) >= context.limits["cache-buster"]
    return hides_text or layout.conversation is not None or (is_followed and not is_judged)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, listed, prose, tool

    def agent(*blocks: str, tools: str = "[]") -> dict[str, str]:
        constants = f'from datetime import date, datetime\n\nPROMPT = """{prose(70)}"""\n'
        if tools != "[]":
            constants += f"TOOLS = dict(find={listed([tool('find')])}[0], track={listed([tool('track')])}[0])"
        return {"agent.py": call(f"system=[{', '.join(blocks)}], tools={tools}", constants, "handle(reply)")}

    def cached(text: str) -> str:
        return f'{{"type": "text", "text": {text}, "cache_control": {{"type": "ephemeral"}}}}'

    late = '{"type": "text", "text": f"It is {datetime.now()}."}'
    from_set = '[TOOLS[name] for name in {"find", "track"}]'
    from_sorted = '[TOOLS[name] for name in sorted({"find", "track"})]'
    yield Example(
        title="The time opens a cached prompt", files=agent(cached('f"{datetime.now()} {PROMPT}"')), flagged=True
    )
    yield Example(title="The tools come from a set", files=agent(cached("PROMPT"), tools=from_set), flagged=True)
    yield Example(title="The time follows the marker", files=agent(cached("PROMPT"), late), flagged=False)
    yield Example(title="Only the date is given", files=agent(cached('f"{date.today()} {PROMPT}"')), flagged=False)
    yield Example(title="The set is sorted", files=agent(cached("PROMPT"), tools=from_sorted), flagged=False)


RULE = Rule(
    name="cache-buster",
    summary="Something that changes comes before or inside what is cached",
    explanation=EXPLANATION,
    check=check,
    limits=CACHE_LIMITS,
    examples=examples,
    is_about_size=False,
)
