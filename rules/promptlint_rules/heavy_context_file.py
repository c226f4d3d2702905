import os
from collections.abc import Iterator

from promptlint.cost.agent_context import AgentContext, agent_contexts, request_cost, session_cost
from promptlint.cost.scale import Scale
from promptlint.model import ContextFile, Count, Finding, Span
from promptlint.rule import Context, Example, Rule
from promptlint.text.wording import dollars, heaviest, plural
from promptlint_rules._shared import grade

EXPLANATION = """
A coding agent starts every session with its instruction files, and reads them again on every request, whatever the
task. Importing a file with `@path` saves nothing, as imports load at the start too.

The rule adds up all that one agent always loads: instruction files with their imports, rules without a scope, the
index of auto memory, and the descriptions of skills and subagents. It reports at the heaviest file, once for all the
agents that share it.

Keep what every task needs. Move the rest to where it loads on demand: a rule scoped to some paths, an instruction
file in the folder that it is about, or a skill.
"""

ADVICE = {
    "Claude Code": "move what few tasks need into a skill, or a file in .claude/rules with `paths`",
    "Cursor": "move what few tasks need into a rule with `globs`",
    "Copilot": "move what few tasks need into a file in .github/instructions with `applyTo`",
}
OTHER_ADVICE = "move what few tasks need into a skill, or a file in the folder that it is about"


def check(context: Context) -> Iterator[Finding]:
    limit = context.limits["context"]
    by_file: dict[Span, list[AgentContext]] = {}
    for loaded in agent_contexts(context.inventory, context.scale):
        if loaded.total.tokens > limit:
            by_file.setdefault(_heaviest_file(loaded, context.scale)[0].span, []).append(loaded)
    for sharing in by_file.values():
        loaded = max(sharing, key=lambda each: each.total.tokens)
        yield _finding(loaded, [each for each in sharing if each is not loaded], limit, context.scale)


def _heaviest_file(loaded: AgentContext, scale: Scale) -> tuple[ContextFile, Count]:
    """One inside the project if there is one, since a finding elsewhere is not shown."""
    inside = os.path.join(scale.config.root, "")
    return next((each for each in loaded.always if each[0].span.path.startswith(inside)), loaded.always[0])


def _finding(loaded: AgentContext, others: list[AgentContext], limit: int, scale: Scale) -> Finding:
    (file, own), total = _heaviest_file(loaded, scale), loaded.total
    notes = []
    if len(loaded.always) == 1:
        message = f"{loaded.agent} always loads `{file.name}`: {total} tokens on every request"
    else:
        message = f"{loaded.agent} always loads {total} tokens, of which `{file.name}` is {own.tokens:,}"
        listed = [count.tokens for each, count in loaded.always if each.kind == "description"]
        parts = [(each.name, count.tokens) for each, count in loaded.always if each.kind != "description"]
        parts += [(plural(len(listed), "description"), sum(listed))] if listed else []
        notes.append(f"made of: {heaviest(parts, shown=5)}")
    sections = (
        scale.sections(file.text_for(loaded.agent), loaded.target) if file.span.path.endswith((".md", ".mdc")) else []
    )
    if len(sections) > 1:
        notes.append(f"heaviest sections: {heaviest((each.title, each.count.tokens) for each in sections)}")
    if cost := session_cost(total.tokens, loaded.agent, scale):
        session = f"{'the average logged session, of' if cost.logged else 'a session of'} {cost.requests:,.0f} requests"
        notes.append(f"{dollars(cost.load)} to load, and {dollars(cost.session)} over {session}")
    if others:
        notes.append(f"also over the limit in {', '.join(f'{each.agent} ({each.total})' for each in others)}")
    notes += [f"{each.name}: {note}" for each, _ in loaded.always if each.kind != "description" for note in each.notes]
    return Finding(
        severity=grade(total, limit),
        message=f"{message} (limit {limit:,})",
        span=file.span,
        also_at=tuple(each.span for each, _ in loaded.always),
        parts=tuple(each.span for each, _ in loaded.always),
        subject=file.name,
        count=total,
        saving=total.tokens - limit,
        covers=tuple(("*", each.span, each.name) for each, _ in loaded.always),
        cost=request_cost(total.tokens, loaded.agent, scale),
        notes=tuple(notes),
        help=ADVICE.get(loaded.agent, OTHER_ADVICE),
    )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import prose

    long = f"# Shipping\n{prose(130)}\n"
    yield Example(title="A long CLAUDE.md", files={"CLAUDE.md": long}, flagged=True)
    yield Example(
        title="A short file that imports a long one",
        files={"CLAUDE.md": "Follow @docs/shipping.md\n", "docs/shipping.md": long},
        flagged=True,
    )
    yield Example(title="A long AGENTS.md, which four agents load", files={"AGENTS.md": long}, flagged=True)
    yield Example(
        title="A long rule that loads only for some files",
        files={".claude/rules/shipping.md": f"---\npaths: [shipping/**]\n---\n{long}"},
        flagged=False,
    )
    yield Example(
        title="A long skill, of which only the description is always loaded",
        files={".claude/skills/shipping/SKILL.md": f"---\ndescription: Look up shipping times.\n---\n{long}"},
        flagged=False,
    )


RULE = Rule(
    name="heavy-context-file",
    summary="What a coding agent always loads is over 2,000 tokens",
    explanation=EXPLANATION,
    check=check,
    limits={"context": 2000},
    examples=examples,
)
