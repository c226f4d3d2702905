"""Which of an MCP server's tools each agent takes, and which of them it loads before they are needed."""

import json
import re
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import urlsplit

from promptlint.discover.agents.settings import flag, strings, table
from promptlint.model import Json

ALWAYS_LOAD = "anthropic/alwaysLoad"
# With `ENABLE_TOOL_SEARCH=auto`, Claude Code defers tools once they fill this much of the context.
AUTO_PERCENT = 10
CONTEXT_TOKENS = 200_000
LONG_CONTEXT_TOKENS = 1_000_000
CHARACTERS_PER_TOKEN = 3


class Entry(NamedTuple):
    """A server in one agent's settings."""

    agent: str
    name: str
    options: dict[str, Json]
    settings: dict[str, Json]
    """The agent's own."""


def is_enabled(entry: Entry) -> bool:
    name, settings = entry.name, entry.settings
    if entry.options.get("disabled") is True or entry.options.get("enabled") is False:
        return False
    if entry.agent == "Claude Code":
        return name not in strings(settings.get("disabledMcpjsonServers")) and not _denies(settings, f"mcp__{name}")
    lists = table(settings.get("mcp")) if entry.agent == "Gemini CLI" else {}
    return _passes(name, lists.get("allowed") or None, lists.get("excluded"))


def takes(entry: Entry, tool: str) -> bool:
    options = entry.options
    if entry.agent == "Claude Code":
        return not _denies(entry.settings, f"mcp__{entry.name}__{tool}")
    if entry.agent == "Codex":
        return _passes(tool, options.get("enabled_tools"), options.get("disabled_tools"))
    return entry.agent != "Gemini CLI" or _passes(tool, options.get("includeTools"), options.get("excludeTools"))


def defers(entry: Entry, all_tools: list[dict[str, Json]]) -> bool:
    """`all_tools` are those that the agent takes from any server."""
    if entry.agent != "Claude Code":
        return entry.agent == "Codex"
    settings, environment = entry.settings, table(entry.settings.get("env"))
    is_ruled_out = flag(environment.get("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS")) or _denies(settings, "ToolSearch")
    if is_ruled_out or entry.options.get("alwaysLoad") is True:
        return False
    search = environment.get("ENABLE_TOOL_SEARCH")
    if search in (None, ""):
        return _is_anthropics(environment.get("ANTHROPIC_BASE_URL"))
    if auto := re.fullmatch(r"auto(?::(\d{1,3}))?", str(search)):
        context = LONG_CONTEXT_TOKENS if str(settings.get("model")).endswith("[1m]") else CONTEXT_TOKENS
        shown = [[tool.get(key) for key in ("name", "description", "inputSchema")] for tool in all_tools]
        return len(json.dumps(shown)) / CHARACTERS_PER_TOKEN >= context * int(auto[1] or AUTO_PERCENT) / 100
    return flag(search) is not False


def asks_to_be_loaded(entry: Entry, tool: dict[str, Json]) -> bool:
    return entry.agent == "Claude Code" and table(tool.get("_meta")).get(ALWAYS_LOAD) is True


def _passes(name: str, allowed: Json, refused: Json) -> bool:
    return name not in strings(refused) and (allowed is None or name in strings(allowed))


def _denies(settings: dict[str, Json], tool: str) -> bool:
    """A rule that names a whole tool takes it out of the context."""
    return any(fnmatchcase(tool, rule) for rule in strings(table(settings.get("permissions")).get("deny")))


def _is_anthropics(url: Json) -> bool:
    """Behind a proxy, tool search is off unless it is asked for."""
    try:
        return not url or urlsplit(str(url)).hostname == "api.anthropic.com"
    except ValueError:
        return False
