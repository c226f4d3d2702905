from collections.abc import Iterator

from promptlint.model import Finding
from promptlint.rule import Context, Example, Rule
from promptlint_rules._shared import grade, warning_size

EXPLANATION = """
The body of a skill or subagent loads only when it is used, but its description is listed on every request, so that
the agent can choose it.

Say what it does and when to use it, in a sentence or two, and move examples and procedure into the body. A skill that
only people invoke can leave the list altogether, with `disable-model-invocation: true`.

Over 200 tokens is a hint. It is a warning at twice that, past a limit that you set, or when the agent cuts the
description short, as Claude Code does to a skill's after 1,536 characters.
"""


def check(context: Context) -> Iterator[Finding]:
    limit = context.limits["skill-description"]
    for file in context.inventory.context:
        if file.kind != "description" or not file.always_loaded:
            continue
        count = context.agents.weigh(file)
        if count.tokens > limit:
            yield context.finding(
                file,
                "warning" if file.is_cut else grade(count, warning_size(context, "skill-description", 2)),
                f"the description of {file.name} is {count} tokens on every request (limit {limit:,})",
                notes=file.notes,
                help="say what it does and when to use it, and move the rest into its body",
            )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import prose

    def listed(description: str, more: str = "") -> str:
        return f"---\nname: shipping\n{more}description: >\n{description}\n---\nLook the region up first.\n"

    skill, long = ".claude/skills/shipping/SKILL.md", prose(14, margin=2)
    yield Example(title="A skill whose description holds its manual", files={skill: listed(long)}, flagged=True)
    yield Example(title="A subagent's", files={".claude/agents/shipping.md": listed(long)}, flagged=True)
    yield Example(title="A description of two sentences", files={skill: listed(prose(2, margin=2))}, flagged=False)
    yield Example(
        title="A skill that is not listed",
        files={skill: listed(long, "disable-model-invocation: true\n")},
        flagged=False,
    )


RULE = Rule(
    name="heavy-skill-description",
    summary="The listed description of a skill or subagent is over 200 tokens",
    explanation=EXPLANATION,
    check=check,
    limits={"skill-description": 200},
    examples=examples,
)
