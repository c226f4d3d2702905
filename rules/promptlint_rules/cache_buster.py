from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.model import Finding, Hole, Request, Span, Text
from promptlint.rule import Context, Example, Rule, Target, dollars

EXPLANATION = """
A cache is read only if everything up to its marker is the same as last time. One clock time, random number or fresh
UUID before that point, or a tool list in the order of a set, and each request pays to write a cache that none reads.

Move the value after the last marker, or into the user's message, and sort the tools. OpenAI caches the longest
unchanged start unasked, so there the rule fires when such a value comes before text that would have been cached.

A date without a time is not reported, and neither is a value of which we cannot tell that it changes.
"""


def check(context: Context) -> Iterator[Finding]:
    scale, reported = context.scale, set[Span]()
    for request in context.inventory.requests:
        target = scale.target(request)
        blocks = _cacheable_blocks(request, target)
        if blocks is None or target.facts.cache_minimum is None:
            continue
        system = request.system[:blocks]
        hole = next((hole for text in system for hole in text.holes if hole.volatile), None)
        span = request.unordered_tools or (hole and hole.span)
        if not span or span in reported:
            continue
        count = scale.request(replace(request, system=system)).before_messages
        if not count.exceeds(target.facts.cache_minimum):
            continue
        if hole and not request.unordered_tools and not request.cache_markers:
            before = scale.request(replace(request, system=_before(system, hole))).before_messages
            # What stands before the value is cached all the same, if it is long enough.
            count = count - before if before.tokens >= target.facts.cache_minimum else count
        if count.tokens < context.limits["cache-buster"]:
            continue
        reported.add(span)
        saved = context.caching.saving(request, count.tokens, "cache write")
        cause = "the order of a set" if request.unordered_tools or not hole else f"`{hole.source}`"
        changes = "between runs" if request.unordered_tools else "on every request"
        yield context.finding(
            request,
            "warning",
            f"{cause} changes {changes}, which keeps {count} tokens from being read from the cache",
            span=span,
            count=count,
            cost=scale.cost(count.tokens, request, "cache write"),
            notes=(f"reading them would save {dollars(saved.per_1000_requests)} per 1,000 requests",) if saved else (),
            help="sort the tools"
            if request.unordered_tools
            else "move it after the cached text, or into the user's message",
        )


def _cacheable_blocks(request: Request, target: Target) -> int | None:
    """How many system blocks are meant to be cached with the tools. None if nothing is."""
    if request.kind == "server":
        return None
    if request.cache_markers:
        whole = len(request.system)
        return max({"tools": 0, "system": marker.index + 1}.get(marker.on, whole) for marker in request.cache_markers)
    return len(request.system) if target.caches_unasked(request) else None


def _before(system: tuple[Text, ...], hole: Hole) -> tuple[Text, ...]:
    index = next(index for index, text in enumerate(system) if hole in text.parts)
    return (*system[:index], Text(system[index].parts[: system[index].parts.index(hole)]))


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
    summary="Something that changes comes before what is cached",
    explanation=EXPLANATION,
    check=check,
    limits={"cache-buster": 200},
    examples=examples,
)
