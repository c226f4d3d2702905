"""Inlay hints, code lenses, hovers, the file's total and the report."""

from editing import uri_of
from samples import BLOATED, LEAN, call, listed, prose, tool, yaml_prompt

SECTIONS = f'SYSTEM_PROMPT = """You are a support agent.\n## Tone\nBe kind.\n## Regions | <b>\n{prose(5)}\n"""\n'
AGENT = call(
    "system=SYSTEM_PROMPT, tools=TOOLS", f"{SECTIONS}TOOLS = {listed([tool('find', parameters=2)])}", "f(reply)"
)
SENDER = call("system=SYSTEM_PROMPT", "from texts import SYSTEM_PROMPT")


def labels(client, path):
    return [hint["label"] for hint in client.hints(path)]


def tokens(entry):
    return f"{'~' * entry['estimated']}{entry['tokens']:,} tokens"


def test_everything_is_weighed_as_in_the_report_flagged_or_not(scratch, start):
    scratch.write({"agent.py": AGENT})
    report = scratch.run("report", "--output-format", "json").json
    (prompt,), (found,), (request,) = report["prompts"], report["tools"], report["requests"]
    client = start()
    client.open("agent.py")

    assert "oversized-prompt" not in client.rules("agent.py")
    assert labels(client, "agent.py") == [tokens(prompt), tokens(found)]
    price = f"${request['cost']['usd_per_1000_requests']:.2f} per 1,000 requests, uncached, on claude-sonnet-4-6"
    assert client.lenses("agent.py") == [f"at least {tokens(request)} on every request · {price}"]
    assert "Not counted: input" in client.hover("agent.py", "create(")
    assert client.totals[uri_of("agent.py")] == tokens({**prompt, "tokens": prompt["tokens"] + found["tokens"]})

    sections = client.hover("agent.py", "Be kind")
    assert "| Part | Tokens | Uncached | Cached |" in sections
    assert "| Tone |" in sections
    assert "| Regions &#124; &#60;b&#62; |" in sections
    assert "caches a request only from" in sections
    assert "| filter_1 |" in client.hover("agent.py", '"find"')
    assert "| tool preamble |" in client.hover("agent.py", "messages.create")
    assert client.hover("agent.py", "import") is None

    client.change("agent.py", AGENT.replace("claude-sonnet-4-6", "home-made").replace('"find"', '"unsaved_name"'))
    client.eventually(lambda: client.lenses("agent.py")[0].endswith("no price for home-made"))
    assert "unsaved_name" in client.request("promptlint/report", uri=uri_of("agent.py"))


def test_the_report_needs_no_open_file(scratch, start):
    scratch.write({"agent.py": AGENT})
    assert "SYSTEM_PROMPT" in start().request("promptlint/report", uri=uri_of("."))


def test_context_files_say_when_they_are_loaded(scratch, start):
    skill = "---\nname: ship\ndescription: Use it to ship an order.\n---\nPack it, then post it.\n"
    scratch.write(
        {"CLAUDE.md": "# Rules\nSee @notes.md\n", "notes.md": prose(3), ".claude/skills/ship/SKILL.md": skill}
    )
    client = start()
    client.open("CLAUDE.md")
    client.open(".claude/skills/ship/SKILL.md")
    assert [label.partition("tokens ")[2] for label in labels(client, "CLAUDE.md")] == ["in every session"]
    assert "Claude Code loads it in every session" in client.hover("CLAUDE.md", "Rules")
    loaded = {label.partition("tokens ")[2] for label in labels(client, ".claude/skills/ship/SKILL.md")}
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
    before = labels(client, "agent.py")
    client.change("agent.py", "\n" + AGENT.replace("SYSTEM_PROMPT =", "PROMPT =").replace("Be kind.", "Be\nvery kind."))
    hints = client.hints("agent.py")
    assert [hint["label"] for hint in hints] == before
    assert hints[0]["position"] == client.position("agent.py", '"""')
    assert hints[1]["position"] == client.position("agent.py", ', "description"')
    assert "| filter" in client.hover("agent.py", '"find"')


def test_half_typed_code_keeps_its_marks_and_those_of_other_files(scratch, start):
    scratch.write({"agent.py": SENDER, "texts.py": BLOATED})
    client = start()
    client.open("agent.py")
    client.open("texts.py")
    before = labels(client, "texts.py"), client.lenses("agent.py")
    client.received.clear()

    for typed in ("def f(:\n", 'x = """\n', "x = [\n", "if x:\n"):
        client.change("texts.py", f"\n\n{typed}{BLOATED}")
        quotes = client.position("texts.py", '"""You')
        assert [hint["position"] for hint in client.hints("texts.py")] == [quotes]
        kept = [each for each in client.diagnostics("texts.py") if each["code"] == "oversized-prompt"]
        assert [each["range"]["start"] for each in kept] == [quotes]
        # The report is answered after the annotations of the same text.
        client.request("promptlint/report", uri=uri_of("texts.py"))
        client.request("promptlint/report", uri=uri_of("texts.py"))
        assert (labels(client, "texts.py"), client.lenses("agent.py")) == before
        assert client.sent("workspace/inlayHint/refresh") == client.sent("window/showMessage") == []

    client.change("texts.py", LEAN)
    assert client.rules("texts.py") == []


def test_half_typed_yaml_is_reported_and_keeps_its_hint(scratch, start):
    scratch.write({"agent.yaml": yaml_prompt()})
    client = start()
    client.open("agent.yaml")
    before = labels(client, "agent.yaml")
    client.change("agent.yaml", 'name: "open\n' + yaml_prompt() + "more: [\n")
    assert {"unreadable-file", "oversized-prompt"} <= set(client.rules("agent.yaml"))
    assert [(hint["label"], hint["position"]["line"]) for hint in client.hints("agent.yaml")] == [(before[0], 1)]


def test_every_prefix_of_a_file_can_be_typed(scratch, start):
    scratch.write({"agent.py": ""})
    client = start(options={"debounce": 0})
    client.open("agent.py")
    for length in [*range(1, len(AGENT), 23), len(AGENT)]:
        client.change("agent.py", AGENT[:length])
        client.diagnostics("agent.py")
        client.hints("agent.py")
    client.eventually(lambda: len(client.hints("agent.py")) == 2)
    assert client.sent("window/showMessage") == []
