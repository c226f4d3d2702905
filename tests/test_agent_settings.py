"""The settings that change what a coding agent loads."""

import json
import sys

import pytest
from samples import prose

NAMES = ["find", "refund", "track", "cancel", "quote", "pack"]
SNAPSHOT = ".promptlint/snapshots/shop.json"


def report(scratch):
    outcome = scratch.run("report", "--no-compare", "--output-format", "json")
    assert outcome.code == 0, outcome.err
    return outcome.json


def always_loaded(scratch, agent):
    return {
        entry["path"]: entry["tokens"]
        for entry in report(scratch)["context"]
        if any(load["agent"] == agent and load["always_loaded"] for load in entry["loads"])
    }


def skill(folder, name, more=""):
    return {f"{folder}/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {'Do it well. ' * 9}\n{more}---\nGo."}


def listed(scratch, agent):
    return {path.split("/")[2] for path in always_loaded(scratch, agent) if path.endswith("SKILL.md")}


def test_claude_code_falls_back_on_both_agents_files(scratch):
    scratch.write({"AGENTS.md": "A.", ".claude/AGENTS.md": "B."})
    assert set(always_loaded(scratch, "Claude Code")) == {"AGENTS.md", ".claude/AGENTS.md"}
    assert set(always_loaded(scratch, "Codex")) == {"AGENTS.md"}
    assert set(always_loaded(scratch.write({"CLAUDE.local.md": "C."}), "Claude Code")) == {"CLAUDE.local.md"}


def test_codex_takes_the_first_name_that_has_text(scratch):
    config = 'project_doc_fallback_filenames = ["TEAM.md", ".agents.md"]'
    scratch.write({".codex/config.toml": config, ".agents.md": "A.", "AGENTS.override.md": "\n", "api/TEAM.md": "B."})
    assert set(always_loaded(scratch, "Codex")) == {".agents.md"}
    assert "api/TEAM.md" in [entry["path"] for entry in report(scratch)["context"]]
    assert set(always_loaded(scratch.write({"TEAM.md": "C."}), "Codex")) == {"TEAM.md"}
    assert set(always_loaded(scratch.write({"AGENTS.md": "D."}), "Codex")) == {"AGENTS.md"}


def test_copilot_loads_claudes_files_where_it_is_used(scratch):
    rules = {".claude/rules/all.md": "B.", ".claude/rules/sql.md": "---\npaths: ['*.sql']\n---\nC."}
    assert always_loaded(scratch.write({"CLAUDE.md": "A.", **rules}), "Copilot") == {}
    scratch.write({".github/copilot-instructions.md": "D.", "AGENTS.md": "E."})
    own = {".github/copilot-instructions.md", ".claude/rules/all.md"}
    assert set(always_loaded(scratch, "Copilot")) == own | {"CLAUDE.md", "AGENTS.md"}
    scratch.write({".vscode/settings.json": '{"chat.useClaudeMdFile": false, /**/ "chat.useAgentsMdFile": false}'})
    assert set(always_loaded(scratch, "Copilot")) == own


def test_skills_that_claude_code_does_not_list(scratch):
    for name in ("plain", "off", "mine", "brief", "back"):
        scratch.write(skill(".claude", name))
    scratch.write(skill(".claude", "manual", "disable-model-invocation: Yes\n"))
    scratch.write(skill(".claude", "scoped", "paths: '*.sql'\n"))
    states = {"off": "off", "mine": "user-invocable-only", "brief": "name-only", "back": "off"}
    scratch.write({".claude/settings.json": json.dumps({"skillOverrides": states})})
    scratch.write({".claude/settings.local.json": '{"skillOverrides": {"back": "on"}}'})
    weights = {path.split("/")[2]: tokens for path, tokens in always_loaded(scratch, "Claude Code").items()}
    assert set(weights) == {"plain", "brief", "back"} and weights["brief"] < 6 < weights["plain"]


def test_skills_that_agents_share(scratch):
    scratch.write(skill(".agents", "shared") | skill(".agents", "manual") | skill(".claude", "claudes"))
    scratch.write({".agents/skills/manual/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false"})
    assert (listed(scratch, "Codex"), listed(scratch, "Cursor")) == ({"shared"}, set())
    scratch.write({".cursorrules": "A.", ".gemini/settings.json": '{"skills": {"disabled": ["manual"]}}'})
    assert (listed(scratch, "Gemini CLI"), listed(scratch, "Cursor")) == ({"shared"}, {"shared", "manual", "claudes"})


def recorded(scratch, files):
    tools = [{"name": name, "description": prose(4), "inputSchema": {"type": "object"}} for name in NAMES]
    scratch.write({SNAPSHOT: json.dumps({"promptlint-snapshot": 1, "tools": tools})})
    return report(scratch.write(files))["servers"]


def for_claude(settings):
    return {".mcp.json": '{"mcpServers": {"shop": {"command": "x"}}}', ".claude/settings.json": json.dumps(settings)}


