from collections import Counter
from collections.abc import Iterator

from promptlint.model import Finding, Reword, marked
from promptlint.rule import Context, Example, Rule, shorten, split_sentences
from promptlint_rules._context_repeats import context_repeats
from promptlint_rules._shared import WORTHWHILE_SAVING
from promptlint_rules._trims import wasteful_prompt

EXPLANATION = """
A passage that stands twice in a prompt is paid for twice. It usually comes from a paste, or from two parts of a
composed prompt that each bring their own copy.

The rule looks for paragraphs, lines and sentences of 80 characters or more. It passes over code, examples,
warnings, and a passage that directly follows a heading or a label, where the same words can belong to two sections.
The unsafe fix keeps the first copy. It is a warning from 50 tokens.

It also looks across the files that one coding agent always loads, such as a CLAUDE.md that repeats the AGENTS.md
which it imports. Those get no fix.
"""


def check(context: Context) -> Iterator[Finding]:
    for prompt in context.inventory.prompts:
        if not prompt.minor and (change := context.trims.prompt(prompt, "repeats", "Keep the first copy only")):
            assert isinstance(change.action, Reword)
            lost = Counter(split_sentences(marked(change.action.old))) - Counter(split_sentences(change.action.text))
            note = f"repeated: {shorten(max(lost, key=len).strip(), 80)}"
            yield wasteful_prompt(context, prompt, change, "text that it has already sent", note)
    yield from context_repeats(context)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, prose

    def agent(*paragraphs: str) -> dict[str, str]:
        return {
            "agent.py": call(
                "system=PROMPT", 'PROMPT = """You are a support agent.\n\n' + "\n\n".join(paragraphs) + '"""'
            )
        }

    parts = f'SHIPPING = """{prose(3)}"""\nROLE = f"""You are a support agent.\n\n{{SHIPPING}}"""'
    yield Example(title="A paragraph stands twice", files=agent(prose(3), "Be brief.", prose(3)), flagged=True)
    yield Example(
        title="Two parts bring the same paragraph",
        files={"agent.py": call('system=ROLE + "\\n\\n" + SHIPPING', parts)},
        flagged=True,
    )
    yield Example(title="A long sentence stands twice", files=agent(prose(1), f"Be brief. {prose(1)}"), flagged=True)
    yield Example(
        title="Two list items have the same rule",
        files=agent(f"- Sell books. {prose(1)}\n- Sell maps. {prose(1)}"),
        flagged=False,
    )
    yield Example(title="A short line stands twice", files=agent("Be brief.", prose(3), "Be brief."), flagged=False)
    yield Example(
        title="Two examples have the same answer", files=agent("Answer:", prose(1), "Answer:", prose(1)), flagged=False
    )


RULE = Rule(
    name="repeated-text",
    summary="A prompt sends the same passage twice",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_SAVING,
    examples=examples,
)
