"""An edit is first judged without a full check, and must give what a full check gives."""

import gc
import os
import random
import re
from itertools import islice

import pytest
from code_edits import code_edits
from samples import BLOATED, call, listed, prose, tool, yaml_prompt

from promptlint.project.source import Source
from promptlint_lsp.messages import Snapshot
from promptlint_lsp.scopes import scope_of
from promptlint_lsp.session import Session

SENDER = call("system=SYSTEM_PROMPT", "from texts import SYSTEM_PROMPT")
SERVER = f'''from typing import Annotated
from fastmcp import FastMCP
from pydantic import Field

mcp = FastMCP("shop")


@mcp.tool
def find(town: Annotated[str, Field(description="The town to look in, as the customer wrote it")], limit: int = 5):
    """Find the shops of a town, nearest first.

    {prose(6)}

    Args:
        limit: How many shops to give at the most (default: 5)
    """


@mcp.tool
def close(shop: str):
    """Close a shop for the rest of the day. {prose(8)}"""
'''
TEMPLATE = call(
    "system=PROMPT",
    f'import textwrap\nPROMPT = textwrap.dedent(f"""\n    You work for {{shop_name}} today.\\n{prose(4)}\n'
    f'    Please note that it is very important to be kind.\n    {prose(40)}\n""")',
)
TYPESCRIPT = f"""import Anthropic from "@anthropic-ai/sdk";
const SYSTEM = `You are a support agent.\n{prose(40)}`;
await new Anthropic().messages.create({{ model: "claude-sonnet-4-6", system: SYSTEM, messages }});
"""
AGENT = f'''import json
from datetime import datetime
import anthropic

MODEL = "claude-sonnet-4-6"
RULES = """You are a support agent. {prose(90)}"""
client = anthropic.Anthropic()


def heading(user):
    today = datetime.now()
    return f"It is {{today}}, and you are helping {{user}}."


def total(prices):
    amount = sum(prices)
    return round(amount, 2)


class Agent:
    def __init__(self, user):
        self.system = heading(user) + RULES
        self.messages = []

    def ask(self, question, order):
        shown = json.dumps(order, indent=2)
        self.messages.append({{"role": "user", "content": f"{{question}} The order: {{shown}}"}})
        reply = client.messages.create(model=MODEL, max_tokens=100, system=self.system, messages=self.messages)
        self.messages.append({{"role": "assistant", "content": reply.content}})
        return reply


def main():
    agent = Agent("Ann")
    while question := input():
        print(agent.ask(question, {{"total": total([1, 2])}}))
'''
ANSWERING_SERVER = f"""import json
{SERVER}    closed = {{"shop": shop, "until": "tomorrow morning", "reason": "the owner asked for it"}}
    return json.dumps(closed, indent=4)
"""
PROJECTS = {
    "constant": {"texts.py": BLOATED, "agent.py": SENDER},
    "docstrings": {"server.py": SERVER},
    "template": {"agent.py": TEMPLATE},
    "schemas": {"agent.py": call("tools=TOOLS", f"TOOLS = {listed([tool(f'find_{n}', 3, 2) for n in range(3)])}")},
    "yaml": {"agent.yaml": yaml_prompt()},
    "typescript": {"agent.ts": TYPESCRIPT},
}


class Editing:
    def __init__(self, scratch, files):
        scratch.write(files)
        self.path = os.path.abspath(next(iter(files)))
        self.buffers = {os.path.abspath(name): text for name, text in files.items() if not name.endswith(".toml")}
        self.config, self.target = scope_of(self.path, [os.getcwd()])
        self.session = Session(self.config.root)
        self.check(self.buffers[self.path])

    def snapshot(self, text):
        buffers = self.buffers | {self.path: text}
        return Snapshot(config=self.config, targets=(self.target,), buffers=buffers, generation=0)

    def check(self, text, *, adopt=True):
        snapshot = self.snapshot(text)
        shown = self.session.findings(snapshot, {}), self.session.annotations(snapshot)
        self.readable = {path: found.text for path, found in shown[0].items() if found.is_readable}
        if adopt:
            self.session.prepare_drafts(snapshot)
        return shown

    def draft(self, text):
        findings = self.session.drafted_findings(self.snapshot(text), self.readable)
        return findings and (findings, self.session.drafted_annotations(self.snapshot(text)))


