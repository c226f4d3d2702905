"""`promptlint snapshot`, against real servers that are written with the `mcp` SDK."""

import io
import json
import os
import socket
import subprocess
import sys

import pytest
from samples import tool

SERVER = """
import os, socket, sys
from mcp.server import MCPServer

open("started", "w").close()
server = MCPServer("shop", instructions="Ask for the order number first.")

@server.tool(description=f"Find an order. {os.getenv('SHOP_TOKEN')} Region: {os.getenv('REGION')}")
def find_order(number: str) -> str: ...

@server.tool(description="Refund an order, once its customer has asked for that in writing. " * 30)
def refund(number: str, amount: float) -> str: ...

if len(sys.argv) == 1:
    server.run()
else:
    import uvicorn
    from starlette.responses import Response

    inner = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()

    async def app(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", b"Bearer open-sesame") in scope["headers"]
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([socket.socket(fileno=int(sys.argv[2]))])
"""
SHOP = {"command": sys.executable, "args": ["../server.py"]}


def configure(scratch, **servers):
    return scratch.write({"../server.py": SERVER, ".mcp.json": json.dumps({"mcpServers": servers}, indent=2)})


def recorded(scratch, name):
    return json.loads((scratch.path / ".promptlint" / "snapshots" / f"{name}.json").read_text())


def servers(scratch):
    return {each["name"]: each for each in scratch.run("report", "--output-format", "json").json["servers"]}


def test_stdio_server_is_recorded_without_secrets_and_linted_offline(scratch, monkeypatch):
    monkeypatch.setenv("MY_SHOP", "open-sesame")
    configure(scratch, shop={**SHOP, "env": {"SHOP_TOKEN": "${MY_SHOP}", "REGION": "${UNSET_REGION:-northern}"}})
    assert not servers(scratch)["shop"]["measured"] and not (scratch.path / "started").exists()
    assert "not measured" in scratch.run("report").out

    outcome = scratch.run("snapshot", "--yes")
    assert outcome.code == 0 and "../server.py" in outcome.out and "recorded 2 tools" in outcome.out
    snapshot = recorded(scratch, "shop")
    assert snapshot["promptlint-snapshot"] == 1
    assert snapshot["tools"][0]["description"] == "Find an order. [hidden] Region: northern"
    assert "open-sesame" not in outcome.out + json.dumps(snapshot)

    shop = servers(scratch)["shop"]
    assert shop["tools"] == 2 and shop["always_loaded"]["tokens"] < 30 < shop["tokens"]
    assert "verbose-tool-description" in scratch.rules()
    scratch.run("check", "--fix", "--unsafe-fixes")
    assert recorded(scratch, "shop") == snapshot


