"""Inlay hints, code lenses, hovers, the file's total and the report."""

import re

from editing import uri_of
from samples import BLOATED, LEAN, call, listed, prose, tool

SECTIONS = f'SYSTEM_PROMPT = """You are a support agent.\n## Tone\nBe kind.\n## Regions | <b>\n{prose(5)}\n"""\n'
AGENT = call(
    "system=SYSTEM_PROMPT, tools=TOOLS", f"{SECTIONS}TOOLS = {listed([tool('find', parameters=2)])}", "f(reply)"
)
SENDER = call("system=SYSTEM_PROMPT", "from texts import SYSTEM_PROMPT")


def tokens(entry):
    return f"{'~' * entry['estimated']}{entry['tokens']:,} tokens"


def test_everything_is_weighed_as_in_the_report_flagged_or_not(scratch, start):
    scratch.write({"agent.py": AGENT})
    report = scratch.run("report", "--output-format", "json").json
    (prompt,), (found,), (request,) = report["prompts"], report["tools"], report["requests"]
    client = start()
    client.open("agent.py")

    assert "oversized-prompt" not in client.rules("agent.py")
    assert client.labels("agent.py") == [tokens(prompt), tokens(found)]
    amount = f"{'~' * request['estimated']}${request['cost']['usd_per_1000_requests']:.2f}"
    price = f"at least {amount} per 1,000 requests, uncached, on claude-sonnet-4-6"
    assert client.lenses("agent.py") == [
        f"at least {tokens(request)} on every request · {price} · not counted: input()"
    ]
    assert f"| ≥ {amount} |" in client.hover("agent.py", "create(")
    assert "Not counted: input" in client.hover("agent.py", "create(")
    assert client.totals[uri_of("agent.py")] == tokens({**prompt, "tokens": prompt["tokens"] + found["tokens"]})

    sections = client.hover("agent.py", "Be kind")
    assert "| Part | Line | Tokens | Uncached | Cached |" in sections
    assert "| Tone | 4 |" in sections
    assert "| Regions &#124; &#60;b&#62; |" in sections
    assert "caches a request only from" in sections
    assert "| filter_1 |" in client.hover("agent.py", '"find"')
    assert "| tool preamble |" in client.hover("agent.py", "messages.create")
    assert client.hover("agent.py", "import") is None

    client.change("agent.py", AGENT.replace("claude-sonnet-4-6", "home-made").replace('"find"', '"unsaved_name"'))
    client.eventually(lambda: "· no price for home-made" in client.lenses("agent.py")[0])
    assert "unsaved_name" in client.request("promptlint/report", uri=uri_of("agent.py"))


def test_the_report_needs_no_open_file(scratch, start):
    scratch.write({"agent.py": AGENT})
    assert 'data-path="agent.py"' in start().request("promptlint/report", uri=uri_of("."))


def test_the_report_judges_a_nested_project_by_its_own_config(scratch, start):
    scratch.write(
        {"promptlint.toml": "", "inner/promptlint.toml": 'ignore = ["oversized-prompt"]', "inner/a.py": BLOATED}
    )
    client = start()
    assert "oversized-prompt" not in client.request("promptlint/report", uri=uri_of("."))
    scratch.write({"inner/promptlint.toml": ""})
    assert "oversized-prompt" in client.request("promptlint/report", uri=uri_of("."))


def test_context_files_say_when_they_are_loaded(scratch, start):
    skill = "---\nname: ship\ndescription: Use it to ship an order.\n---\nPack it, then post it.\n"
    scratch.write(
        {"CLAUDE.md": "# Rules\nSee @notes.md\n", "notes.md": prose(3), ".claude/skills/ship/SKILL.md": skill}
    )
    client = start()
    client.open("CLAUDE.md")
    client.open(".claude/skills/ship/SKILL.md")
    assert [label.partition("tokens ")[2] for label in client.labels("CLAUDE.md")] == ["in every session"]
    assert "Claude Code loads it in every session" in client.hover("CLAUDE.md", "Rules")
    loaded = {label.partition("tokens ")[2] for label in client.labels(".claude/skills/ship/SKILL.md")}
    assert loaded == {"in every session", "when loaded"}


def test_hints_and_lenses_can_be_turned_off(scratch, start):
    scratch.write({"agent.py": AGENT})
    client = start(options={"inlayHints": False})
    client.open("agent.py")
    assert (len(client.hints("agent.py")), len(client.lenses("agent.py"))) == (0, 1)
    client.notify("workspace/didChangeConfiguration", settings={"promptlint": {"codeLens": False}})
    assert (len(client.hints("agent.py")), len(client.lenses("agent.py"))) == (2, 0)
    client.notify("workspace/didChangeConfiguration", settings={"promptlint": {"codeLens": "no"}})
    assert "codeLens" in client.until(lambda: client.sent("window/showMessage"))[0]["message"]


