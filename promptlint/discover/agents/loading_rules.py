"""Each agent's own rules for what it loads, and when. docs/context.md sets them out."""

import os
import re

from promptlint.discover.agents.listing import MEMORY_INDEX, AgentFiles
from promptlint.discover.agents.loader import Loader, PathMatch
from promptlint.discover.agents.markdown import Markdown, first_bytes, first_characters
from promptlint.discover.agents.servers import configured_servers
from promptlint.discover.agents.settings import strings, table
from promptlint.model import Inventory, Load
from promptlint.project.files import Files
from promptlint.project.globs import Globs
from promptlint.text.wording import shorten

CLAUDE_IMPORT_HOPS = 4
CLAUDE_MAX_BYTES = 4 * 2**20
CLAUDE_DESCRIPTION_CHARACTERS = 1536
MEMORY_LINES = 200
MEMORY_BYTES = 25_000
CODEX_BYTES = 32 * 2**10
GEMINI_IMPORT_HOPS = 5
# Globs that leave no file out.
EVERYTHING = frozenset({"**", "**/*"})


def find_context(files: Files, listing: AgentFiles) -> Inventory:
    loader = Loader(files, listing)
    for load_as in (_claude_code, _codex, _gemini_cli, _cursor, _copilot):
        load_as(loader)
    servers = tuple(server.model for server in configured_servers(loader))
    return Inventory(
        context=loader.entries(),
        servers=servers,
        unreadable=tuple(loader.unreadable.values()),
        commented=tuple(loader.commented),
    )


def _claude_code(loader: Loader) -> None:
    agent = "Claude Code"
    settings = [loader.settings(f".claude/{name}.json") for name in ("settings", "settings.local")]
    patterns = [pattern for file in settings for pattern in strings(file.get("claudeMdExcludes"))]
    excluded = Globs(os.path.abspath(os.sep), patterns)

    def wanted(matches: list[PathMatch]) -> list[tuple[PathMatch, Markdown]]:
        read = [(match, loader.read(match.path)) for match in matches if not excluded.matches(match.path)]
        return [
            (match, document) for match, document in read if document and len(document.source.text) <= CLAUDE_MAX_BYTES
        ]

    instructions = loader.matches(r"(?:(?:\.claude/)?CLAUDE\.md|CLAUDE\.local\.md)")
    if all(match.folder for match in instructions):
        taken = {match.folder for match in instructions}
        instructions += [match for match in loader.matches(r"AGENTS\.md") if match.folder not in taken]
    for match, _ in wanted(instructions):
        load = Load(agent=agent, when=match.when)
        loader.add_with_imports(load, match.path, "instructions", Markdown.without_comments, CLAUDE_IMPORT_HOPS)
    for match, document in wanted(loader.matches(r"\.claude/rules/.+\.md")):
        load = Load(agent=agent, when=_for_files(document, "paths") or match.when)
        loader.add_with_imports(load, match.path, "rule", Markdown.without_comments, CLAUDE_IMPORT_HOPS)

    loader.add_skills(agent, r"\.claude", CLAUDE_DESCRIPTION_CHARACTERS)
    for match in loader.matches(r"\.claude/commands/.+\.md"):
        loader.add_skill(agent, match, _stem(match.path), CLAUDE_DESCRIPTION_CHARACTERS)
    for match in loader.matches(r"\.claude/agents/.+\.md"):
        if (subagent := loader.read(match.path)) and (name := subagent.value("name")):
            loader.add_listed(Load(agent=agent, when=match.when), subagent, "subagent", str(name), ("description",))
            load = Load(agent=agent, when="when it is started")
            loader.add(load, subagent, "subagent", subagent.body(), name=f"subagent {name}")
    _auto_memory(loader, agent)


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
    configured = loader.settings(".codex/config.toml").get("project_doc_max_bytes")
    cap = configured if isinstance(configured, int) else CODEX_BYTES
    # Of the two names in one folder, the override sorts last and so wins.
    chosen = {match.folder: match for match in loader.matches(r"AGENTS(?:\.override)?\.md")}
    sizes: dict[str, int] = {}
    for folder, match in chosen.items():
        if document := loader.read(match.path):
            whole = document.whole()
            room = cap - sum(size for above, size in sizes.items() if folder.startswith(above))
            sizes[folder] = len(whole.literal.encode(errors="replace"))
            load = Load(agent="Codex", when=f"when started in {folder}" if folder else "")
            cut = f"{room:,} bytes, of {sizes[folder]:,}" if sizes[folder] > room else ""
            loader.add(load, document, "instructions", first_bytes(whole, room), cut=cut)
    loader.add_skills("Codex", r"\.codex|\.agents")


def _gemini_cli(loader: Loader) -> None:
    agent = "Gemini CLI"
    names = strings(table(loader.settings(".gemini/settings.json").get("context")).get("fileName")) or ["GEMINI.md"]
    for name in names:
        matches = loader.matches(re.escape(name))
        if not matches and "\0" not in name and loader.files.exists(loader.path(name)):
            matches = [PathMatch(loader.path(name), "")]
        for match in matches:
            load = Load(agent=agent, when=match.when)
            loader.add_with_imports(load, match.path, "instructions", Markdown.whole, GEMINI_IMPORT_HOPS)
    loader.add_skills(agent, r"\.gemini")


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
    loader.add_skills(agent, r"\.cursor")


def _copilot(loader: Loader) -> None:
    agent = "Copilot"
    _add_whole(loader, agent, loader.matches(r"(?:\.github/copilot-instructions|AGENTS)\.md", nested=False))
    for match in loader.matches(r"\.github/instructions/.+\.instructions\.md", nested=False):
        if document := loader.read(match.path):
            when = _for_files(document, "applyTo") if strings(document.value("applyTo")) else "when it is attached"
            loader.add(Load(agent=agent, when=when), document, "rule", document.body())
    loader.add_skills(agent, r"\.github")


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
