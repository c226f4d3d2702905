"""Each agent's own rules for what it loads, and when. docs/context.md sets them out."""

import os

from promptlint.discover.agents.listing import MEMORY_INDEX, AgentFiles
from promptlint.discover.agents.loader import Loader, PathMatch, Skill
from promptlint.discover.agents.markdown import Markdown, first_bytes, first_characters
from promptlint.discover.agents.servers import configured_servers, unloaded_tools
from promptlint.discover.agents.settings import flag, strings, table
from promptlint.model import Inventory, Json, Load, Text
from promptlint.project.files import Files
from promptlint.project.globs import Globs
from promptlint.text.wording import shorten

CLAUDE_FILES = r"(?:(?:\.claude/)?CLAUDE\.md|CLAUDE\.local\.md)"
CLAUDE_FALLBACK = r"(?:\.claude/)?AGENTS\.md"
CLAUDE_RULES = r"\.claude/rules/.+\.md"
CLAUDE_IMPORT_HOPS = 4
CLAUDE_MAX_BYTES = 4 * 2**20
CLAUDE_DESCRIPTION_CHARACTERS = 1536
MEMORY_LINES = 200
MEMORY_BYTES = 25_000
CODEX_BYTES = 32 * 2**10
GEMINI_IMPORT_HOPS = 5
COPILOT_FILES = (".github/copilot-instructions.md", ".github/instructions/", ".github/skills/", ".vscode/mcp.json")
# Globs that leave no file out.
EVERYTHING = frozenset({"**", "**/*"})


def find_context(files: Files, listing: AgentFiles) -> tuple[Inventory, dict[str, list[str]]]:
    """What agents load, and by snapshot, the recorded tools that none of them does."""
    loader = Loader(files, listing)
    for load_as in (_claude_code, _codex, _gemini_cli, _cursor, _copilot):
        load_as(loader)
    servers = tuple(server.model for server in configured_servers(loader))
    unloaded = unloaded_tools(loader, servers)
    found = Inventory(
        context=loader.entries(),
        servers=servers,
        unreadable=tuple(loader.unreadable.values()),
        commented=tuple(loader.commented),
    )
    return found, unloaded


def _claude_code(loader: Loader) -> None:
    agent = "Claude Code"
    settings = loader.claude_settings()
    excluded = Globs(os.path.abspath(os.sep), strings(settings.get("claudeMdExcludes")))

    def wanted(matches: list[PathMatch]) -> list[tuple[PathMatch, Markdown]]:
        read = [(match, loader.read(match.path)) for match in matches if not excluded.matches(match.path)]
        return [
            (match, document) for match, document in read if document and len(document.source.text) <= CLAUDE_MAX_BYTES
        ]

    instructions = loader.matches(CLAUDE_FILES)
    if all(match.folder for match in instructions):
        taken = {match.folder for match in instructions}
        instructions += [match for match in loader.matches(CLAUDE_FALLBACK) if match.folder not in taken]
    for match, _ in wanted(instructions):
        load = Load(agent=agent, when=match.when)
        loader.add_with_imports(load, match.path, "instructions", Markdown.without_comments, CLAUDE_IMPORT_HOPS)
    for match, document in wanted(loader.matches(CLAUDE_RULES)):
        load = Load(agent=agent, when=_for_files(document, "paths") or match.when)
        loader.add_with_imports(load, match.path, "rule", Markdown.without_comments, CLAUDE_IMPORT_HOPS)

    commands = (loader.skill(match, _stem(match.path)) for match in loader.matches(r"\.claude/commands/.+\.md"))
    for skill in (*loader.skills(".claude"), *filter(None, commands)):
        _claude_skill(loader, agent, skill, settings)
    for match in loader.matches(r"\.claude/agents/.+\.md"):
        if (subagent := loader.read(match.path)) and (name := subagent.value("name")):
            loader.add_listed(Load(agent=agent, when=match.when), subagent, "subagent", str(name), ("description",))
            load = Load(agent=agent, when="when it is started")
            loader.add(load, subagent, "subagent", subagent.body(), name=f"subagent {name}")
    _auto_memory(loader, agent)


def _claude_skill(loader: Loader, agent: str, skill: Skill, settings: dict[str, Json]) -> None:
    state = table(settings.get("skillOverrides")).get(skill.name, "on")
    if state == "off":
        return
    skill = skill._replace(when=_for_files(skill.document, "paths") or skill.when)
    is_shown = state != "user-invocable-only" and not skill.is_for_users_only
    if is_shown and state == "name-only":
        line = Text.of(f"- {skill.name}\n", skill.document.source.span(0, 0))
        loader.add(Load(agent=agent, when=skill.when), skill.document, "description", line, name=f"skill {skill.name}")
    limit = settings.get("skillListingMaxDescChars")
    limit = limit if isinstance(limit, int) else CLAUDE_DESCRIPTION_CHARACTERS
    loader.add_skill(agent, skill, is_listed=is_shown and state != "name-only", limit=limit)


def _auto_memory(loader: Loader, agent: str) -> None:
    for path in loader.listing.memory:
        document = loader.read(path)
        if document and os.path.basename(path) == MEMORY_INDEX:
            whole = document.whole()
            lines = "\n".join(whole.literal.split("\n")[:MEMORY_LINES])
            text = first_bytes(first_characters(whole, len(lines) + 1), MEMORY_BYTES)
            is_cut = len(text.literal) < len(whole.literal.rstrip())
            cut = f"{MEMORY_LINES} lines or {MEMORY_BYTES // 1000} KB" if is_cut else ""
            loader.add(Load(agent=agent), document, "memory", text, cut=cut)
        elif document:
            loader.add(Load(agent=agent, when="when it is recalled"), document, "memory", document.whole())


