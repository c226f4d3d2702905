import re
from pathlib import Path

import pytest
from editing import Refused
from samples import BLOATED, CHECKOUT, call, json_prompt, prose, tool, yaml_prompt

AGENT = (CHECKOUT / "tests/editors/agent.py").read_text(encoding="utf-8")
TRIMMED = (CHECKOUT / "tests/editors/trimmed.py").read_text(encoding="utf-8")
FIX_ALL = "source.fixAll.promptlint"
DISPATCH = """
for block in reply.content:
    if block.type == "tool_use":
        if block.name == "find":
            print(block.input)
"""


def action(client, path, word, title):
    (found,) = [each for each in client.actions(path, word) if re.fullmatch(title, each["title"])]
    return found


def as_saved_on_windows(text):
    return text.replace("€", "€🙂").replace("\n", "\r\n")


@pytest.mark.parametrize("settings", [{}, {"encoding": "utf-8", "abilities": {}}], ids=["resolving", "plain"])
def test_a_fix_names_its_saving_and_edits_the_buffer(scratch, start, settings):
    scratch.write({"agent.py": ""})
    client = start(**settings)
    client.open("agent.py")
    # No wait: the action has to be worked out for this very text.
    client.change("agent.py", as_saved_on_windows(AGENT))
    trim = action(client, "agent.py", '"find_orders"', r"−\d+ tokens: trim the schema")
    assert trim["isPreferred"]
    assert [each["code"] for each in trim["diagnostics"]] == ["redundant-schema"]
    client.apply(trim)
    assert client.text("agent.py") == as_saved_on_windows(TRIMMED)
    assert "redundant-schema" not in client.rules("agent.py")
    assert Path("agent.py").read_text() == ""


def test_removable_text_is_faded_and_an_unsafe_fix_says_so(scratch, start):
    scratch.write({"agent.py": AGENT})
    client = start()
    client.open("agent.py")
    faded = client.faded("agent.py")
    assert any("Customer Email" in text for text in faded)
    assert {"It is important to note that ", "I would like you to "} <= set(faded)
    assert not any("customer_email" in text or "30 days" in text for text in faded)

    drop = action(client, "agent.py", "important to note", r"Unsafe, −\d+ tokens: drop the filler")
    assert not drop["isPreferred"]
    client.apply(drop)
    assert "\nUnused items can be returned" in client.text("agent.py")
    assert client.actions("agent.py", "import") == []


def test_fix_all_applies_only_the_safe_fixes_of_its_own_file(scratch, start):
    scratch.write({"agent.py": AGENT, "other.py": AGENT})
    client = start()
    client.open("agent.py")
    (fix_all,) = client.actions("agent.py", only=["source.fixAll"])
    assert fix_all["kind"] == FIX_ALL
    client.apply(fix_all)
    assert client.text("agent.py") == TRIMMED
    assert Path("other.py").read_text(encoding="utf-8") == AGENT
    assert client.actions("agent.py", only=[FIX_ALL]) == client.actions("agent.py", only=["refactor"]) == []


@pytest.mark.parametrize("is_open", [True, False])
def test_a_fix_can_edit_another_file(scratch, start, is_open):
    sender = call("tools=[FIND, OLD]", "from tools import FIND, OLD", DISPATCH)
    scratch.write({"agent.py": sender, "tools.py": f"FIND = {tool('find')}\nOLD = {tool('old', parameters=3)}\n"})
    client = start()
    client.open("tools.py")
    if is_open:
        client.open("agent.py")
        client.change("agent.py", "# Unsaved.\n" + sender)
    client.apply(action(client, "tools.py", "'old'", r"Unsafe, −\d+ tokens: take `old` out.*"))
    if is_open:
        assert client.text("agent.py") == "# Unsaved.\n" + sender.replace("[FIND, OLD]", "[FIND]")
    else:
        assert Path("agent.py").read_text() == sender.replace("[FIND, OLD]", "[FIND]")
    client.until(lambda: "unused-tool" not in client.rules("tools.py"))


def test_an_action_is_refused_once_the_text_has_changed(scratch, start):
    scratch.write({"agent.py": AGENT})
    client = start()
    client.open("agent.py")
    trim = action(client, "agent.py", '"find_orders"', ".*: trim the schema")
    client.change("agent.py", "\n" + AGENT)
    with pytest.raises(Refused, match="-32801"):
        client.apply(trim)


