import os
from collections.abc import Iterator

from promptlint.model import ContextFile, Count, Finding, Scope, Span
from promptlint.rule import AgentContext, Context, Example, Rule, Scale, dollars, heaviest, plural
from promptlint_rules._shared import grade, warning_size

EXPLANATION = """
A coding agent starts every session with its instruction files, and reads them again on every request, whatever the
task. Importing a file with `@path` saves nothing, as imports load at the start too.

The rule adds up all that one agent always loads: instruction files with their imports, rules without a scope, the
index of auto memory, and the descriptions of skills and subagents. It reports at the heaviest file, once for all the
agents that share it. It is a warning from one and a half times the default limit, or past a limit that you set.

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
    for loaded in context.agents.loaded():
        if loaded.total.tokens > limit:
            by_file.setdefault(_heaviest_file(loaded, context.scale)[0].span, []).append(loaded)
    for sharing in by_file.values():
        loaded = max(sharing, key=lambda agent: agent.total.tokens)
        yield _finding(loaded, [other for other in sharing if other is not loaded], limit, context)


def _heaviest_file(loaded: AgentContext, scale: Scale) -> tuple[ContextFile, Count]:
    """One inside the project if there is one, since a finding elsewhere is not shown."""
    inside = os.path.join(scale.config.root, "")
    return next((weighed for weighed in loaded.always if weighed[0].span.path.startswith(inside)), loaded.always[0])


def _finding(loaded: AgentContext, others: list[AgentContext], limit: int, context: Context) -> Finding:
    scale = context.scale
    (file, own), total = _heaviest_file(loaded, scale), loaded.total
    notes = []
    if len(loaded.always) == 1:
        message = f"{loaded.agent} always loads `{file.name}`: {total} tokens on every request"
    else:
        message = f"{loaded.agent} always loads {total} tokens, of which `{file.name}` is {own.tokens:,}"
        listed = [count.tokens for part, count in loaded.always if part.kind == "description"]
        parts = [(part.name, count.tokens) for part, count in loaded.always if part.kind != "description"]
        parts += [(plural(len(listed), "description"), sum(listed))] if listed else []
        notes.append(f"made of: {heaviest(parts, shown=5)}")
    sections = (
        scale.sections(file.text_for(loaded.agent), loaded.target) if file.span.path.endswith((".md", ".mdc")) else []
    )
    if len(sections) > 1:
        notes.append(f"heaviest sections: {heaviest((section.title, section.count.tokens) for section in sections)}")
    if cost := context.agents.session_cost(total.tokens, loaded.agent):
        session = f"{'the average logged session, of' if cost.logged else 'a session of'} {cost.requests:,.0f} requests"
        notes.append(f"{dollars(cost.load)} to load, and {dollars(cost.session)} over {session}")
    if others:
        notes.append(f"also over the limit in {', '.join(f'{other.agent} ({other.total})' for other in others)}")
    notes += [f"{part.name}: {note}" for part, _ in loaded.always if part.kind != "description" for note in part.notes]
    return context.finding(
        file,
        grade(total, warning_size(context, "context")),
        f"{message} (limit {limit:,})",
        count=total,
        cost=context.agents.request_cost(total.tokens, loaded.agent),
        notes=tuple(notes),
        help=ADVICE.get(loaded.agent, OTHER_ADVICE),
        scope=Scope(
            suppressed_at=tuple(part.span for part, _ in loaded.always),
            parts=tuple(part.span for part, _ in loaded.always),
        ),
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
