"""A file that does not parse, as it is for most of the time that someone types in it."""

import ast

import pytest
from editing import uri_of
from hypothesis import given
from hypothesis import strategies as st
from samples import BLOATED, LEAN, call, listed, prose, tool, yaml_prompt

from promptlint_lsp.mending import mend

SENDER = call("system=SYSTEM_PROMPT", "from texts import SYSTEM_PROMPT")
AGENT = call("system=SYSTEM_PROMPT, tools=TOOLS", f"{BLOATED}TOOLS = {listed([tool('find')])}", "f(reply)")
SHORTER = AGENT.replace(prose(40), prose(3))
FAULTS = ["def f(:\n", 'x = """\n', "x = [\n", "if x:\n", 'x = "open\n', "x = \n"]


def figures(client, path):
    return client.labels(path), client.lenses(path), client.totals[uri_of(path)]


def oversized(client):
    return next(mark["message"] for mark in client.diagnostics("agent.py") if mark["code"] == "oversized-prompt")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_all_that_parses_stays_current(scratch, start, ending):
    scratch.write({"agent.py": SHORTER})
    client = start()
    client.open("agent.py")
    true = figures(client, "agent.py")
    for fault in FAULTS:
        for text in (AGENT, AGENT + fault, SHORTER + fault):
            client.change("agent.py", text.replace("\n", ending))
            assert ("oversized-prompt" in client.rules("agent.py")) == (prose(40) in text)
        client.eventually(lambda: figures(client, "agent.py") == true)
        assert "unreadable-file" in client.rules("agent.py")


def test_typescript_stays_current_too(scratch, start):
    def agent(sentences):
        call = 'client.messages.create({ model: "claude-sonnet-4-6", system: SYSTEM, messages });'
        head = 'import Anthropic from "@anthropic-ai/sdk";\nconst client = new Anthropic();'
        return f"{head}\nconst SYSTEM = `{prose(sentences)}`;\n\n{call}\n"

    scratch.write({"agent.ts": agent(3)})
    client = start()
    client.open("agent.ts")
    true = figures(client, "agent.ts")
    assert true[0] and true[1]
    for text in (agent(40), agent(40) + "const x = {\n", agent(3) + "const x = {\n"):
        client.change("agent.ts", text)
        assert ("oversized-prompt" in client.rules("agent.ts")) == (prose(40) in text)
    client.eventually(lambda: figures(client, "agent.ts") == true)


def test_a_file_that_is_opened_broken_is_weighed(scratch, start):
    scratch.write({"agent.py": SHORTER})
    client = start()
    client.open("agent.py")
    true = figures(client, "agent.py")
    for fault in FAULTS:
        client.close("agent.py")
        client.open("agent.py", SHORTER.replace("TOOLS = ", f"{fault}TOOLS = "))
        assert figures(client, "agent.py") == true


def test_only_what_holds_the_broken_line_is_stale(scratch, start):
    scratch.write({"agent.py": AGENT})
    client = start()
    client.open("agent.py")
    (prompt, found), (lens,), total = figures(client, "agent.py")

    client.change("agent.py", "# One more line.\n" + AGENT.replace('"find", ', '"find", "strict": , '))
    client.eventually(lambda: client.labels("agent.py") == [prompt, f"{found} (stale)"])
    assert client.lenses("agent.py") == [lens.replace(" · ", " (stale) · ", 1)]
    assert client.totals[uri_of("agent.py")] == f"{total} (stale)"
    assert "Stale: " in client.hover("agent.py", '"find"')
    assert not oversized(client).startswith("(stale)")
    assert all("syntax error" in offer["disabled"]["reason"] for offer in client.actions("agent.py"))

    client.change("agent.py", AGENT.replace('\n"""\n', "\n"))
    client.eventually(lambda: client.labels("agent.py") == [f"{prompt} (stale)", found])
    assert oversized(client).startswith("(stale) ")

    client.change("agent.py", AGENT)
    client.eventually(lambda: figures(client, "agent.py") == ([prompt, found], [lens], total))


def first_error(text):
    try:
        ast.parse(text)
    except SyntaxError as error:
        return error.lineno - 1
    return None


@given(st.sets(st.integers(0, 11)), st.integers(0, 12), st.sampled_from(FAULTS), st.booleans())
def test_mending_keeps_every_sound_edit(edited, place, fault, has_history):
    old = [f"name_{number} = {number}\n" for number in range(12)]
    new = [f"name_{number} = 'new'\n" if number in edited else line for number, line in enumerate(old)]
    mended = mend("".join([*new[:place], fault, *new[place:]]), "".join(old) if has_history else None, first_error)
    assert first_error(mended.text) is None
    assert set(new) <= set(mended.text.splitlines(keepends=True))


def test_half_typed_code_keeps_its_marks_and_those_of_other_files(scratch, start):
    scratch.write({"agent.py": SENDER, "texts.py": BLOATED})
    client = start()
    client.open("agent.py")
    client.open("texts.py")
    before = client.labels("texts.py"), client.lenses("agent.py")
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
        assert (client.labels("texts.py"), client.lenses("agent.py")) == before
        assert client.sent("window/showMessage") == []

    client.change("texts.py", LEAN)
    assert client.rules("texts.py") == []


def test_half_typed_yaml_is_reported_and_keeps_its_hint(scratch, start):
    scratch.write({"agent.yaml": yaml_prompt()})
    client = start()
    client.open("agent.yaml")
    before = client.labels("agent.yaml")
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
