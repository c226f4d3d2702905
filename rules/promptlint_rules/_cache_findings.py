"""Turns a cache fault into a finding: its severity, its money, and how this request turns caching on."""

from collections.abc import Iterable, Iterator

from promptlint.model import Count, Finding, Request, Severity, Span
from promptlint.rule import Context, Target, dollars
from promptlint_rules._cache_faults import Fault
from promptlint_rules._cache_fixes import with_cure
from promptlint_rules._shared import file_and_line, grade_money


def one_for_each_place(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Requests that share a prompt or a wrapper share its fault. The surest speaks for them, and then the first."""
    reported = set[Span]()
    for finding in sorted(findings, key=lambda finding: ("error", "warning", "hint").index(finding.severity)):
        if finding.span not in reported:
            reported.add(finding.span)
            yield finding


def tokens_of(fault: Fault, context: Context) -> Count:
    """The fixed tokens that are billed at the wrong rate."""
    total = context.scale.request(fault.request).total
    tokens = max(fault.tokens, fault.now.fixed.written - fault.cured.fixed.written, 0)
    return Count(tokens, total.part(tokens).error)


def what_is_lost(fault: Fault, context: Context) -> str:
    """Such as `1,238 tokens and the history`."""
    count = tokens_of(fault, context)
    if count.tokens < context.limits["cache-buster"]:
        return "the history"
    reads_history = fault.cured.layout.end_marker or fault.cured.layout.cache.step
    return f"{count} tokens and the history" if fault.request.history and reads_history else f"{count} tokens"


def finding_for(fault: Fault, context: Context, message: str, span: Span, advice: str) -> Finding:
    scale, request, count = context.scale, fault.request, tokens_of(fault, context)
    is_written = fault.now.fixed.written > fault.cured.fixed.written
    cost = scale.cost(count.tokens, request, "cache write" if is_written else "uncached")
    finding = context.finding(
        request,
        _severity(fault, context),
        f"{message}, {fault.doubt}" if fault.doubt else message,
        span=span,
        count=count,
        cost=cost if count.tokens >= context.limits["cache-buster"] else None,
        saving_usd=fault.saving_usd,
        notes=tuple(_notes(fault, scale.target(request))),
        help=advice,
    )
    return with_cure(finding, fault, context)


def _severity(fault: Fault, context: Context) -> Severity:
    request, scale, cache = fault.request, context.scale, fault.cured.layout.cache
    if fault.doubt:
        return "hint"
    prefix = max(fault.cured.fixed.read + cache.step, fault.now.fixed.written)
    total = scale.request(request).total
    is_long = total.part(min(prefix, total.tokens)).exceeds((cache.minimum or 0) - 1)
    is_sent_again = request.repetition.kind in ("batch", "conversation") or request.history is not None
    if fault.is_asked:
        is_sure = is_long or request.history is not None
    else:
        # What a history holds is assumed, so only a long fixed text or a history that surely grows makes it sure.
        frees_history = fault.kind in ("buster", "history") and request.history and not request.history.bounded
        is_sure = is_long and is_sent_again and (fault.tokens >= (cache.minimum or 0) // 2 or bool(frees_history))
    if is_sure and not scale.target(request).assumed:
        return "warning"
    return grade_money(context, context.caching.with_traffic(request, fault.saving_usd))


def _notes(fault: Fault, target: Target) -> Iterator[str]:
    request, now, cured = fault.request, fault.now, fault.cured
    if fault.saving_usd is not None and now.dollars:
        conversation = cured.layout.conversation
        scope = ""
        if conversation and conversation.turns > 1:
            scope = f" over a conversation of {conversation.turns} turns"
        elif conversation:
            scope = f" over a run with {conversation.tool_calls} tool calls"
        share = fault.saving_usd / 1000 / now.dollars
        saved = f"{dollars(fault.saving_usd)} per 1,000 requests, {share:.0%} of their input{scope}"
        yield f"while the cache stays warm, mending it saves {saved}"
    if target.assumed:
        yield f"this holds if the model is {target.model} or caches like it; set `model` to be sure"
    elif target.cache.automatic == "best effort":
        yield f"{target.provider.brand} caches a repeated start without promising to"
    if request.repetition.span and not fault.is_asked:
        yield f"it is sent again because of {file_and_line(request.repetition.span)}"
    elif not (fault.is_asked or request.history):
        yield f"this pays if it is sent again within {target.cache.lifetimes[0]} minutes"


def marker_name(request: Request, target: Target) -> str | None:
    """None if the request's API has no marker that reaches this model."""
    names = target.cache.marker_names
    if name := names.get(request.api or target.api):
        return name
    # A body for Bedrock's `invoke_model` is Claude's, or else has the markers of Converse.
    if target.host == "aws" and request.api != "openai-chat":
        return names.get("bedrock")
    # A gateway, which a prefix on the model's name shows, passes a marker on as LiteLLM does.
    return names.get("litellm") if target.host else None


def how_to_mark(fault: Fault, context: Context) -> str:
    """The advice that brings about the cured markers, in the words of the request's SDK or framework."""
    request, cured = fault.request, fault.cured.layout
    target = context.scale.target(request)
    if request.cache_switch:
        return f"pass `{request.cache_switch.written}`"
    name = marker_name(request, target)
    if request.kind == "agent" or name is None:
        if target.cache.explicit_mode:
            return f"send the fixed text as a message of its own that ends in a `{name}`"
        return f"give {request.framework or 'the client'} a model or hook that adds a cache marker"
    last = next((part for part in reversed(cured.parts) if part.marker), None)
    places = []
    if last and fault.kind != "history":
        is_tools = last.section == "tools" and request.tools
        places.append("the last tool" if is_tools else "the last block that stays the same")
    if cured.end_marker and not target.cache.explicit_mode:
        places.append("the latest message")
    advice = f"put `{name}` on {', and on '.join(places or ['the latest message'])}"
    mode = target.cache.explicit_mode
    if mode and request.has_instructions and fault.kind != "instructions":
        advice = f"send `instructions` as a `developer` message, {advice}"
    if mode and not cured.end_marker and not target.cache.is_explicit(request):
        return f'{advice}, and pass `{mode.argument}={{"{mode.key}": "{mode.value}"}}`'
    return advice