@pytest.mark.skipif(os.name == "nt", reason="hands a socket to the server")
@pytest.mark.parametrize(("kind", "path"), [("http", "mcp"), ("sse", "sse")])
def test_remote_server(scratch, kind, path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        entry = {"type": kind, "url": f"http://127.0.0.1:{listener.getsockname()[1]}/{path}"}
        configure(scratch, locked=entry, shop={**entry, "headers": {"Authorization": "Bearer open-sesame"}})
        command = [sys.executable, "../server.py", kind, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                outcome = scratch.run("snapshot", "--yes")
            finally:
                process.kill()
    assert outcome.code == 1 and "401" in outcome.out and "open-sesame" not in outcome.out
    assert [each["name"] for each in recorded(scratch, "shop")["tools"]] == ["find_order", "refund"]


@pytest.mark.skipif(os.name == "nt", reason="asks after a process with a signal")
def test_server_that_hangs_is_stopped_and_its_old_snapshot_kept(scratch):
    hang = "import os, time; print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(600)"
    configure(scratch, stuck={"command": sys.executable, "args": ["-c", hang]}, absent={"command": "no-such-program"})
    scratch.write({".promptlint/snapshots/stuck.json": '{"promptlint-snapshot": 1, "tools": []}'})
    outcome = scratch.run("snapshot", "--yes", "--timeout", "1")
    assert outcome.code == 1 and "no answer within 1 s" in outcome.out and outcome.out.count("not recorded") == 2
    assert recorded(scratch, "stuck")["tools"] == []
    with pytest.raises(ProcessLookupError):
        os.kill(int((scratch.path / "pid").read_text()), 0)


def test_failure_names_its_cause_but_no_secret(scratch):
    crash = ["-c", "import sys; sys.exit('rejected ' + ' '.join(sys.argv[1:]))", "--api-key", "open-sesame"]
    configure(
        scratch,
        crash={"command": sys.executable, "args": [*crash, "postgres://me:hunter2hunter@localhost/db"]},
        unset={**SHOP, "env": {"KEY": "${NOT_SET_ANYWHERE}"}},
    )
    out = scratch.run("snapshot", "--yes").out
    assert "rejected --api-key [hidden] postgres://me:[hidden]@" in out and "NOT_SET_ANYWHERE is not set" in out
    assert "open-sesame" not in out and "hunter2" not in out


@pytest.mark.parametrize(("answer", "code", "started"), [("y\n", 0, True), ("\n", 0, False), ("", 2, False)])
def test_nothing_starts_without_a_yes(scratch, monkeypatch, answer, code, started):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    outcome = configure(scratch, shop=SHOP).run("snapshot")
    assert outcome.out.index("server.py") < outcome.out.index("Start it?")
    assert (outcome.code, (scratch.path / "started").exists()) == (code, started)


def test_each_agents_settings_are_read(scratch):
    scratch.write(
        {
            ".vscode/mcp.json": '{"servers": {"a": {"command": "a"}, /* later */ }}',
            ".cursor/mcp.json": '{"mcpServers": {"b": {"command": "b"}, "off": {"command": "b", "disabled": true}}}',
            ".gemini/settings.json": '{"mcpServers": {"c": {"command": "c"}}}',
            ".codex/config.toml": '[mcp_servers.d]\ncommand = "d"',
        }
    )
    agents = {name: each["agent"] for name, each in servers(scratch).items()}
    assert agents == {"a": "Copilot", "b": "Cursor", "c": "Gemini CLI", "d": "Codex"}


def test_name_cannot_lead_out_of_the_folder(scratch):
    assert configure(scratch, **{"../../Shop": SHOP}).run("snapshot", "--yes").code == 0
    assert len(list((scratch.path / ".promptlint" / "snapshots").glob("shop-*.json"))) == 1
    assert servers(scratch)["../../Shop"]["measured"]


def test_refusals(scratch):
    assert "no MCP servers are configured" in scratch.run("snapshot").err
    assert "did you mean `shop`" in configure(scratch, shop=SHOP).run("snapshot", "shopp").err
    scratch.write({".promptlint/snapshots/shop.json": '{"promptlint-snapshot": 2}'})
    assert scratch.rules() == ["unreadable-file"] and not servers(scratch)["shop"]["measured"]
    assert ".mcp.json:1: invalid JSON" in scratch.write({".mcp.json": "{oops"}).run("snapshot").err


@pytest.mark.parametrize(("options", "severity"), [({}, "hint"), ({"alwaysLoad": True}, "warning")])
def test_heavy_server_warns_only_if_its_tools_are_loaded(scratch, options, severity):
    tools = [tool(f"find_{number}", parameters=20) for number in range(25)]
    served = [{"name": each["name"], "description": "Find it.", "inputSchema": each["input_schema"]} for each in tools]
    scratch.write({".promptlint/snapshots/shop.json": json.dumps({"promptlint-snapshot": 1, "tools": served})})
    [finding] = configure(scratch, shop={**SHOP, **options}).findings("--select", "always-on-tools")
    assert finding["severity"] == severity
