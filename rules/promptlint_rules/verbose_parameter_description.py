from collections.abc import Iterator
from itertools import pairwise

from promptlint.model import Count, Finding, Json, Overlap, Text, pointer_steps
from promptlint.rule import Context, Example, Rule, heaviest, plural
from promptlint_rules._shared import WORTHWHILE_SAVING, grade, grade_saving, is_ours_to_trim

EXPLANATION = """
A parameter's description is sent with every request that offers the tool. Nineteen in twenty are under 60 tokens; the
long ones are mostly lists of examples, or values that an `enum` would hold in fewer.

Say what the value means and what form it takes. The unsafe fix drops the examples.

Each tool gets one finding, and a description that several tools share is reported once. It is a warning when the
descriptions are over the limit by 50 tokens in all, and one is at least twice the limit. A limit that you set is exact.
"""


def check(context: Context) -> Iterator[Finding]:
    scale, limit = context.scale, longest_allowed(context)
    reported: set[Text] = set()
    for tool in context.inventory.tools:
        target = scale.target(tool)
        # No text has more tokens than bytes, so most need not be counted.
        candidates = {
            path: text for path, text in tool.texts.items() if len(text.literal.encode(errors="replace")) > limit
        }
        counts = {path: scale.text(text, target) for path, text in candidates.items() if path != "/description"}
        long = {path: count for path, count in counts.items() if count.tokens > limit}
        if not long or reported.issuperset(tool.texts[path] for path in long):
            continue
        reported.update(tool.texts[path] for path in long)
        worst = max(long, key=lambda path: long[path].tokens)
        total = sum(long.values(), Count())
        excess = total - Count(limit * len(long))
        others = [(_name(path), count.tokens) for path, count in long.items() if path != worst]
        in_all = f", {total} with the other long ones" if others else ""
        change = context.trims.without_examples(tool, long, "Drop examples")
        if "parameter-description" in context.settings.limits:
            severity = grade(long[worst], limit, sure=is_ours_to_trim(tool))
        else:
            severity = grade_saving(context, excess, tool) if long[worst].exceeds(2 * limit) else "hint"
        yield context.finding(
            tool,
            severity,
            f"the description of `{_name(worst)}` in `{tool.name}` is {long[worst]} tokens (limit {limit:,}){in_all}",
            span=max(tool.texts[worst].pieces, key=lambda piece: len(piece.text)).span,
            count=total,
            saving=change.saving if change else 0,
            notes=(f"{plural(len(others), 'more description')} over the limit: {heaviest(others)}",) if others else (),
            help=f"cut {excess.tokens:,} tokens; keep what the value means and what form it takes",
            changes=(change,) if change else (),
            overlap=Overlap(covers=(("redundant-description", *tool.key),)),
        )


def longest_allowed(context: Context) -> int:
    return context.limits["parameter-description"]


def _name(path: str) -> str:
    """`/properties/address/properties/city/description` gives `address.city`."""
    steps = pointer_steps(path)[:-1]
    return ".".join(step for before, step in pairwise(steps) if before in ("properties", "$defs", "definitions"))


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import listed, prose

    def catalog(region: Json) -> dict[str, str]:
        schema = {"type": "object", "properties": {"region": {"type": "string", **region}}}
        return {"tools.json": listed([{"name": "find", "description": "Find an order.", "input_schema": schema}])}

    yield Example(title="A description of 150 tokens", files=catalog({"description": prose(8)}), flagged=True)
    yield Example(title="A description of 40 tokens", files=catalog({"description": prose(2)}), flagged=False)
    yield Example(
        title="A long enum", files=catalog({"enum": [f"region-{number}" for number in range(40)]}), flagged=False
    )


RULE = Rule(
    name="verbose-parameter-description",
    summary="A parameter's description is over 60 tokens",
    explanation=EXPLANATION,
    check=check,
    limits={"parameter-description": 60, **WORTHWHILE_SAVING},
    examples=examples,
)