def test_editing_a_constant_updates_the_files_that_use_it(scratch, start):
    scratch.write({"agent.py": SENDER, "texts.py": LEAN})
    client = start()
    client.open("agent.py")
    client.open("texts.py")
    lean = client.lenses("agent.py")
    client.received.clear()

    client.change("texts.py", BLOATED)
    client.until(lambda: client.sent("workspace/codeLens/refresh") and client.sent("workspace/inlayHint/refresh"))
    assert client.lenses("agent.py") != lean

    client.close("texts.py")
    client.eventually(lambda: client.lenses("agent.py") == lean)


def test_marks_move_with_the_text_until_it_is_checked(scratch, start):
    scratch.write({"agent.py": AGENT})
    client = start(options={"debounce": 60_000})
    client.open("agent.py")
    before = client.labels("agent.py")
    client.change("agent.py", "\n" + AGENT.replace("SYSTEM_PROMPT =", "PROMPT =").replace("Be kind.", "Be\nvery kind."))
    hints = client.hints("agent.py")
    assert [hint["label"] for hint in hints] == before
    assert hints[0]["position"] == client.position("agent.py", '"""')
    assert hints[1]["position"] == client.position("agent.py", ', "description"')
    assert "| filter" in client.hover("agent.py", '"find"')


def test_a_hover_groups_repeated_examples_and_gives_each_row_its_line(scratch, start):
    examples = "".join(f"## Example {number}: refund\n{prose(2)}\n" for number in range(1, 13))
    scratch.write({"agent.py": SENDER, "texts.py": f'SYSTEM_PROMPT = """## Tone\nBe kind.\n{examples}"""\n'})
    client = start()
    client.open("texts.py")
    client.open("agent.py")
    rows = re.findall(r"^\| (.+?) \| (.*?) \|", client.hover("texts.py", "Be kind"), re.M)
    assert rows[2:] == [("Example ×12", "3, 6, 9, …"), ("Tone", "1"), ("**Total**", "")]
    assert "| ↳ Tone | texts.py&#58;1 |" in client.hover("agent.py", "create(")


def test_a_servers_lens_tells_instructions_from_tools(scratch, start):
    server = f'from mcp.server.fastmcp import FastMCP\nserver = FastMCP("shop", instructions="""{prose(5)}""")\n'
    scratch.write({"shop.py": server + '@server.tool()\ndef find(order: str):\n    "Look up an order."\n'})
    (request,) = scratch.run("report", "--output-format", "json").json["requests"]
    client = start()
    client.open("shop.py")
    figures = re.match(r"~?(\d+) tokens of instructions \+ ~?(\d+) tokens in 1 tool · ", client.lenses("shop.py")[0])
    assert list(map(int, figures.groups())) == [request["split"][part]["tokens"] for part in ("system", "tools")]


def test_a_lens_gives_the_cache_rate_with_its_condition_and_what_is_unresolved(scratch, start):
    block = '{"type": "text", "text": f"For {shop}: " + RULES, "cache_control": {"type": "ephemeral"}}'
    texts = f'RULES = """{prose(90)}"""'
    source = call(f"system=[{block}], tools=TOOLS", texts).replace("reply =", "def ask(shop):\n  return")
    scratch.write({"agent.py": source})
    (request,) = scratch.run("report", "--output-format", "json").json["requests"]
    cost = request["cost"]
    client = start()
    client.open("agent.py")
    (lens,) = client.lenses("agent.py")
    assert (cost["rate"], "`shop`" in cost["condition"]) == ("cache read", True)
    assert f"${cost['usd_per_1000_requests']:.2f} per 1,000 requests, read from cache {cost['condition']}," in lens
    assert re.search(r"not counted: TOOLS, \S+ and 1 more$", lens)


def test_a_hover_gives_the_savings_of_the_terminal(scratch, start):
    source = call("system=RULES", f'RULES = """{prose(90)}"""').replace("reply =", "while True: reply =")
    scratch.write({"agent.py": source})
    best = re.search(r"1\. (\$.*? requests, \d+%)", scratch.run().out)[1]
    client = start()
    client.open("agent.py")
    assert f"Mending uncached-prefix saves \\{best}" in client.hover("agent.py", "create(")


def test_a_hint_never_lands_inside_a_word(scratch, start):
    first_line = "Always " + "extraordinarily " * 12
    scratch.write({"CLAUDE.md": f"{first_line}\nShip it.\n"})
    client = start(options={"debounce": 60_000})
    client.open("CLAUDE.md")
    assert [hint["position"]["character"] for hint in client.hints("CLAUDE.md")] == [len("Always") + 16 * 5]
    client.change("CLAUDE.md", first_line.replace(" ", "_") + "\nShip it.\n")
    assert [hint["position"]["character"] for hint in client.hints("CLAUDE.md")] == [0]
