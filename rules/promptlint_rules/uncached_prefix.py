from collections.abc import Iterator

from promptlint.model import Change, Finding, MarkCache, Request
from promptlint.rule import Context, Example, Rule, dollars
from promptlint_rules._shared import WORTHWHILE_DOLLARS, grade_money

EXPLANATION = """
Claude caches nothing unless it is asked to. Tools and a system prompt that are read from the cache cost a tenth of
the price, or less. Writing them costs a quarter more and lasts five minutes, so caching pays from the second request
in that time.

The rule fires on a call to Claude whose unchanging start reaches the model's minimum and has no marker. It is silent
for providers that cache unasked, and where a framework or `**kwargs` may add a marker.

The unsafe fix marks the system prompt, or else the last tool. In a growing conversation it marks the request, which
caches the history too. It is a hint, unless traffic or logs put the saving at $10 a month.
"""


def check(context: Context) -> Iterator[Finding]:
    scale = context.scale
    for request in context.inventory.requests:
        target = scale.target(request)
        policy, minimum = target.provider.cache, target.facts.cache_minimum
        marker = policy.marker_names.get(request.api) if request.api else None
        if not (target.provider_known and policy.needs_marker and marker and _is_surely_unmarked(request)):
            continue
        if minimum is None:
            continue
        start = context.caching.stable_start(request)
        count = scale.request(start).before_messages
        logged = scale.logged(request)
        if not count.exceeds(minimum) or (logged and logged.cache_reads):
            continue
        saved = context.caching.saving(request, count.tokens)
        note = saved and f"while the cache stays warm, that saves {dollars(saved.per_1000_requests)} per 1,000 requests"
        can_fix = (
            policy.marker_value and request.api == target.api and not target.assumed and not request.unordered_tools
        )
        yield context.finding(
            request,
            grade_money(context, saved),
            f"`{request.name}` starts with the same {count} tokens each time, but does not cache them",
            span=request.arguments.get("system" if start.system else "tools", request.span),
            count=count,
            notes=(note,) if note else (),
            help=f"put `{marker}` after the {'system prompt' if start.system else 'last tool'}",
            changes=(Change(title=f"Add `{marker}`", safe=False, action=MarkCache(request)),) if can_fix else (),
        )


def _is_surely_unmarked(request: Request) -> bool:
    return request.kind == "call" and not (request.cache_markers or request.more_arguments)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, prose

    def agent(system: str, sentences: int = 70) -> dict[str, str]:
        return {"agent.py": call(f"system={system}", f'PROMPT = """You are a support agent.\n{prose(sentences)}"""')}

    cached = '[{"type": "text", "text": PROMPT, "cache_control": {"type": "ephemeral"}}]'
    on_haiku = {"agent.py": agent("PROMPT")["agent.py"].replace("sonnet-4-6", "haiku-4-5")}
    yield Example(title="A prompt of 1,400 tokens without a marker", files=agent("PROMPT"), flagged=True)
    yield Example(title="The same with a marker", files=agent(cached), flagged=False)
    yield Example(title="The same on a model whose minimum is 4,096", files=on_haiku, flagged=False)
    yield Example(title="The prompt starts with a run-time value", files=agent("input() + PROMPT"), flagged=False)


RULE = Rule(
    name="uncached-prefix",
    summary="A stable start that is long enough to cache is not cached",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_DOLLARS,
    examples=examples,
)
