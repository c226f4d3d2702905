from collections.abc import Iterator
from itertools import pairwise

from promptlint.model import CacheMarker, Count, Finding, Request, Span
from promptlint.rule import Context, Example, Rule, Target
from promptlint_rules._cache_faults import CACHE_LIMITS, Fault, faults_of
from promptlint_rules._cache_findings import finding_for, how_to_mark, one_for_each_place, tokens_of

EXPLANATION = """
A cache marker that cannot work mostly fails in silence: the request succeeds, at the full price or more.

An entry is written only at a marker. If the only marker follows a question that is new each time, every call pays to
write the cache and none reads it. From GPT-5.6, OpenAI puts such a marker at the end of every request unasked, so
independent calls need a breakpoint of their own after the fixed text. Explicit mode without one turns caching off.

The rule also fires when all that a request marks is shorter than the model's minimum. Within a tenth of the minimum
that is a hint; set `cache-minimum` under `[tool.promptlint.models]` if yours differs. A marker that follows a changing
value and little fixed text is a hint too.

It is an error where the request is refused: more than four markers, also when each turn adds one and none is removed;
a one-hour marker after a five-minute one; a marker on a deferred tool; or a top-level marker on Bedrock for Claude 4.6
and earlier.
"""

NEAR = 0.9


def check(context: Context) -> Iterator[Finding]:
    scale = context.scale
    findings = [_wasted(fault, context) for fault in faults_of(context, "unread", "no breakpoint")]
    # Where a later marker is advised, that cures a short one too.
    advised = {id(fault.request) for fault in faults_of(context, "unmarked", "history", "unread")}
    blamed = {id(fault.request) for fault in faults_of(context, "buster", "late text")}
    for request in context.inventory.requests:
        refusals = list(_refused(request, scale.target(request)))
        findings += refusals
        if not refusals and id(request) not in advised:
            findings += _too_short(request, context)
            findings += [] if id(request) in blamed else _marks_what_changes(request, context)
    return one_for_each_place(findings)


def _wasted(fault: Fault, context: Context) -> Finding:
    request, count = fault.request, tokens_of(fault, context)
    target = context.scale.target(request)
    mode, span = target.cache.explicit_mode, request.span
    if mode and fault.kind == "no breakpoint":
        message = "explicit cache mode without a breakpoint turns caching off"
        return finding_for(
            fault, context, message, request.arguments.get(mode.argument, span), how_to_mark(fault, context)
        )
    message = f"{count} tokens are written to the cache on every call and never read"
    if request.cache_markers:
        message += ", since this marker follows what changes"
        span = request.cache_markers[-1].span
    else:
        message += f", since {target.model} caches only up to the end of the user's message"
    if fault.cured.fixed.read:
        advice = how_to_mark(fault, context)
    else:
        advice = f"set `{mode.argument}` to `{mode.value}` mode, with no breakpoint" if mode else "drop the marker"
    return finding_for(fault, context, message, span, advice)


def _error(request: Request, span: Span, message: str, advice: str) -> Finding:
    """A refused request has no weight or cost."""
    return Finding(severity="error", message=message, span=span, owner=request.span, subject=request.name, help=advice)


def _refused(request: Request, target: Target) -> Iterator[Finding]:
    if not target.provider_known:
        return
    brand, policy = target.provider.brand, target.cache
    # Markers on optional tools may lie on different branches, and a framework keeps within the limit by itself.
    sure = [marker for marker in request.cache_markers if not (marker.is_optional or marker.switch)]
    fixed = [marker for marker in sure if _is_always_sent(marker, request)]
    if policy.max_markers is not None and len(fixed) > policy.max_markers:
        message = f"`{request.name}` has {len(fixed)} cache markers, and {brand} allows {policy.max_markers}"
        yield _error(request, fixed[policy.max_markers].span, message, "keep those that end the longest stable parts")
    elif policy.max_markers is not None:
        yield from _piling_up(request, policy.max_markers, fixed, brand)
    for earlier, later in pairwise(fixed):
        is_short = earlier.is_ttl_known and earlier.ttl in (None, "5m")
        if policy.longest_lifetime_first and later.ttl == "1h" and is_short:
            message = f"a one-hour cache marker follows a five-minute one, which {brand} refuses"
            yield _error(request, later.span, message, "give the earlier markers one hour too")
    for marker in fixed:
        is_on_tool = marker.on == "tools" and not request.more_tools and 0 <= marker.index < len(request.tools)
        if policy.refuses_deferred_marker and is_on_tool and (tool := request.tools[marker.index]).deferred:
            message = f"`{tool.name}` is deferred and has a cache marker, which {brand} refuses"
            yield _error(request, marker.span, message, "mark the last tool that is not deferred")
        is_top_level = marker.on == "request" and "cache_control" in request.arguments and request.api == target.api
        if is_top_level and target.refuses_top_level_marker:
            message = f"Bedrock refuses a top-level `cache_control` for {target.model}"
            yield _error(request, marker.span, message, "put it on the last block of the latest message")


