from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from promptlint.model import CacheMarker, Count, Finding, Request, Span, Text
from promptlint.rule import Context, Example, Rule, Target

EXPLANATION = """
A cache marker that cannot work mostly fails in silence: the request succeeds, at the full price.

The rule fires when all that a request marks is shorter than the model's minimum, and when OpenAI's explicit mode has
no breakpoint, which turns caching off. Within a tenth of the minimum it is a hint; set `cache-minimum` under
`[tool.promptlint.models]` if yours differs. It is an error where Claude refuses the request: more than four markers, a
one-hour marker after a five-minute one, or a marker on a deferred tool.

From GPT-5.6, OpenAI charges for cache writes and makes them unasked. A long user message that is new each time is
then written and never read, which gets a hint.
"""

NEAR = 0.9
BARE_MARKER = '{"type": "ephemeral"}'


def check(context: Context) -> Iterator[Finding]:
    scale, reported = context.scale, set[Span]()
    for request in context.inventory.requests:
        findings = [*_refused(request, scale.target(request)), *_automatic_cache(request, context)]
        for finding in findings or _too_short(request, context):
            if finding.span not in reported:
                reported.add(finding.span)
                yield finding


def _error(request: Request, span: Span, message: str, advice: str) -> Finding:
    """A refused request has no weight or cost."""
    return Finding(severity="error", message=message, span=span, owner=request.span, subject=request.name, help=advice)


def _refused(request: Request, target: Target) -> Iterator[Finding]:
    provider, policy = target.provider, target.provider.cache
    # Markers on messages and on optional tools may lie on different branches.
    fixed = [marker for marker in request.cache_markers if marker.on != "messages" and not request.optional_tools]
    if policy.max_markers is not None and len(fixed) > policy.max_markers:
        message = f"`{request.name}` has {len(fixed)} cache markers, and {provider.brand} allows {policy.max_markers}"
        yield _error(request, fixed[policy.max_markers].span, message, "keep those that end the longest stable parts")
    for earlier, later in pairwise(fixed):
        if policy.longest_lifetime_first and later.ttl == "1h" and _lasts_five_minutes(earlier):
            message = f"a one-hour cache marker follows a five-minute one, which {provider.brand} refuses"
            yield _error(request, later.span, message, "give the earlier markers one hour too")
    if not policy.refuses_deferred_marker:
        return
    for marker in fixed:
        if marker.on == "tools" and not request.more_tools and (tool := request.tools[marker.index]).deferred:
            message = f"`{tool.name}` is deferred and has a cache marker, which {provider.brand} refuses"
            yield _error(request, marker.span, message, "mark the last tool that is not deferred")


def _lasts_five_minutes(marker: CacheMarker) -> bool:
    """A marker that is any longer than the bare one may hold a `ttl` that we could not read."""
    span = marker.span
    return marker.ttl == "5m" or (span.line == span.end_line and span.end_column - span.column <= len(BARE_MARKER))


def _too_short(request: Request, context: Context) -> Iterator[Finding]:
    """An early marker that falls short does no harm if a later one works."""
    scale, target, markers = context.scale, context.scale.target(request), request.cache_markers
    minimum = target.facts.cache_minimum
    if not markers or not minimum or target.assumed or any(marker.on in ("messages", "request") for marker in markers):
        return
    last = markers[-1]
    if last.on == "tools":
        prefix = replace(request, tools=request.tools[: last.index + 1], system=())
    else:
        prefix = replace(request, system=request.system[: last.index + 1])
    count = scale.request(prefix).before_messages
    if count.at_least or count.tokens >= minimum:
        return
    is_sure = count.tokens + count.error < NEAR * minimum and target.facts.confirmed
    message = f"this marks {count} tokens, but {target.model} caches nothing under {minimum:,}"
    advice = "mark a later point, or drop the marker"
    yield context.finding(request, "warning" if is_sure else "hint", message, span=last.span, count=count, help=advice)


def _automatic_cache(request: Request, context: Context) -> Iterator[Finding]:
    scale, target = context.scale, context.scale.target(request)
    policy = target.provider.cache
    mode = policy.explicit_mode
    if mode is None or request.cache_markers or request.more_arguments or request.kind != "call":
        return
    if policy.is_explicit(request):
        # A breakpoint may stand in messages that we cannot see.
        if request.system and scale.request(request).total.exceeds(target.facts.cache_minimum or 0):
            message = "explicit cache mode without a breakpoint turns caching off"
            advice = f"put `{policy.marker_names[target.api]}` on the last block that stays the same"
            span = request.arguments.get(mode.argument, request.span)
            yield context.finding(request, "warning", message, span=span, help=advice)
        return
    if target.assumed or request.history or mode.argument in request.arguments:
        return
    own = [
        prompt
        for prompt in context.inventory.prompts
        if prompt.span in request.prompts or request.span.contains(prompt.span)
    ]
    templates = [prompt for prompt in own if prompt.role == "user"]
    tails = [
        Text(prompt.text.parts[prompt.text.parts.index(prompt.text.holes[0]) :])
        for prompt in templates
        if prompt.text.holes
    ]
    count = max((scale.text(tail, target) for tail in tails), key=lambda tail_count: tail_count.tokens, default=Count())
    price = scale.price(target) if count.exceeds(target.facts.cache_minimum or count.tokens) else None
    if price and price.charges_for_writes:
        message = f"{count} tokens of the user's message are written to the cache each time, and never read"
        advice = "use explicit cache mode, with a breakpoint after the system prompt"
        cost = scale.cost(count.tokens, request, "cache write")
        yield context.finding(request, "hint", message, count=count, cost=cost, help=advice)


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
    yield Example(
        title="A long one-off message on GPT-5.6",
        files=gpt(f'input=f"""Sum up {{input()}} by these rules:\n{prose(70)}"""'),
        flagged=True,
    )
    yield Example(
        title="1,400 tokens on a model whose minimum is 512", files=claude("claude-opus-5", ""), flagged=False
    )
    yield Example(title="Five minutes after one hour", files=claude("claude-opus-5", hour, ""), flagged=False)


RULE = Rule(
    name="ineffective-cache",
    summary="A cache marker or mode cannot work",
    explanation=EXPLANATION,
    check=check,
    examples=examples,
)
