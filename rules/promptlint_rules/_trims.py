"""The findings of the rules whose fix is a trim."""

from promptlint.model import Change, Finding, Prompt, Tool
from promptlint.rule import Context, Trimmed, plural
from promptlint_rules._shared import grade_saving


def redundant_tool(context: Context, tool: Tool, results: list[Trimmed], noun: str) -> Finding:
    """Only what can go without loss counts towards a warning."""
    first = results[0]
    saving = context.scale.tool(tool).part(first.saving)
    verdict = "that add nothing" if first.safe else "that it can probably do without"
    # The note lists what the first fix trims, so the titles need only say what the second adds.
    further = [label for label in results[-1].labels if label not in first.labels]
    titles = (f"Trim the {noun}", f"Also trim {', '.join(further) or 'what is left of that'}")
    return context.finding(
        tool,
        grade_saving(context, saving, tool) if first.safe else "hint",
        f"`{tool.name}` has {plural(first.saving, 'token')} of {noun} {verdict}",
        saving=first.saving,
        cost=context.scale.cost(first.saving, tool),
        notes=(", ".join(first.labels),),
        changes=tuple(result.as_change(tool, title) for result, title in zip(results, titles, strict=False)),
    )


def wasteful_prompt(context: Context, prompt: Prompt, change: Change, waste: str, *notes: str) -> Finding:
    return context.finding(
        prompt,
        grade_saving(context, context.scale.prompt(prompt).part(change.saving), prompt),
        f"`{prompt.name}` spends {plural(change.saving, 'token')} on {waste}",
        saving=change.saving,
        cost=context.scale.cost(change.saving, prompt),
        notes=notes,
        changes=(change,),
    )
