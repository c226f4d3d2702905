from collections.abc import Iterator

from promptlint.model import Finding
from promptlint.rule import Context, Example, Rule
from promptlint_rules._shared import grade, warning_size

EXPLANATION = """
Examples are the dearest way to say something, and they pile up: one for each mistake that the model once made. The
first of each kind teaches the most.

The rule fires when the sections headed as examples are over 300 tokens and more than half of the prompt. Keep one of
each kind, or choose the examples for each request. There is no fix, since only a trial can tell which ones matter.

It is a warning from 1,000 tokens of examples, or past a limit that you set, unless they are cached or
`oversized-prompt` already reports them.
"""

WARNING_TIMES = 1000 / 300


def check(context: Context) -> Iterator[Finding]:
    scale, limit = context.scale, context.limits["examples"]
    for prompt in context.inventory.prompts:
        text, target = prompt.whole or prompt.text, scale.target(prompt)
        if prompt.minor or (whole := scale.text(text, target)).tokens <= limit:
            continue
        count = scale.text(context.trims.examples(text), target)
        if count.tokens <= max(limit, whole.tokens / 2):
            continue
        is_reported = prompt.role == "system" and "oversized-prompt" in context.selected
        is_sure = prompt.evidence != "wording" and not scale.is_cached(prompt) and not is_reported
        yield context.finding(
            prompt,
            grade(count, warning_size(context, "examples", WARNING_TIMES), sure=is_sure),
            f"examples are {count} of the {whole} tokens of `{prompt.name}` (limit {limit:,})",
            count=count,
            help="keep one example of each kind, or choose them for each request",
        )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, prose

    def agent(rules: int, shown: int) -> dict[str, str]:
        talks = "\n".join(
            f"Customer: Where is order {number}?\nAgent: Order {number} left our warehouse today."
            for number in range(shown)
        )
        return {"agent.py": call("system=PROMPT", f'PROMPT = """# Rules\n{prose(rules)}\n\n# Examples\n{talks}\n"""')}

    yield Example(title="Eighteen examples and two rules", files=agent(2, 18), flagged=True)
    yield Example(title="Three examples", files=agent(2, 3), flagged=False)
    yield Example(title="Eighteen examples in a far longer prompt", files=agent(40, 18), flagged=False)


RULE = Rule(
    name="heavy-examples",
    summary="Examples are most of a prompt",
    explanation=EXPLANATION,
    check=check,
    limits={"examples": 300},
    examples=examples,
)
