from collections.abc import Iterator

from promptlint.model import Finding
from promptlint.rule import Context, Example, Rule
from promptlint_rules._shared import WORTHWHILE_SAVING
from promptlint_rules._trims import wasteful_prompt

EXPLANATION = """
"It is important to note that", "please" and "in order to" tell a model nothing that the rest of the sentence does
not. The rule knows such phrases in English and Spanish.

The unsafe fix drops or shortens them. Quotations, code, examples and words that the model is told to say are left
alone. It is a warning from 50 tokens, and silent under 10.
"""

LEAST_SAVING = 10


def check(context: Context) -> Iterator[Finding]:
    for prompt in context.inventory.prompts:
        change = context.trims.prompt(prompt, "filler", "Drop the filler", least=LEAST_SAVING)
        if change:
            yield wasteful_prompt(context, prompt, change, "phrases that say nothing")


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call

    def agent(*lines: str) -> dict[str, str]:
        return {"agent.py": call("system=PROMPT", 'PROMPT = """' + "\n".join(lines) + '\n"""')}

    english = ("It is important to note that refunds take a week.", "I would like you to ask in order to be sure.")
    spanish = ("Es importante tener en cuenta que el envío tarda.", "Por favor, pregunta con el fin de confirmar.")
    yield Example(title="Filler in English", files=agent("You are a support agent.", *english), flagged=True)
    yield Example(title="Filler in Spanish", files=agent("Eres un agente de soporte.", *spanish), flagged=True)
    yield Example(title="One polite word", files=agent("You are a support agent.", "Please be brief."), flagged=False)
    yield Example(
        title="The phrases are quoted",
        files=agent("You are an editor. Flag sentences like these:", *(f'"{line}"' for line in english)),
        flagged=False,
    )


RULE = Rule(
    name="filler-text",
    summary="A prompt has words that say nothing",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_SAVING,
    examples=examples,
)