def test_a_finding_can_be_suppressed_where_a_comment_can_go(scratch, start):
    scratch.write(
        {"agent.py": BLOATED.replace("\n", "\r\n").encode(), "agent.yaml": yaml_prompt(), "a.json": json_prompt()}
    )
    client = start()
    for name, ending in (("agent.py", "\r\n"), ("agent.yaml", "\n")):
        client.open(name)
        before = client.text(name)
        client.apply(action(client, name, before[:6], "Suppress oversized-prompt here"))
        assert re.fullmatch(
            rf"# promptlint: ignore\[oversized-prompt<=\d+\]{ending}{re.escape(before)}", client.text(name)
        )
        assert "oversized-prompt" not in client.rules(name)
    client.open("a.json")
    assert "oversized-prompt" in client.rules("a.json")
    assert not [each for each in client.actions("a.json") if each["title"].startswith("Suppress")]


def test_what_a_fix_only_moves_is_not_faded(scratch, start):
    color = {"type": "string", "enum": ["red", "blue"], "title": "Color"}
    schema = {"type": "object", "$defs": {"Color": color}, "properties": {"color": {"$ref": "#/$defs/Color"}}}
    scratch.write({"agent.py": call("tools=[PAINT]", f"PAINT = { {**tool('paint'), 'input_schema': schema} }")})
    client = start()
    client.open("agent.py")
    faded = " ".join(client.faded("agent.py"))
    assert "$defs" in faded and "title" in faded
    assert not re.search("type|string|red|blue|ref", faded)


CHAT = f'''\
import anthropic

RULES = """You are a support agent.\n{prose(90)}"""
history = []
while True:
    history.append({{"role": "user", "content": input()}})
    reply = anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        system=RULES,
        messages=history,
    )
    history.append({{"role": "assistant", "content": reply.content}})
'''
CLOCKED = "from datetime import datetime\n" + CHAT.replace(
    "=RULES", '=f"It is {datetime.now()}.\\n{RULES}", cache_control={"type": "ephemeral"}'
)
SERVER = """\
import json
from mcp.server.fastmcp import FastMCP

server = FastMCP("shop")


@server.tool()
def list_orders() -> str:
    "List the open orders."
    return json.dumps(open_orders(), indent=2)
"""


@pytest.mark.parametrize(
    ("source", "rule", "lead"),
    [
        (CHAT, "uncached-prefix", "Unsafe, same words, −${:.2f}/1k requests: cache"),
        (CLOCKED, "cache-buster", "Unsafe, −${:.2f}/1k requests: "),
        (SERVER, "verbose-json", "Unsafe, same words: write the JSON compactly"),
    ],
    ids=["marker", "clock", "json"],
)
def test_a_cache_or_json_fix_makes_the_edit_of_the_command_line(scratch, start, source, rule, lead):
    scratch.write({"agent.py": source})
    (finding,) = [finding for finding in scratch.findings() if finding["rule"] == rule]
    client = start()
    client.open("agent.py")
    (offer, *_) = [offer for offer in client.actions("agent.py") if offer["diagnostics"][0]["code"] == rule]
    assert offer["title"].startswith(lead.format(finding["saving_usd_per_1000_requests"]))
    assert len(offer["title"]) <= 80
    assert not any("It is" in text for text in client.faded("agent.py"))
    client.apply(offer)
    scratch.run("--fix", "--unsafe-fixes", "--select", rule)
    assert client.text("agent.py") == Path("agent.py").read_text() != source
    assert rule not in client.rules("agent.py")


def test_a_withheld_fix_says_why_and_cannot_be_chosen(scratch, start):
    scratch.write({"agent.py": "# Generated by a tool. DO NOT EDIT.\n" + AGENT})
    client, plain = start(), start(abilities={})
    client.open("agent.py")
    plain.open("agent.py")
    withheld = action(client, "agent.py", '"find_orders"', "Trim the schema")
    assert "generated" in withheld["disabled"]["reason"]
    assert not {"edit", "data"} & withheld.keys()
    assert f"no fix: {withheld['disabled']['reason']}" in withheld["diagnostics"][0]["message"]
    assert client.faded("agent.py") == []
    assert not [offer for offer in plain.actions("agent.py", '"find_orders"') if "Trim" in offer["title"]]
