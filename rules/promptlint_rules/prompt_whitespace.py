from collections.abc import Iterator

from promptlint.model import Finding
from promptlint.rule import Context, Example, Rule
from promptlint_rules._shared import WORTHWHILE_SAVING
from promptlint_rules._trims import wasteful_prompt

EXPLANATION = """
A string in triple quotes keeps the indentation of the code around it, and the model is sent every space: about a
token a line.

The unsafe fix wraps the string in `textwrap.dedent`. That cannot be trusted with an f-string, whose values may have
lines of their own, so a short one is written as one literal to a line, and a long one is left to you.
Indentation that shows structure, such as that of a nested list or inside a code block, is left alone. It is a
warning from 50 tokens, and silent under 10.
"""

LEAST_SAVING = 10


def check(context: Context) -> Iterator[Finding]:
    for prompt in context.inventory.prompts:
        change = context.trims.prompt(
            prompt, "whitespace", "Remove the indentation and spare blank lines", least=LEAST_SAVING
        )
        if change:
            yield wasteful_prompt(context, prompt, change, "indentation and blank lines")


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, prose

    def agent(prompt: str) -> dict[str, str]:
        return {"agent.py": call("system=PROMPT", f"from textwrap import dedent\n\nPROMPT = {prompt}")}

    indented = f'"""\n        You are a support agent.\n{prose(12, margin=8)}\n    """'
    nested = '"""You are a support agent.\n' + "- Shipping:\n    - Ask for the region.\n" * 6 + '"""'
    yield Example(title="An indented string", files=agent(indented), flagged=True)
    yield Example(title="The same, dedented", files=agent(f"dedent({indented})"), flagged=False)
    yield Example(title="A nested list", files=agent(nested), flagged=False)


RULE = Rule(
    name="prompt-whitespace",
    summary="A prompt sends the indentation of its source code",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_SAVING,
    examples=examples,
)
