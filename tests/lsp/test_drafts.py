"""Typing in a text is judged without reading any code again, and must give what a full check gives."""

import gc
import os
import random
import re

import pytest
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
        if adopt:
            self.session.prepare_drafts(snapshot)
        return shown

    def draft(self, text):
        findings = self.session.drafted_findings(self.snapshot(text))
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
def test_an_edit_that_is_more_than_a_rewording_gets_no_draft(scratch, old, new):
    editing = Editing(scratch, PROJECTS["template"])
    assert editing.draft(TEMPLATE.replace(old, new)) is None
    assert editing.draft(TEMPLATE.replace("be kind", "be very kind"))


def test_text_that_code_rewrites_gets_no_draft(scratch):
    source = TEMPLATE.replace("system=PROMPT", 'system=PROMPT.replace("be kind", "be brief")')
    assert Editing(scratch, {"agent.py": source}).draft(source.replace("to be kind", "to be so kind")) is None


def test_of_two_parameters_with_the_same_words_only_the_edited_one_changes(scratch):
    same = {"type": "string", "description": "The name of a town in the country."}
    schema = {"type": "object", "properties": {"start": same, "end": same}}
    source = call("tools=TOOLS", f"TOOLS = {listed([tool('find') | {'input_schema': schema}])}")
    editing, edited = Editing(scratch, {"agent.py": source}), source.replace("a town", "a small town", 1)
    assert editing.draft(edited) == editing.check(edited)


def test_text_that_code_also_dumps_into_a_prompt_gets_no_draft(scratch):
    tools = f"import json\nTOOLS = {listed([tool('find') | {'description': 'Find the shops of a town.'}])}"
    source = call('system=f"You are a support agent. Tools: {json.dumps(TOOLS)}", tools=TOOLS', tools)
    assert Editing(scratch, {"agent.py": source}).draft(source.replace("the shops", "all the shops")) is None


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
