"""The MCP servers in agents' settings, and where their snapshots are kept."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from promptlint.discover.agents.loader import Loader
from promptlint.discover.agents.settings import plain_data, table
from promptlint.errors import UnreadableError
from promptlint.model import ConfiguredServer, Json, Span
from promptlint.project.cache import digest
from promptlint.values.types import field, fields_of

SNAPSHOT_FOLDER = os.path.join(".promptlint", "snapshots")
SNAPSHOT_MARKER = "promptlint-snapshot"
SNAPSHOT_VERSION = 1

# Each file, with its agent and the key that holds the servers.
CONFIGS = {
    ".mcp.json": ("Claude Code", "mcpServers"),
    ".codex/config.toml": ("Codex", "mcp_servers"),
    ".gemini/settings.json": ("Gemini CLI", "mcpServers"),
    ".cursor/mcp.json": ("Cursor", "mcpServers"),
    ".vscode/mcp.json": ("Copilot", "servers"),
}


class Server(NamedTuple):
    model: ConfiguredServer
    entry: dict[str, Json]
    """As written, secrets included. It is never cached."""


def configured_servers(loader: Loader) -> Iterator[Server]:
    claude = [loader.settings(f".claude/{name}.json") for name in ("settings", "settings.local")]
    searches_tools = all(
        table(settings.get("env")).get("ENABLE_TOOL_SEARCH") not in ("false", False) for settings in claude
    )
    for relative, (agent, key) in CONFIGS.items():
        path = loader.path(relative)
        for name, entry in table(loader.settings(relative).get(key)).items():
            if not isinstance(entry, dict) or entry.get("disabled") is True or entry.get("enabled") is False:
                continue
            listed = fields_of(field(loader.documents(path)[0], key))
            server = ConfiguredServer(
                name=name,
                agent=agent,
                span=listed.entries[name].location.span if listed else Span(path),
                deferred=agent == "Claude Code" and searches_tools and entry.get("alwaysLoad") is not True,
                snapshot=_snapshot(loader, name),
            )
            yield Server(server, entry)


def snapshot_path(base: str, name: str) -> str:
    """A name that is not safe as a file's on every system gets a suffix, which keeps it apart from others."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:60]
    return os.path.join(
        base, SNAPSHOT_FOLDER, f"{name}.json" if name and safe == name else f"{safe}-{digest(name)[:6]}.json"
    )


def _snapshot(loader: Loader, name: str) -> str | None:
    path = snapshot_path(loader.listing.base, name)
    if not loader.files.exists(path):
        return None
    try:
        version = plain_data(loader.documents(path)).get(SNAPSHOT_MARKER)
        if version != SNAPSHOT_VERSION:
            raise UnreadableError(f"not a snapshot of format {SNAPSHOT_VERSION}; run `promptlint snapshot` again")
    except UnreadableError as error:
        loader.note_unreadable(path, error)
        return None
    return path
