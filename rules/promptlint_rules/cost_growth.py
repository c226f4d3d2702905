from collections.abc import Iterator

from promptlint.model import Finding, Request, Scope
from promptlint.rule import Context, Example, Rule, dollars
from promptlint_rules._shared import parts_of

EXPLANATION = """
One deleted line can make the same tokens cost ten times as much. This rule runs only with `--since REV`, and prices
each request in steady use, with its history, as it was then and as it is now.

It fires when the request costs over `cost-growth-percent` more for any reason but its text, which is left to
`token-growth`: a cache that was lost or broken, a dearer model, a history that lost its bound, or tools that are no
longer deferred. Undo that, or accept the cost with a suppression comment.

It is a hint where the growth rests on something unknown: a run-time value that may or may not change, a model that is
no longer named, or a history that is new or can no longer be followed.
"""


def check(context: Context) -> Iterator[Finding]:
    percent = context.limits["cost-growth-percent"]
    for difference in context.differences:
        repricing, request = difference.repricing, difference.latest.request
        if repricing is None or request is None or repricing.growth <= percent / 100:
            continue
        before, after = dollars(repricing.before), dollars(repricing.after)
        yield context.finding(
            request,
            "warning" if repricing.sure_growth > percent / 100 else "hint",
            f"`{request.name}` went from {before} to {after} per 1,000 requests (allowance {percent}%)",
            cost=None,
            notes=(repricing.reason, _basis(context, request)),
            help="undo that, or accept the cost with a suppression comment",
            scope=Scope(parts=(*parts_of(request), *(marker.span for marker in request.cache_markers))),
        )


def _basis(context: Context, request: Request) -> str:
    target = context.scale.target(request)
    model = f"{target.model} (assumed)" if target.assumed else target.model
    average = ", for an average request of a typical conversation" if request.history else ""
    return f"input only, on {model}{average}"


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import prose

    def agent(model: str = "claude-sonnet-4-6", *, is_marked: bool = True) -> dict[str, str]:
        marker = ', "cache_control": {"type": "ephemeral"}' if is_marked else ""
        return {
            "agent.py": f'''import anthropic

POLICY = """{prose(70)}"""

while question := input():
    anthropic.Anthropic().messages.create(
        model="{model}",
        system=[{{"type": "text", "text": POLICY{marker}}}],
        messages=[{{"role": "user", "content": question}}],
    )
'''
        }

    yield Example(title="A cache marker was deleted", committed=agent(), files=agent(is_marked=False), flagged=True)
    yield Example(title="A dearer model", committed=agent(), files=agent("claude-opus-5"), flagged=True)
    yield Example(title="A model of the same price", committed=agent(), files=agent("claude-sonnet-4-5"), flagged=False)
    yield Example(title="A cache marker was added", committed=agent(is_marked=False), files=agent(), flagged=False)


RULE = Rule(
    name="cost-growth",
    summary="A request costs a fifth more than at the `--since` revision, for any reason but its text",
    explanation=EXPLANATION,
    check=check,
    limits={"cost-growth-percent": 20},
    examples=examples,
    # So that a comment which accepts a cost is not reported as idle once that change is committed.
    runs_last=True,
)
