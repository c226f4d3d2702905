from collections.abc import Iterator

from promptlint.model import Finding
from promptlint.rule import Context, Example, Rule

EXPLANATION = """
A suppression comment that silences nothing today will hide a real finding tomorrow. One that is misspelt never did
what its author meant.

Remove the comment, or correct it.

A comment for a rule that is not part of the run is left alone, and so is one in a file that could not be read.
"""


def check(context: Context) -> Iterator[Finding]:
    unreadable = {file.span.path for file in context.inventory.unreadable}
    for idle in context.idle_suppressions:
        if idle.span.path not in unreadable:
            yield Finding(
                severity="warning",
                message=idle.reason,
                span=idle.span,
                help="remove or correct the comment",
                removable=(idle.span,),
            )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import prose

    comment = "# promptlint: ignore[oversized-prompt] legal requires this wording\n"
    short = 'SYSTEM_PROMPT = "You are a support agent."\n'
    long = f'SYSTEM_PROMPT = """You are a support agent.\n{prose(40)}\n"""\n'
    yield Example(title="The prompt has since been shortened", files={"agent.py": comment + short}, flagged=True)
    yield Example(
        title="The rule's name is misspelt",
        files={"agent.py": comment.replace("oversized", "oversize") + long},
        flagged=True,
    )
    yield Example(title="The comment silences a finding", files={"agent.py": comment + long}, flagged=False)
    yield Example(
        title="The words are inside a string", files={"notes.py": f'TIP = """\n{comment}"""\n'}, flagged=False
    )


RULE = Rule(
    name="unused-suppression",
    summary="A suppression comment silences nothing",
    explanation=EXPLANATION,
    check=check,
    examples=examples,
    runs_last=True,
)
