import json
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from editing import uri_of
from samples import BLOATED, CHECKOUT, LEAN, LONG, agent_with, json_prompt, prose, tool, yaml_prompt


def test_each_kind_of_file_gets_the_findings_of_the_command_line(scratch, start):
    files = {
        "agent.py": BLOATED + agent_with([tool(f"find_{number}", prose(12)) for number in range(6)]),
        "agent.yaml": yaml_prompt(),
        "agent.json": json_prompt(),
        "agent.toml": f"system_prompt = {json.dumps(LONG)}\n",
        "CLAUDE.md": f"# Orders\n\n{prose(150)}\n",
    }
    scratch.write(files)
    expected = scratch.findings()
    client = start()
    for name in files:
        client.open(name)
        found = [
            (each["code"], each["range"]["start"]["line"] + 1, each["message"].splitlines()[0], each["severity"])
            for each in client.diagnostics(name)
            if not each.get("tags")
        ]
        assert found
        assert found == [
            (each["rule"], each["line"], each["message"], {"error": 1, "warning": 2, "hint": 4}[each["severity"]])
            for each in expected
            if each["path"] == name
        ]
        assert client.hints(name)


def test_a_message_has_the_notes_and_fixes_of_the_terminal(scratch, start):
    scratch.write({"agent.py": (CHECKOUT / "tests/editors/agent.py").read_text(encoding="utf-8")})
    said = " ".join(scratch.run("--show-hints").out.split())
    client = start()
    client.open("agent.py")
    marks = [mark for mark in client.diagnostics("agent.py") if not mark.get("tags")]
    lines = [line for mark in marks for line in mark["message"].splitlines()[1:]]
    assert {"fix", "unsafe fix"} <= {line.partition(":")[0] for line in lines}
    assert all(f"= {line}" in said for line in lines)


def test_a_size_warning_underlines_only_the_start_of_its_text(scratch, start):
    files = {"agent.py": BLOATED, "CLAUDE.md": f"\n# Orders\n\n{prose(300)}\n", "agent.json": json_prompt()}
    starts = {"agent.py": '"""You are a support agent.', "CLAUDE.md": "# Orders", "agent.json": '"You are a'}
    scratch.write(files)
    client = start()
    for name, first_words in starts.items():
        client.open(name)
        (warning,) = [mark for mark in client.diagnostics(name) if mark["severity"] == 2]
        marked = client.covered(name, warning["range"])
        assert marked.startswith(first_words) and len(marked) <= 100 and "\n" not in marked
    assert client.actions("agent.py", "region 20") == []


def test_findings_follow_the_unsaved_buffer_and_link_to_their_rule(scratch, start):
    scratch.write({"agent.py": LEAN})
    client = start()
    client.open("agent.py")
    assert client.rules("agent.py") == []

    client.change("agent.py", BLOATED)
    (found,) = [each for each in client.diagnostics("agent.py") if each["code"] == "oversized-prompt"]
    assert "per 1,000 requests" in found["message"]
    page = Path(unquote(urlparse(found["codeDescription"]["href"]).path))
    assert page.read_text().strip() == scratch.run("rule", "oversized-prompt").out.strip()
    assert Path("agent.py").read_text() == LEAN

    shutil.rmtree(page.parent)
    served = client.request("promptlint/rule", name="oversized-prompt")
    client.change("agent.py", BLOATED + "\n")
    assert "oversized-prompt" in client.rules("agent.py")
    assert page.read_text().strip() == served

    client.close("agent.py")
    client.until(lambda: client.published[uri_of("agent.py")]["diagnostics"] == [])
    client.open("agent.py", BLOATED)
    assert "oversized-prompt" in client.rules("agent.py")

    client.open("never saved.py", BLOATED)
    assert "oversized-prompt" in client.rules("never saved.py")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_are_in_the_negotiated_encoding(scratch, start, encoding):
    statement = f'título = "🙂"; SYSTEM_PROMPT = """{LONG}"""\n'
    texts = {
        "plain.py": statement,
        "marked.py": "\ufeff" + statement,
        "separators.py": ("# a\u2028b \x0c c\n" + statement).replace("\n", "\r\n"),
    }
    scratch.write({name: text.encode() for name, text in texts.items()})
    client = start(encoding=encoding)
    assert client.capabilities["positionEncoding"] == encoding
    for name in texts:
        client.open(name)
        quotes = client.position(name, '"""')
        assert client.diagnostics(name)[0]["range"]["start"] == quotes
        assert [hint["position"] for hint in client.hints(name)] == [quotes]
        assert "system prompt" in client.hover(name, '"""')
        assert client.hover(name, ' """') is None


def test_typing_is_debounced(scratch, start):
    scratch.write({"agent.py": LEAN})
    client = start(options={"debounce": 1000})
    client.open("agent.py")
    for length in range(10):
        client.change("agent.py", BLOATED + "#" * length)
    assert "oversized-prompt" in client.rules("agent.py")
    assert [each["version"] for each in client.sent("textDocument/publishDiagnostics")] == [1, 11]


def test_the_result_of_an_overtaken_check_is_dropped(scratch, start):
    scratch.write({"agent.py": BLOATED})
    client = start()
    client.open("agent.py", wait=False)
    client.change("agent.py", LEAN)
    assert client.rules("agent.py") == []
    assert [each["version"] for each in client.sent("textDocument/publishDiagnostics")] == [2]


def test_what_the_command_line_passes_by_is_left_alone(scratch, start):
    scratch.write({"tests/test_agent.py": BLOATED, "old/agent.py": BLOATED, "promptlint.toml": 'exclude = ["old/"]'})
    client = start()
    client.notify(
        "textDocument/didOpen", textDocument={"uri": "untitled:1", "languageId": "", "version": 1, "text": BLOATED}
    )
    for name in ("tests/test_agent.py", "old/agent.py"):
        client.open(name)
        assert client.diagnostics(name) == client.hints(name) == []
    assert client.sent("window/showMessage") == []
