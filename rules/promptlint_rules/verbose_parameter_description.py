from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from promptlint.fix.parts import Part, redefined, with_parts
from promptlint.model import Change, Count, Finding, Json, Text, Tool
from promptlint.model.fix import marked
from promptlint.rule import Context, Example, Rule
from promptlint.text.wording import heaviest, plural
from promptlint_rules._shared import WORTHWHILE_SAVING, grade_saving, remembered

EXPLANATION = """
A parameter's description is sent with every request that offers the tool. Nineteen in twenty are under 60 tokens; the
long ones are mostly lists of examples, or values that an `enum` would hold in fewer.

Say what the value means and what form it takes. The unsafe fix drops the examples.

Each tool gets one finding, and a description that several tools share is reported once. It is a warning when the
descriptions are over the limit by 50 tokens in all, and one is at least twice the limit.
"""


def check(context: Context) -> Iterator[Finding]:
    scale, limit = context.scale, context.limits["parameter-description"]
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
        yield Finding(
            severity=grade_saving(context, excess, tool) if long[worst].exceeds(2 * limit) else "hint",
            message=f"the description of `{_name(worst)}` in `{tool.name}` is {long[worst]} tokens (limit {limit:,})"
            + f", {total} with the other long ones" * bool(others),
            span=max(tool.texts[worst].pieces, key=lambda piece: len(piece.text)).span,
            owner=tool.span,
            subject=tool.name,
            count=total,
            saving=excess.tokens,
            covers=(("redundant-description", *tool.key),),
            cost=scale.cost(total.tokens, tool),
            notes=(f"{plural(len(others), 'more description')} over the limit: {heaviest(others)}",) if others else (),
            help=f"cut {excess.tokens:,} tokens; keep what the value means and what form it takes",
            changes=_without_examples(context, tool, list(long)),
        )


def _name(path: str) -> str:
    steps = path.split("/")[1:-1]
    named = [step for before, step in pairwise(steps) if before in ("properties", "$defs", "definitions")]
    return ".".join(named).replace("~1", "/").replace("~0", "~")


def _without_examples(context: Context, tool: Tool, paths: list[str]) -> tuple[Change, ...]:
    def shorten(text: str) -> str:
        from promptlint.trim.descriptions import without_examples

        return without_examples(text)

    parts = []
    for path in paths:
        old = marked(tool.texts[path])
        if (new := remembered(context, "parameter-trims", str, old, partial(shorten, old))) != old:
            parts.append(Part(path=_steps(tool.input_schema, path), put={"description": new}))
    if not parts:
        return ()
    action, scale = with_parts(tool, parts), context.scale
    left = scale.tool(redefined(tool, action.description, action.schema), scale.target(tool))
    return (Change(title="Drop examples", safe=False, action=action, saving=scale.tool(tool).tokens - left.tokens),)


def _steps(node: Json, path: str) -> tuple[str | int, ...]:
    steps: list[str | int] = []
    for step in path.split("/")[1:-1]:
        steps.append(int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~"))
        node = node[steps[-1]]
    return tuple(steps)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import listed, prose

    def catalog(region: Json) -> dict[str, str]:
        schema = {"type": "object", "properties": {"region": {"type": "string", **region}}}
        return {"tools.json": listed([{"name": "find", "description": "Find an order.", "input_schema": schema}])}

    yield Example(title="A description of 150 tokens", files=catalog({"description": prose(8)}), flagged=True)
    yield Example(title="A description of 40 tokens", files=catalog({"description": prose(2)}), flagged=False)
    yield Example(title="A long enum", files=catalog({"enum": [f"region-{n}" for n in range(40)]}), flagged=False)


RULE = Rule(
    name="verbose-parameter-description",
    summary="A parameter's description is over 60 tokens",
    explanation=EXPLANATION,
    check=check,
    limits={"parameter-description": 60, **WORTHWHILE_SAVING},
    examples=examples,
)