def _codex(loader: Loader) -> None:
    settings = loader.settings(".codex/config.toml")
    configured = settings.get("project_doc_max_bytes")
    cap = configured if isinstance(configured, int) else CODEX_BYTES
    chosen: dict[str, PathMatch] = {}
    # In each folder, the first of these names that has any text.
    for name in ("AGENTS.override.md", "AGENTS.md", *strings(settings.get("project_doc_fallback_filenames"))):
        for match in loader.named(name):
            if match.folder not in chosen and (document := loader.read(match.path)) and document.whole().pieces:
                chosen[match.folder] = match
    sizes: dict[str, int] = {}
    for folder, match in sorted(chosen.items()):
        if document := loader.read(match.path):
            whole = document.whole()
            room = cap - sum(size for above, size in sizes.items() if folder.startswith(above))
            sizes[folder] = len(whole.literal.encode(errors="replace"))
            load = Load(agent="Codex", when=f"when started in {folder}" if folder else "")
            cut = f"{room:,} bytes, of {sizes[folder]:,}" if sizes[folder] > room else ""
            loader.add(load, document, "instructions", first_bytes(whole, room), cut=cut)
    for skill in loader.skills(".agents .codex"):
        beside = os.path.join(os.path.dirname(skill.document.source.path), "agents", "openai.yaml")
        policy = table(loader.side_settings(beside).get("policy"))
        loader.add_skill("Codex", skill, is_listed=flag(policy.get("allow_implicit_invocation")) is not False)


def _gemini_cli(loader: Loader) -> None:
    agent, settings = "Gemini CLI", loader.settings(".gemini/settings.json")
    for name in strings(table(settings.get("context")).get("fileName")) or ["GEMINI.md"]:
        for match in loader.named(name):
            load = Load(agent=agent, when=match.when)
            loader.add_with_imports(load, match.path, "instructions", Markdown.whole, GEMINI_IMPORT_HOPS)
    for skill in loader.skills(".agents .gemini" if loader.has_any(".gemini/", "GEMINI.md") else ".gemini"):
        if skill.name not in strings(table(settings.get("skills")).get("disabled")):
            loader.add_skill(agent, skill, is_listed=True)


def _cursor(loader: Loader) -> None:
    agent = "Cursor"
    _add_whole(loader, agent, loader.matches(r"AGENTS\.md") + loader.matches(r"\.cursorrules", nested=False))
    for match in loader.matches(r"\.cursor/rules/.+\.mdc"):
        document = loader.read(match.path)
        if document is None:
            continue
        if document.value("alwaysApply") is True:
            when = match.when
        elif strings(document.value("globs")):
            when = _for_files(document, "globs") or "for any file"
        elif document.value("description"):
            when = "when the agent asks for it"
            loader.add_listed(Load(agent=agent, when=match.when), document, "rule", _stem(match.path), ("description",))
        else:
            when = "when it is mentioned"
        loader.add(Load(agent=agent, when=when), document, "rule", document.body())
    for skill in loader.skills(".cursor .agents .claude .codex" if loader.has_any(".cursor") else ".cursor"):
        loader.add_skill(agent, skill, is_listed=not skill.is_for_users_only)


def _copilot(loader: Loader) -> None:
    agent, settings = "Copilot", loader.side_settings(loader.path(".vscode/settings.json"))
    # Nearly every project has Claude Code's files, and few of those use Copilot. Its own files tell.
    is_used = settings.get("chat.useClaudeMdFile") is True or loader.has_any(*COPILOT_FILES)
    _add_whole(loader, agent, loader.matches(r"\.github/copilot-instructions\.md", nested=False))
    if settings.get("chat.useAgentsMdFile") is not False:
        is_nested = settings.get("chat.useNestedAgentsMdFiles") is True
        _add_whole(loader, agent, loader.matches(r"AGENTS\.md", nested=is_nested))
    if is_used and settings.get("chat.useClaudeMdFile") is not False:
        _add_whole(loader, agent, loader.matches(CLAUDE_FILES, nested=False))
    for match in loader.matches(CLAUDE_RULES, nested=False) if is_used else ():
        if document := loader.read(match.path):
            loader.add(Load(agent=agent, when=_for_files(document, "paths")), document, "rule", document.body())
    for match in loader.matches(r"\.github/instructions/.+\.instructions\.md", nested=False):
        if document := loader.read(match.path):
            when = _for_files(document, "applyTo") if strings(document.value("applyTo")) else "when it is attached"
            loader.add(Load(agent=agent, when=when), document, "rule", document.body())
    for skill in loader.skills(".github .agents .claude" if is_used else ".github"):
        loader.add_skill(agent, skill, is_listed=not skill.is_for_users_only)


def _add_whole(loader: Loader, agent: str, matches: list[PathMatch]) -> None:
    for match in matches:
        if document := loader.read(match.path):
            loader.add(Load(agent=agent, when=match.when), document, "instructions", document.whole())


def _for_files(document: Markdown, field: str) -> str:
    """Empty if the field sets no limit."""
    globs = strings(document.value(field))
    return "" if not globs or EVERYTHING.intersection(globs) else f"for {shorten(', '.join(globs), 60)}"


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
