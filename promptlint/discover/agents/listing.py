"""Lists the files that a coding agent may load. Agents ignore .gitignore and follow links, so a walk is not enough."""

import os
from collections.abc import Iterator

from msgspec import Struct

from promptlint.project.files import Files
from promptlint.project.globs import Globs

NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".cursorrules", ".mcp.json")
# In each agent's folder: the files that it reads, and the folders whose Markdown it reads.
FOLDERS = {
    ".claude": (
        "CLAUDE.md",
        "AGENTS.md",
        "settings.json",
        "settings.local.json",
        "rules",
        "skills",
        "commands",
        "agents",
    ),
    ".codex": ("config.toml", "skills"),
    ".agents": ("skills",),
    ".gemini": ("settings.json", "skills"),
    ".cursor": ("mcp.json", "rules", "skills"),
    ".github": ("copilot-instructions.md", "instructions", "skills"),
    ".vscode": ("mcp.json",),
}
MEMORY_INDEX = "MEMORY.md"


class AgentFiles(Struct, frozen=True):
    base: str
    """Where agents are taken to start."""
    paths: list[str]
    """Relative to that, with forward slashes."""
    memory: list[str]
    """The absolute paths of the Markdown files in the folders of auto memory."""


def list_agent_files(files: Files) -> AgentFiles:
    project = files.project
    memory = _memory_folders(files)
    base = _base(files, memory)
    prefix = os.path.join(base, "")
    names = tuple(os.sep + name for name in NAMES)
    hidden = os.sep + "."
    walked = [path for path in project.files if path.endswith(names) or hidden in path[len(base) :]]
    # Files that are ignored or linked lie beside the others.
    folders = {base, *(os.path.dirname(path) for path in walked if path.endswith(names))}
    probed = {os.path.join(folder, name) for folder in folders for name in NAMES}
    for folder, entries in FOLDERS.items():
        if os.path.isdir(prefix + folder):
            probed.update(path for entry in entries for path in _markdown_in(os.path.join(base, folder, entry), files))
    excluded = Globs(project.root, project.settings.exclude)
    found = {
        *walked,
        *(path for path in probed.difference(walked) if files.exists(path) and not excluded.matches(path)),
    }
    paths = (path.removeprefix(prefix).replace(os.sep, "/") for path in found if path.startswith(prefix))
    return AgentFiles(
        base,
        sorted(path for path in paths if not path.startswith(".claude/worktrees/")),
        sorted(path for folder in memory for path in _notes_in(folder)),
    )


def _base(files: Files, memory: set[str]) -> str:
    project = files.project
    base = project.root
    others = [target for target in project.targets if target not in memory and os.path.dirname(target) not in memory]
    if memory and not project.config.is_project and len(others) == 1 and os.path.isdir(others[0]):
        return others[0]
    # A folder such as ~/.claude, or one inside it, keeps the meaning that its name gives it.
    steps = base.split(os.sep)
    inside = [index for index, step in enumerate(steps) if step in FOLDERS]
    if inside and (not project.config.is_project or inside[-1] == len(steps) - 1):
        return os.sep.join(steps[: inside[-1]])
    return base


def _memory_folders(files: Files) -> set[str]:
    """Auto memory lies outside the project, so it is only read if the user names it. A project's config cannot."""
    project = files.project
    named = {
        os.path.dirname(target) if target.endswith(os.sep + MEMORY_INDEX) else target for target in project.targets
    }
    folders = {folder for folder in named if os.path.basename(folder) == "memory"}
    return {
        folder
        for folder in folders
        if os.path.isfile(os.path.join(folder, MEMORY_INDEX)) and os.access(folder, os.R_OK)
    }


def _notes_in(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.name.endswith(".md") and entry.is_file(follow_symlinks=False)]


def _markdown_in(top: str, files: Files) -> Iterator[str]:
    """`top` itself too, which may be a file."""
    yield top
    is_skills = os.path.basename(top) == "skills"
    seen = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or not files.project.holds(real):
            subfolders.clear()
            continue
        seen.add(real)
        subfolders.sort()
        if is_skills:
            yield from (os.path.join(folder, name, "SKILL.md") for name in subfolders)
            return
        yield from (os.path.join(folder, name) for name in names if name.endswith((".md", ".mdc")))
