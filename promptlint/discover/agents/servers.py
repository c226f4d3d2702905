"""The MCP servers in agents' settings, and where their snapshots are kept."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptlint.discover.agents.loader import Loader
from promptlint.discover.agents.settings import plain_data, table
from promptlint.discover.agents.tool_loading import Entry, asks_to_be_loaded, defers, is_enabled, takes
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
    for relative, (_, key) in CONFIGS.items():
        path, entries = loader.path(relative), list(filter(is_enabled, _entries(loader, relative)))
        snapshots = {entry.name: _snapshot(loader, entry.name) for entry in entries}
        taken = {
            entry.name: [tool for tool in _recorded(loader, snapshots[entry.name]) if takes(entry, tool["name"])]
            for entry in entries
        }
        all_tools = [tool for tools in taken.values() for tool in tools]
        for entry in entries:
            listed = fields_of(field(loader.documents(path)[0], key))
            tools, deferred = taken[entry.name], defers(entry, all_tools)
            server = ConfiguredServer(
                name=entry.name,
                agent=entry.agent,
                span=listed.entries[entry.name].location.span if listed else Span(path),
                deferred=deferred,
                snapshot=snapshots[entry.name],
                tools=tuple(tool["name"] for tool in tools),
                up_front=tuple(tool["name"] for tool in tools if not deferred or asks_to_be_loaded(entry, tool)),
            )
            yield Server(server, entry.options)


def unloaded_tools(loader: Loader, servers: Sequence[ConfiguredServer]) -> dict[str, list[str]]:
    """By snapshot, the tools that every agent's settings turn off."""
    unloaded = {}
    for name in dict.fromkeys(entry.name for relative in CONFIGS for entry in _entries(loader, relative)):
        path = _snapshot(loader, name)
        taken = {tool for server in servers if server.name == name for tool in server.tools}
        if path and (names := [tool["name"] for tool in _recorded(loader, path) if tool["name"] not in taken]):
            unloaded[path] = names
    return unloaded


def _entries(loader: Loader, relative: str) -> list[Entry]:
    agent, key = CONFIGS[relative]
    own = loader.settings(relative)
    settings = loader.claude_settings() if agent == "Claude Code" else own
    listed = table(own.get(key)).items()
    return [Entry(agent, name, options, settings) for name, options in listed if isinstance(options, dict)]


def _recorded(loader: Loader, snapshot: str | None) -> list[dict[str, Json]]:
    tools = plain_data(loader.documents(snapshot)).get("tools") if snapshot else None
    return [tool for tool in tools if isinstance(table(tool).get("name"), str)] if isinstance(tools, list) else []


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
