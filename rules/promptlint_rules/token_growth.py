from collections.abc import Iterator, Sequence

from promptlint.model import Difference, Finding, Prompt, Request, Scope, Tool, Weighed
from promptlint.rule import Context, Example, Rule, heaviest
from promptlint_rules._shared import grade, parts_of

EXPLANATION = """
Prompts and tool lists grow a little with each change, and no one change looks costly. This rule runs only with
`--since REV`, and compares each prompt, tool, request and context file with what it weighed at that revision.

It fires when one has grown by more than `growth` tokens, and also by more than `growth-percent` of what it weighed.
Trim it, or accept the growth with a suppression comment or a higher limit.

Growth is reported once, where the text is written. A request is flagged only for what its prompts and tools are not:
added tools, say, or a model with a heavier tokenizer. Something new has not grown, so the size rules judge it. It is a
hint for a prompt known only by its wording, and for what is loaded on demand.
"""


def check(context: Context) -> Iterator[Finding]:
    if not context.differences:
        return
    inventory = context.inventory
    sent: list[Request | Prompt | Tool] = [*inventory.requests, *inventory.prompts, *inventory.tools]
    items = {(item.span, item.name): item for item in sent}
    by_key = {
        change.after.key: change for change in context.differences if change.after and change.after.kind != "request"
    }
    reported: set[int] = set()
    # Requests come last, and answer only for the growth that has not been reported yet.
    for difference in sorted(context.differences, key=lambda change: change.latest.kind == "request"):
        before, after = difference.before, difference.after
        if before is None or after is None:
            continue
        parts = [by_key[key] for key in after.parts if key in by_key]
        # A tool that is newly sent adds all its weight, even if it was written long ago.
        shares = {id(part): _share(part, before) for part in parts}
        explained = sum(tokens for part, tokens in shares.items() if part in reported)
        allowance = max(context.limits["growth"], before.count.tokens * context.limits["growth-percent"] // 100)
        growth = difference.growth
        if growth.tokens - explained <= allowance:
            continue
        severity = grade(growth, allowance + explained, sure=after.sure)
        if severity == "warning":
            reported.update([id(difference), *shares])
        item = items.get(after.key)
        yield Finding(
            severity=severity,
            message=f"`{after.name}` grew by {growth} tokens, from {before.count} to {after.count} "
            f"(allowance {allowance:,})",
            span=item.name_span or item.span if isinstance(item, Tool) else after.span,
            owner=after.span,
            subject=after.name,
            count=growth,
            cost=context.scale.cost(growth.tokens, item) if item else None,
            notes=tuple(_causes(before, after, parts)),
            help="trim it, or accept the growth with a suppression comment",
            scope=Scope(parts=parts_of(item) if item else ()),
        )


def _share(part: Difference, request_before: Weighed) -> int:
    was_sent = part.before is not None and part.before.key in request_before.parts
    return part.growth.tokens if was_sent else part.latest.count.tokens


def _causes(before: Weighed, after: Weighed, parts: Sequence[Difference]) -> Iterator[str]:
    if before.model != after.model:
        yield f"it was on {before.model}"
    if grown := [(part.latest.name, tokens) for part in parts if (tokens := _share(part, before)) > 0]:
        yield f"added the most: {heaviest(grown)}"


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, listed, prose, tool

    def agent(sentences: int) -> dict[str, str]:
        return {"agent.py": call("system=PROMPT", f'PROMPT = """You are a support agent.\n{prose(sentences)}\n"""')}

    def tools(number: int) -> dict[str, str]:
        sent = listed([tool(f"find_{index}", parameters=2) for index in range(number)])
        return {"agent.py": call("tools=TOOLS", f"TOOLS = {sent}", "handle(reply)")}

    yield Example(title="A prompt that has gained eight sentences", committed=agent(2), files=agent(10), flagged=True)
    yield Example(title="A request that has gained three tools", committed=tools(1), files=tools(4), flagged=True)
    yield Example(title="A prompt that has gained one sentence", committed=agent(2), files=agent(3), flagged=False)
    yield Example(title="A new prompt", committed={"agent.py": ""}, files=agent(10), flagged=False)


RULE = Rule(
    name="token-growth",
    summary="Something has grown by over 100 tokens since the `--since` revision",
    explanation=EXPLANATION,
    check=check,
    limits={"growth": 100, "growth-percent": 0},
    examples=examples,
    # So that a comment which accepts growth is not reported as idle once that growth is committed.
    runs_last=True,
)
