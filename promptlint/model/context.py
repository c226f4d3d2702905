"""What a coding agent loads into its context: instruction files, listed skills and MCP servers."""

from typing import Literal

from msgspec import Struct

from promptlint.model.text import Span, Text

ContextKind = Literal["instructions", "rule", "memory", "skill", "subagent", "description"]
"""A `description` is the line by which a skill, subagent or rule is listed. Its body is an entry of its own."""

# Each agent, with the provider whose models it runs on. None where the user chooses.
AGENTS = {"Claude Code": "anthropic", "Codex": "openai", "Gemini CLI": "gemini", "Cursor": None, "Copilot": None}


class Load(Struct, frozen=True, kw_only=True):
    """How one agent takes in a file."""

    agent: str
    when: str = ""
    """What makes it load, such as `when the skill is used`. Empty if every session starts with it."""
    imported_by: str | None = None
    text: Text | None = None
    """What this agent sees, if that is less than `ContextFile.text`."""


class ContextFile(Struct, frozen=True, kw_only=True):
    name: str
    kind: ContextKind
    span: Span
    text: Text
    """The most that any agent sees of it. Each piece is a stretch of the file."""
    loads: tuple[Load, ...]
    notes: tuple[str, ...] = ()
    """What was cut off, and the imports that were not followed."""
    is_cut: bool = False
    """An agent reads only the start of it."""
    at_least: bool = False
    """It imports a file outside the project, which is not read."""

    @property
    def always_loaded(self) -> bool:
        return any(not load.when for load in self.loads)

    def always_loaded_by(self, agent: str) -> bool:
        return any(load.agent == agent and not load.when for load in self.loads)

    def text_for(self, agent: str) -> Text:
        return next((load.text for load in self.loads if load.agent == agent and load.text), self.text)


class ConfiguredServer(Struct, frozen=True, kw_only=True):
    """An MCP server in an agent's settings, which say how to reach it but not what it serves."""

    name: str
    agent: str
    span: Span
    deferred: bool
    """The agent starts with the names of its tools, and loads a definition when it needs it."""
    snapshot: str | None = None
    """The file in which `promptlint snapshot` recorded its tools. Without one, it is not measured."""
    tools: tuple[str, ...] = ()
    """The recorded tools that the agent's settings let it have."""
    up_front: tuple[str, ...] = ()
    """Those of them whose definitions it starts with."""
