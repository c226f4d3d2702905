from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.model import Finding, Json
from promptlint.rule import Context, Example, Rule
from promptlint_rules._shared import WORTHWHILE_SAVING
from promptlint_rules._trims import redundant_tool

EXPLANATION = """
The model reads a tool's schema as well as its prose. An `Args` section that repeats the parameters' descriptions, a
"(default: 10)" beside `"default": 10`, and "The user id" on `user_id` are all paid for twice. So is indentation that
a string took along from the source.

The safe fix drops only what the schema is shown to say of the same parameter. The unsafe one also drops examples,
`Returns` and `Raises` sections, filler, decoration and descriptions that the names imply. Neither drops a warning, a
prohibition or a notice about untrusted content. Where a docstring also serves people, the unsafe fix leaves it whole
and hands the framework a shorter description. It is a warning once the safe fix saves 50 tokens, and silent under 3.

A hint is minor if the safe fix saves under 20 tokens and the unsafe one under 50. More than five of those are counted
but not listed. `--fix`, `--diff`, JSON output and editors still have them all.
"""

NOTABLE_SAVING = 20


def check(context: Context) -> Iterator[Finding]:
    for tool in context.inventory.tools:
        if results := context.trims.tool(tool, "wording"):
            finding, worthwhile = (
                redundant_tool(context, tool, results, "description"),
                context.limits["worthwhile-saving"],
            )
            is_notable = any(result.saving >= (NOTABLE_SAVING if result.safe else worthwhile) for result in results)
            yield replace(finding, is_minor=finding.severity == "hint" and not is_notable)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import listed

    def catalog(summary: str = "Find orders.", **limit: Json) -> dict[str, str]:
        schema = {"type": "object", "properties": {"limit": {"type": "integer", **limit}}}
        return {"tools.json": listed([{"name": "find", "description": summary, "input_schema": schema}])}

    words = "How many rows to show"
    arguments = f"Find orders.\n\nArgs:\n    limit: {words}"
    yield Example(
        title="Prose repeats the default", files=catalog(description=f"{words} (default: 10)", default=10), flagged=True
    )
    yield Example(title="`Args` repeats the schema", files=catalog(arguments, description=words), flagged=True)
    yield Example(
        title="Only the prose gives the default", files=catalog(description=f"{words} (default: 10)"), flagged=False
    )
    yield Example(title="Only `Args` describes the parameter", files=catalog(arguments), flagged=False)


RULE = Rule(
    name="redundant-description",
    summary="A tool's prose repeats its schema or its names",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_SAVING,
    examples=examples,
)
