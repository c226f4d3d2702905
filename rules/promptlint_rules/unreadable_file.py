from collections.abc import Iterator

from promptlint.model import Finding
from promptlint.rule import Context, Example, Rule

EXPLANATION = """
A file that cannot be opened, decoded or parsed may hold prompts and tools that went unchecked. The other files are
still linted.

Mend the file, or list it under `exclude`.

It is a warning for code and for a file named on the command line. For other files it is a hint, since templates
often look like broken YAML or JSON. So it is for a folder that cannot be listed, and for Python that a project
generator has yet to fill in. A file that shows no sign of a prompt or tool is never parsed, so its syntax
errors are not reported. In TypeScript, only a merge conflict and a missing or stray closing bracket are.
"""


def check(context: Context) -> Iterator[Finding]:
    for file in context.inventory.unreadable:
        should_parse = file.named or context.is_code(file.span.path)
        yield Finding(
            severity="warning" if should_parse and not file.is_template else "hint",
            message=f"this {'folder' if file.is_folder else 'file'} was not checked: {file.reason}",
            span=file.span,
            help="mend it, or list it under `exclude`",
        )


def examples() -> Iterator[Example]:
    unclosed = 'SYSTEM_PROMPT = ("You are a support agent."\n'
    yield Example(title="A syntax error", files={"agent.py": unclosed}, flagged=True)
    yield Example(title="Broken YAML", files={"agent.yaml": 'system_prompt: "You are a support agent.\n'}, flagged=True)
    yield Example(
        title="The broken file is excluded",
        files={"drafts/agent.py": unclosed, "promptlint.toml": 'exclude = ["drafts/"]\n'},
        flagged=False,
    )


RULE = Rule(
    name="unreadable-file",
    summary="A file could not be opened, decoded or parsed",
    explanation=EXPLANATION,
    check=check,
    examples=examples,
)
