from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.model import Count, Finding, Prompt, Request, Scope, Tool
from promptlint.rule import Context, Example, Rule, heaviest
from promptlint_rules._shared import parts_of

EXPLANATION = """
A budget is a limit that you set under `[tool.promptlint.budgets]`, so passing it is an error. There is none by default.

`prompt` is for each prompt, a composed one by its sum. `tool` is for each tool. `request` is for each request's fixed
overhead: system prompt, tools and the provider's preamble. `project` is for all prompts and tools together. It is
judged on the whole project whichever files were named, and reported at the heaviest of them.

An estimate that is over the budget by less than its own error is a hint.
"""


def check(context: Context) -> Iterator[Finding]:
    scale, inventory, budgets = context.scale, context.inventory, context.settings.budgets
    weighed: list[tuple[str, int, Prompt | Tool | Request, Count]] = []
    if budgets.prompt:
        prompts = [prompt for prompt in inventory.prompts if not prompt.minor]
        weighed += [
            ("prompt", budgets.prompt, prompt, scale.text(prompt.whole or prompt.text, scale.target(prompt)))
            for prompt in prompts
        ]
    if budgets.tool:
        weighed += [("tool", budgets.tool, tool, scale.tool(tool)) for tool in inventory.tools]
    if budgets.request:
        weighed += [
            ("request", budgets.request, request, scale.request(request).total) for request in inventory.requests
        ]
    for kind, budget, item, count in weighed:
        if count.tokens > budget:
            yield _finding(context, f"`{item.name}` is", kind, budget, item, count)

    if budgets.project:
        parts: list[tuple[Prompt | Tool, Count]] = [(prompt, scale.prompt(prompt)) for prompt in inventory.prompts]
        parts += [(tool, scale.tool(tool)) for tool in inventory.tools if not tool.snapshot]
        total = sum((count for _, count in parts), Count())
        if total.tokens > budgets.project:
            item = max(parts, key=lambda part: part[1].tokens)[0]
            finding = _finding(context, "the project's prompts and tools are", "project", budgets.project, item, total)
            note = f"heaviest: {heaviest((part.name, count.tokens) for part, count in parts)}"
            yield replace(finding, subject="project", cost=None, notes=(note,), scope=Scope(is_project_wide=True))


def _finding(
    context: Context, opening: str, kind: str, budget: int, item: Prompt | Tool | Request, count: Count
) -> Finding:
    return context.finding(
        item,
        "error" if count.exceeds(budget) else "hint",
        f"{opening} {count} tokens, over the {kind} budget of {budget:,}",
        count=count,
        help=f"cut {count.tokens - budget:,} tokens, or raise `budgets.{kind}`",
        scope=Scope(parts=parts_of(item)),
    )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, prose

    def project(budget: str) -> dict[str, str]:
        prompt = f'PROMPT = """You are a support agent.\n{prose(7)}"""'
        return {
            name: call("system=PROMPT", prompt) for name in ("sales.py", "support.py")[: 1 + ("project" in budget)]
        } | {"promptlint.toml": f"[budgets]\n{budget}\n"}

    yield Example(title="A prompt is over its budget", files=project("prompt = 100"), flagged=True)
    yield Example(title="Two files are over the budget together", files=project("project = 200"), flagged=True)
    yield Example(title="A request is within its budget", files=project("request = 200"), flagged=False)


RULE = Rule(
    name="over-budget",
    summary="A configured budget is passed",
    explanation=EXPLANATION,
    check=check,
    examples=examples,
)