@pytest.mark.parametrize("name", PROJECTS)
def test_drafts_of_random_edits_equal_full_checks(scratch, name):
    editing, chance = Editing(scratch, PROJECTS[name]), random.Random(1)
    text, drafts = editing.buffers[editing.path], 0
    for _ in range(25):
        start = chance.choice([found.start() for found in re.finditer(r"(?<=[a-z] )[a-z]+ [a-z]", text)])
        typed = chance.choice(["", "x", "really quite ", "café, ", "it's ", "\n", '"', "{", "\\"])
        edited = text[:start] + typed + text[start + chance.choice([0, 0, 2]) * bool(typed) + (not typed) :]
        if drafted := editing.draft(edited):
            assert drafted == editing.check(edited, adopt=False), (typed, edited[start - 30 : start + 30])
            text, drafts = edited, drafts + 1
    assert drafts >= 5


@pytest.mark.parametrize(
    ("old", "new"),
    [("shop_name", "shop_names"), ("claude-sonnet-4-6", "claude-haiku-4-5"), ("dedent(f", "dedent("), ("\\n", "\\tn")],
)
def test_an_edit_that_is_more_than_a_rewording_is_read(scratch, old, new):
    editing, edited = Editing(scratch, PROJECTS["template"]), TEMPLATE.replace(old, new)
    assert editing.draft(edited) in (None, editing.check(edited))


def test_text_that_code_rewrites_is_read(scratch):
    source = TEMPLATE.replace("system=PROMPT", 'system=PROMPT.replace("be kind", "be brief")')
    editing, edited = Editing(scratch, {"agent.py": source}), source.replace("to be kind", "to be so kind")
    assert editing.draft(edited) == editing.check(edited)


@pytest.mark.parametrize(
    "files",
    [
        {"agent.py": AGENT},
        {"server.py": ANSWERING_SERVER},
        PROJECTS["schemas"],
        {"agent.py": SENDER, "texts.py": BLOATED},
    ],
    ids=["agent", "server", "schemas", "imported"],
)
def test_drafts_of_edits_to_code_equal_full_checks(scratch, files):
    editing = Editing(scratch, files)
    text, drafts = editing.buffers[editing.path], 0
    for edited in islice(code_edits(text, random.Random(1)), 30):
        for version in (edited, text):
            drafted, checked = editing.draft(version), editing.check(version)
            assert drafted in (None, checked), edited
            drafts += drafted is not None
    assert drafts >= 30


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (AGENT, '"claude-sonnet-4-6"', '"claude-opus-4-6"'),
        (AGENT, "datetime.now()", '"Monday"'),
        (AGENT, ", indent=2", ""),
        (ANSWERING_SERVER, "shop: str", "shop: str, hours: int = 8"),
        (ANSWERING_SERVER, ", indent=4", ""),
    ],
    ids=["model", "helper", "dump", "parameter", "result"],
)
def test_a_draft_shows_what_an_edit_to_code_changes(scratch, source, old, new):
    editing = Editing(scratch, {"agent.py": source})
    (before, _), edited = editing.check(source), source.replace(old, new)
    drafted = editing.draft(edited)
    assert drafted == editing.check(edited)
    messages = [[finding.message for finding in found[editing.path].findings] for found in (before, drafted[0])]
    assert messages[0] != messages[1] or drafted[1][editing.path].items != editing.check(source)[1][editing.path].items