def _is_always_sent(marker: CacheMarker, request: Request) -> bool:
    if marker.on == "messages":
        return 0 <= marker.index < len(request.messages) and not request.messages[marker.index].is_history
    return not request.optional_tools


def _piling_up(request: Request, allowed: int, fixed: list[CacheMarker], brand: str) -> Iterator[Finding]:
    history = request.history
    if history is None or history.piles_markers is None or history.drops == "unknown":
        return
    room = allowed - sum(marker.span != history.piles_markers for marker in fixed)
    # A turn is two messages, of which one is marked.
    held = history.size // 2 if history.size else None
    most_turns = min(filter(None, (held, history.max_turns)), default=None)
    if most_turns > room if most_turns else history.drops == "nothing":
        message = f"each turn adds this marker and none is removed, so {brand} refuses turn {room + 1}"
        advice = "mark only the latest message when sending, and store it unmarked"
        yield _error(request, history.piles_markers, f"{message} for having over {allowed}", advice)


def _marks_what_changes(request: Request, context: Context) -> Iterator[Finding]:
    """Little of it is fixed text, so what the wasted writes cost depends on values whose size we do not know."""
    own = [marker for marker in request.cache_markers if not marker.switch]
    if not own or request.more_markers or context.scale.is_cached(request):
        return
    layout = context.scale.layout(request)
    if layout.cache.minimum is None or not layout.is_marked:
        return
    for part in layout.parts:
        if part.hole and part.lifetime == part.hole.lifetime == "call":
            message = f"this marker follows {part.hole.label}, which changes on every call, so it is never read"
            advice = "mark only what stays the same, or drop the marker"
            yield context.finding(request, "hint", message, span=own[0].span, count=Count(), cost=None, help=advice)
            return
        if part.marker:
            return


def _too_short(request: Request, context: Context) -> Iterator[Finding]:
    """An early marker that falls short does no harm if a later one works. A framework's own markers cost nothing."""
    own = [marker for marker in request.cache_markers if not marker.switch]
    if not own or request.more_markers or request.more_arguments or request.more_tools or request.optional_tools:
        return
    scale, target = context.scale, context.scale.target(request)
    layout, minimum = scale.layout(request), target.facts.cache_minimum
    marked = [part for index, part in enumerate(layout.parts) if layout.is_before_marker(index)]
    if not (marked and minimum) or target.assumed or layout.end_marker or any(part.hole for part in marked):
        return
    weight = scale.request(request)
    tokens = sum(part.tokens for part in marked)
    count = Count(tokens, weight.total.part(tokens).error)
    if tokens >= minimum or weight.tools.at_least:
        return
    is_sure = count.tokens + count.error < NEAR * minimum and target.facts.confirmed
    message = f"this marks {count} tokens, but {target.model} caches nothing under {minimum:,}"
    advice = "mark a later point, or drop the marker"
    yield context.finding(
        request, "warning" if is_sure else "hint", message, span=own[-1].span, count=count, help=advice
    )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, prose

    def claude(model: str, *lifetimes: str) -> dict[str, str]:
        blocks = [
            f'{{"type": "text", "text": PROMPT, "cache_control": {{"type": "ephemeral"{lifetime}}}}}'
            for lifetime in lifetimes
        ]
        source = call(f"system=[{', '.join(blocks)}]", f'PROMPT = """{prose(70)}"""')
        return {"agent.py": source.replace("claude-sonnet-4-6", model)}

    def gpt(arguments: str) -> dict[str, str]:
        request = f'openai.OpenAI().responses.create(model="gpt-5.6", {arguments})'
        return {"agent.py": f'import openai\n\nPROMPT = """{prose(70)}"""\n{request}\n'}

    hour = ', "ttl": "1h"'
    explicit = 'instructions=PROMPT, input=input(), prompt_cache_options={"mode": "explicit"}'
    yield Example(
        title="1,400 tokens on a model whose minimum is 4,096", files=claude("claude-haiku-4-5", ""), flagged=True
    )
    yield Example(title="One hour after five minutes", files=claude("claude-opus-5", "", hour), flagged=True)
    yield Example(title="Explicit mode without a breakpoint", files=gpt(explicit), flagged=True)
    one_off = 'input=[{"role": "developer", "content": PROMPT}, {"role": "user", "content": input()}]'
    yield Example(title="A new question after a fixed prompt on GPT-5.6", files=gpt(one_off), flagged=True)
    yield Example(
        title="1,400 tokens on a model whose minimum is 512", files=claude("claude-opus-5", ""), flagged=False
    )
    yield Example(title="Five minutes after one hour", files=claude("claude-opus-5", hour, ""), flagged=False)


RULE = Rule(
    name="ineffective-cache",
    summary="A cache marker cannot work, or is written and never read",
    explanation=EXPLANATION,
    check=check,
    limits=CACHE_LIMITS,
    examples=examples,
    is_about_size=False,
)