@pytest.mark.parametrize(
    ("settings", "deferred"),
    [
        ({"env": {"ENABLE_TOOL_SEARCH": "auto"}}, False),
        ({"env": {"ENABLE_TOOL_SEARCH": "auto:0"}}, True),
        ({"env": {"ENABLE_TOOL_SEARCH": "0"}}, False),
        ({"env": {"ANTHROPIC_BASE_URL": "https://proxy.example"}}, False),
        ({"env": {"ANTHROPIC_BASE_URL": "https://proxy.example", "ENABLE_TOOL_SEARCH": "true"}}, True),
        ({"env": {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"}}, True),
        ({"env": {"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}}, False),
        ({"permissions": {"deny": ["ToolSearch"]}}, False),
    ],
)
def test_when_claude_code_defers_tools(scratch, settings, deferred):
    [server] = recorded(scratch, for_claude(settings))
    assert (server["deferred"], server["always_loaded"]["tokens"] < server["tokens"]) == (deferred, deferred)


@pytest.mark.parametrize(
    "files",
    [
        for_claude({"disabledMcpjsonServers": ["shop"]}),
        for_claude({"permissions": {"deny": ["mcp__shop"]}}),
        {".gemini/settings.json": '{"mcpServers": {"shop": {}}, "mcp": {"excluded": ["shop"]}}'},
        {".codex/config.toml": "[mcp_servers.shop]\nenabled = false"},
    ],
)
def test_a_server_that_is_off_costs_nothing(scratch, files):
    assert recorded(scratch, files) == [] and scratch.rules() == []
    assert "always-on-tools" in scratch.write({".cursor/mcp.json": '{"mcpServers": {"shop": {}}}'}).rules()


@pytest.mark.parametrize(
    ("files", "number", "deferred"),
    [
        (
            {".codex/config.toml": '[mcp_servers.shop]\nenabled_tools = ["find", "pack"]\ndisabled_tools = ["pack"]'},
            1,
            True,
        ),
        ({".gemini/settings.json": '{"mcpServers": {"shop": {"excludeTools": ["find"]}}}'}, 5, False),
        (for_claude({"permissions": {"deny": ["mcp__shop__refund", "Bash(rm *)"]}}), 5, True),
    ],
)
def test_only_the_tools_that_are_on_count(scratch, files, number, deferred):
    [server] = recorded(scratch, files)
    assert (server["tools"], server["deferred"]) == (number, deferred) and "always-on-tools" not in scratch.rules()


PAGED_SERVER = """
import json, sys

pages = {None: ("find", "2"), "2": ("refund", ""), "": json.loads(sys.argv[1])}
for message in map(json.loads, sys.stdin):
    reply = {"error": {"code": -32602, "message": "no"}}
    if message["method"] == "initialize":
        about = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
        reply = {"result": about | {"serverInfo": {"name": "shop", "version": "1"}}}
    elif message["method"] == "tools/list" and (page := pages[message.get("params", {}).get("cursor")]):
        meta = {"anthropic/alwaysLoad": page[0] == "find", "trace": "private"}
        tool = {"name": page[0], "description": "Look it up. " * 40, "inputSchema": {"type": "object"}, "_meta": meta}
        reply = {"result": {"tools": [tool], "nextCursor": page[1]}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""


@pytest.mark.parametrize(("last_page", "number"), [(["track", None], 3), (["find", "2"], 2), (None, 2)])
def test_snapshot_follows_an_empty_cursor_and_keeps_always_load(scratch, last_page, number):
    entry = {"command": sys.executable, "args": ["../server.py", json.dumps(last_page)]}
    scratch.write({"../server.py": PAGED_SERVER, ".mcp.json": json.dumps({"mcpServers": {"shop": entry}})})
    assert scratch.run("snapshot", "--yes").code == 0 and "private" not in (scratch.path / SNAPSHOT).read_text()
    [server] = report(scratch)["servers"]
    assert server["tools"] == number and 0 < server["always_loaded"]["tokens"] - server["tokens"] / number < 30


# As the first release wrote it. Users have committed such files, so this must not be brought up to date.
FORMAT_1 = {
    "promptlint-snapshot": 1,
    "server": "shop",
    "serverVersion": "2.1",
    "serverInstructions": "Ask for the order number first.",
    "tools": [
        {
            "name": "find_order",
            "description": "Find an order, such as “Nº 7”.",
            "inputSchema": {"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]},
            "outputSchema": {"properties": {"result": {"type": "string"}}, "required": ["result"], "type": "object"},
        },
        {
            "name": "refund",
            "description": "Refund an order.",
            "inputSchema": {
                "type": "object",
                "properties": {"number": {"type": "string"}, "amount": {"default": 0, "type": "number"}},
                "required": ["number"],
            },
        },
    ],
}


def test_a_snapshot_of_the_first_release_opens_whole(scratch):
    written = json.dumps(FORMAT_1, indent=2, ensure_ascii=False).encode()
    document = report(scratch.write({SNAPSHOT: written, **for_claude({})}))
    [server] = document["servers"]
    assert (server["measured"], server["deferred"], server["tools"]) == (True, True, 2)
    assert server["tokens"] == pytest.approx(137, rel=0.15) and server["always_loaded"]["tokens"] < 25
    assert {entry["name"] for entry in document["tools"]} == {"find_order", "refund"}
    scratch.run("check", "--fix", "--unsafe-fixes")
    assert "unreadable-file" not in scratch.rules() and (scratch.path / SNAPSHOT).read_bytes() == written