@pytest.mark.parametrize("typed", ["amount = round(", 'print("So far', "if amount"])
def test_half_typed_code_is_drafted(scratch, typed):
    editing, edited = (
        Editing(scratch, {"agent.py": AGENT}),
        AGENT.replace("sum(prices)\n", f"sum(prices)\n    {typed}\n"),
    )
    drafted = editing.draft(edited)
    assert drafted == editing.check(edited)
    assert drafted[0][editing.path].unreadable


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        ({"texts.py": 'MODEL = "gpt-4o"\n', "a.py": SENDER.replace("SYSTEM_PROMPT", "MODEL")}, "MODEL", "OTHER"),
        ({"server.py": SERVER}, "@mcp.tool\ndef close", "def close"),
        ({"agent.py": AGENT}, "RULES =", "# promptlint: ignore[oversized-prompt]\nRULES ="),
    ],
    ids=["used elsewhere", "a tool less", "suppression"],
)
def test_what_only_a_full_check_can_tell_gets_no_draft(scratch, files, old, new):
    editing = Editing(scratch, files)
    assert editing.draft(editing.buffers[editing.path].replace(old, new)) is None


def test_of_two_parameters_with_the_same_words_only_the_edited_one_changes(scratch):
    same = {"type": "string", "description": "The name of a town in the country."}
    schema = {"type": "object", "properties": {"start": same, "end": same}}
    source = call("tools=TOOLS", f"TOOLS = {listed([tool('find') | {'input_schema': schema}])}")
    editing, edited = Editing(scratch, {"agent.py": source}), source.replace("a town", "a small town", 1)
    assert editing.draft(edited) == editing.check(edited)


def test_text_that_code_also_dumps_into_a_prompt_is_read(scratch):
    tools = f"import json\nTOOLS = {listed([tool('find') | {'description': 'Find the shops of a town.'}])}"
    source = call('system=f"You are a support agent. Tools: {json.dumps(TOOLS)}", tools=TOOLS', tools)
    editing, edited = Editing(scratch, {"agent.py": source}), source.replace("the shops", "all the shops")
    assert editing.draft(edited) in (None, editing.check(edited))


def test_a_finding_that_rests_on_the_whole_project_is_never_drafted_away(scratch):
    other = BLOATED.replace(prose(1), "", 1)
    scratch.write({"other.py": other})
    editing = Editing(scratch, {"a.py": BLOATED, "promptlint.toml": f"[budgets]\nproject = {len(BLOATED) // 3}"})
    edited = BLOATED.replace("support agent", "kind support agent")
    findings, _ = editing.draft(edited) or editing.check(edited)
    assert "over-budget" in [finding.rule for finding in findings[editing.path].findings]


def test_the_full_check_has_the_last_word(scratch, start):
    source = call('system=PROMPT.replace("qq", LONG)', f'PROMPT = "You are a support agent."\nLONG = """{prose(90)}"""')
    scratch.write({"agent.py": source})
    client = start()
    client.open("agent.py")
    assert client.actions("agent.py") is not None
    edited = source.replace("support agent", "support qq agent")
    client.change("agent.py", edited)
    (request,) = scratch.write({"agent.py": edited}).run("report", "--output-format", "json").json["requests"]
    assert request["tokens"] > 1000
    client.eventually(lambda: f"{request['tokens']:,} tokens" in client.lenses("agent.py")[0])


def test_typing_and_undoing_ends_with_the_first_findings(scratch, start):
    scratch.write({"a.py": BLOATED})
    client = start()
    client.open("a.py")
    first = client.diagnostics("a.py")
    for typed in ("support and sales and returns agent", "support agent"):
        client.change("a.py", BLOATED.replace("support agent", typed))
        assert (client.diagnostics("a.py") == first) == (typed == "support agent")


def test_old_versions_of_a_file_are_not_kept(scratch):
    editing = Editing(scratch, PROJECTS["schemas"])
    text = editing.buffers[editing.path]
    for number in range(8):
        editing.check(f"{text}\nlimit = {number}\n")
    gc.collect()
    kept = {each.text for each in gc.get_objects() if isinstance(each, Source) and each.path == editing.path}
    assert 0 < len(kept) <= 3
