from collections.abc import Iterator

from promptlint.model import Finding, Request, Span
from promptlint.rule import Context, Example, Rule
from promptlint_rules._cache_faults import CACHE_LIMITS, Fault, faults_of
from promptlint_rules._cache_findings import finding_for, how_to_mark, marker_name, one_for_each_place, tokens_of
from promptlint_rules._shared import WORTHWHILE_DOLLARS

EXPLANATION = """
Claude and Nova cache nothing unless they are asked to, and most frameworks do not ask. On Claude, what is read from
the cache costs a tenth of the price or less. Writing it costs a quarter more and lasts five minutes, so caching pays
from the second request in that time.

The rule fires when a request's unchanging start reaches the model's minimum and no marker covers it, or when a growing
history is not marked. It also fires on the GPT-6 models that never cache top-level `instructions`. The help names the
marker of the request's API, or its framework's own switch.

It is a warning when the model is known and the code sends the request again: in a loop, a web route or an agent with
tools. Otherwise it is a hint that states its condition, unless traffic or logs put the saving at $10 a month. It is
silent where code that cannot be read may add a marker, and where logs show cache reads.
"""


def check(context: Context) -> Iterator[Finding]:
    faults = faults_of(context, "unmarked", "history", "instructions")
    return one_for_each_place(_finding(fault, context) for fault in faults if _can_be_asked(fault.request, context))


def _can_be_asked(request: Request, context: Context) -> bool:
    target = context.scale.target(request)
    # A gateway takes the same marker for whichever model is chosen at run time.
    may_take_it = target.provider_known or request.api == "litellm"
    return bool(request.cache_switch) or (may_take_it and marker_name(request, target) is not None)


def _finding(fault: Fault, context: Context) -> Finding:
    request, count = fault.request, tokens_of(fault, context)
    target = context.scale.target(request)
    if fault.kind == "instructions":
        message = f"{target.model} never caches `instructions`, so these {count} tokens are paid for in full"
        advice = "send them as a `developer` message at the start of `input`"
        if not fault.cured.layout.end_marker:
            advice += f", with a `{marker_name(request, target)}` on it"
        return finding_for(fault, context, message, _place(request, "instructions"), advice)
    if fault.kind == "history":
        message = f"`{request.name}` sends its growing history again on every turn, but does not cache it"
        span = _place(request, "messages")
    elif fault.now.fixed.read:
        message = f"`{request.name}` sends {count} more unchanging tokens after its last cache marker"
        span = request.cache_markers[-1].span
    else:
        message = f"`{request.name}` starts with the same {count} tokens each time, but does not cache them"
        span = _place(request, "system" if request.system else "tools")
    return finding_for(fault, context, message, span, how_to_mark(fault, context))


def _place(request: Request, argument: str) -> Span:
    return request.arguments.get(argument, request.span)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, prose

    def agent(system: str, sentences: int = 70) -> dict[str, str]:
        return {"agent.py": call(f"system={system}", f'PROMPT = """You are a support agent.\n{prose(sentences)}"""')}

    cached = '[{"type": "text", "text": PROMPT, "cache_control": {"type": "ephemeral"}}]'
    on_haiku = {"agent.py": agent("PROMPT")["agent.py"].replace("sonnet-4-6", "haiku-4-5")}
    yield Example(title="A prompt of 1,400 tokens without a marker", files=agent("PROMPT"), flagged=True)
    yield Example(title="The same with a marker", files=agent(cached), flagged=False)
    yield Example(title="The same on a model whose minimum is 4,096", files=on_haiku, flagged=False)
    yield Example(title="The prompt is too short to cache", files=agent("PROMPT", 30), flagged=False)


RULE = Rule(
    name="uncached-prefix",
    summary="A stable start or a growing history is sent again and not cached",
    explanation=EXPLANATION,
    check=check,
    limits=CACHE_LIMITS | WORTHWHILE_DOLLARS,
    examples=examples,
    is_about_size=False,
)
