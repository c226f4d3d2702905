"""`--fix`, `--unsafe-fixes` and `--diff`, on source as people write it."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest
from samples import call, listed, prose, tool

import promptlint
from promptlint.cli import fixing
from promptlint.fix.plan import Planner
from promptlint.fix.verify import by_file, verify
from promptlint.fix.write import apply_edits
from promptlint.lint.apply_fixes import fix_all, replace_text
from promptlint.model import Change, Edit, Fix
from promptlint.model.fix import HOLE, Redefine, marked
from promptlint.schema.equivalence import accept_the_same

CLAUDE = ("--model", "claude-sonnet-4-6")
UNSAFE = ("--unsafe-fixes", *CLAUDE)
TITLED = {"type": "object", "properties": {"city": {"title": "City", "type": "string"}}}
CATALOG = json.dumps([{"name": "find", "description": "Find a shop.", "input_schema": TITLED}], indent=2) + "\n"


def fixed(scratch, files, *flags):
    """The first file's text after fixing, which a second run must leave alone."""
    file = scratch.write(files).path / next(iter(files))
    outcome = scratch.run("--fix", *flags)
    assert outcome.code in (0, 1), outcome.err
    assert scratch.run("--diff", *flags).out == ""
    return file.read_bytes().decode()


def text(source):
    return dedent(source).lstrip("\n")


def test_python_keeps_its_layout_and_comments(scratch):
    source = """
        TOOLS = [
            {
                'name': 'find',  # keep me
                'description': (
                    'Find a shop. '
                    'It may be closed.'
                ),
                'input_schema': {
                    '$schema': 'http://json-schema.org/draft-07/schema#',
                    'type': 'object',
                    'properties': {
                        'title': {'title': 'Title', 'type': 'string'},
                        'limit': {
                            'anyOf': [{'type': 'integer'}, {'type': 'null'}],
                            'description': 'How many to show. '
                                           'Defaults to 10.',
                            'default': 10,
                            'title': 'Limit',  # generated
                        },
                    },
                    'required': []
                },
            },
        ]
    """
    assert fixed(scratch, {"tools.py": source}, *CLAUDE) == text("""
        TOOLS = [
            {
                'name': 'find',  # keep me
                'description': (
                    'Find a shop. '
                    'It may be closed.'
                ),
                'input_schema': {
                    'type': 'object',
                    'properties': {
                        'title': {'type': 'string'},
                        'limit': {
                            'type': ['integer', 'null'],
                            'description': 'How many to show.',
                            'default': 10,
                            # generated
                        },
                    }
                },
            },
        ]
    """)


def test_yaml_keeps_comments_and_block_scalars(scratch):
    source = """
        tools:
          # the main one
          - name: find
            description: |  # shown to the model
              Find a shop.

              Args:
                  city: Where the customer lives
            input_schema:
              title: findArguments
              type: object
              properties:
                city:
                  description: Where the customer lives
                  anyOf:
                    - type: string
                    - type: "null"
                limit: {title: Limit, default: 5, description: 'Rows to show (default: 5)'}
                sort:
                  default: name
                  description: >-
                    The column by which the shops are put in
                    order. Defaults to name.
    """
    assert fixed(scratch, {"tools.yaml": source}, *CLAUDE) == text("""
        tools:
          # the main one
          - name: find
            description: |  # shown to the model
              Find a shop.
            input_schema:
              type: object
              properties:
                city:
                  description: Where the customer lives
                  type: [string, "null"]
                limit: {default: 5, description: 'Rows to show'}
                sort:
                  default: name
                  description: >-
                    The column by which the shops are put in
                    order.
    """)


SERVER = '''
    from typing import Annotated

    from mcp.server import MCPServer
    from pydantic import Field

    server = MCPServer("shops")


    @server.tool()
    def find(
        city: Annotated[str, Field(description="Where the customer lives")],
        limit: int = Field(default=10, ge=1, description="Rows to show (default: 10)"),
        shop_id: int = Field(default=0, description="The shop id"),
    ) -> str:
        """Find a shop.

        Never guess the city.

        Args:
            city: Where the customer lives

        Returns:
            The shops, one to a line.
        """
        return city


    server.run()
'''


def test_docstring_keeps_its_margin(scratch):
    after = text(SERVER).replace(" (default: 10)", "").replace(', description="The shop id"', "")
    after = after.replace("    Args:\n        city: Where the customer lives\n\n", "")
    assert fixed(scratch, {"server.py": SERVER}) == after
    returns = "\n    Returns:\n        The shops, one to a line.\n"
    assert fixed(scratch, {"server.py": SERVER}, *UNSAFE) == after.replace(returns, "")


def test_docstring_that_is_indented_with_tabs(scratch):
    after = fixed(scratch, {"server.py": SERVER}, *UNSAFE)
    tabbed = {"server.py": text(SERVER).replace("    ", "\t")}
    assert fixed(scratch, tabbed, *UNSAFE) == after.replace("    ", "\t")


def test_arguments_that_describe_the_parameters_stay(scratch):
    source = '''
        from strands import tool

        @tool
        def find(city: str, limit: int = 10):
            """Find a shop.

            Args:
                city: Where the customer lives
                limit: Rows to show (default: 10)

            Returns:
                The shops, one to a line.
            """
    '''
    after = (
        text(source).replace(" (default: 10)", "").replace("\n    Returns:\n        The shops, one to a line.\n", "")
    )
    assert fixed(scratch, {"tools.py": source}, *UNSAFE) == after


def test_section_between_arguments_and_notes_takes_its_own_gap(scratch):
    source = '''
        from strands import tool

        @tool
        def find(city: str):
            """Find a shop.

            Args:
                city: Where the customer lives

            Returns:
                The shops, one to a line.

            Notes:
                Some are closed on Sundays.
            """
    '''
    after = text(source).replace("    Returns:\n        The shops, one to a line.\n\n", "")
    assert fixed(scratch, {"tools.py": source}, *UNSAFE) == after


def test_comment_does_not_pass_to_another_keyword(scratch):
    source = """
        - name: find
          description: Find a shop.
          input_schema:
            type: object
            properties:
              city:
                title: City  # shown in the form
                anyOf:
                  - type: string
                  - type: integer
    """
    assert "\n        # shown in the form\n        type: [string, integer]\n" in fixed(
        scratch, {"tools.yaml": source}, *CLAUDE
    )


def test_folded_scalar_keeps_its_tab_and_its_comment(scratch):
    source = """
        - name: find
          description: Find a shop.
          input_schema:
            type: object
            properties:
              city:
                default: Oslo
                description: >  # reviewed
                  Name\tof the town (default: Oslo)
    """
    assert fixed(scratch, {"tools.yaml": source}) == text(source).replace(" (default: Oslo)", "")


def test_framework_that_insists_on_descriptions_keeps_them(scratch):
    source = """
        from smolagents import Tool

        class FindTool(Tool):
            name = "find"
            description = "Find a shop in a city."
            inputs = {"city": {"type": "string", "description": "The city"}}

            def forward(self, city): ...
    """
    assert fixed(scratch, {"tools.py": source}, *UNSAFE) == text(source)
    assert promptlint.check(scratch.path).inventory.tools[0].texts


def test_a_fixed_server_starts_and_lists_equivalent_tools(scratch):
    def listed_tools():
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        messages = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ]
        with subprocess.Popen([sys.executable, "server.py"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            server.stdin.write(
                "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages).encode()
            )
            server.stdin.flush()
            return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)["result"]["tools"]

    scratch.write({"server.py": SERVER})
    [before] = listed_tools()
    scratch.run("--fix")
    [after] = listed_tools()
    assert after["name"] == before["name"] and len(json.dumps(after)) < len(json.dumps(before))
    assert accept_the_same(before["inputSchema"], after["inputSchema"])


def test_schema_that_is_handed_to_an_sdk_class(scratch):
    source = f'from mcp.types import Tool\nTOOL = Tool(name="find", description="Find a shop.", inputSchema={TITLED})\n'
    assert fixed(scratch, {"tools.py": source}) == source.replace("'title': 'City', ", "")


def test_constant_in_another_file(scratch):
    definition = '{"name": "find", "description": "Find a shop.", "input_schema": SCHEMA}'
    files = {"schemas.py": f"SCHEMA = {TITLED}\n", "tools.py": f"from schemas import SCHEMA\nTOOL = {definition}\n"}
    assert "title" not in fixed(scratch, files)
    files["form.py"] = "import schemas\nrender(schemas.SCHEMA)\n"
    assert "title" in fixed(scratch, files)
    assert "title" not in fixed(scratch, files, *UNSAFE)


def test_sharing_follows_files_that_are_saved_and_deleted(scratch):
    definition = '{"name": "find", "description": "Find a shop.", "input_schema": SCHEMA}'
    scratch.write({"schemas.py": f"SCHEMA = {TITLED}\n", "tools.py": f"from schemas import SCHEMA\nT = {definition}\n"})
    use = "import schemas\nrender(schemas.SCHEMA)\n"
    for files, is_shared in [({"form.py": use}, True), ({"other.py": "x = 1"}, True), ({"form.py": "y = 1"}, False)]:
        assert bool(scratch.write(files).run("--diff").out) != is_shared
    assert not scratch.write({"form.py": use}).run("--diff").out
    (scratch.path / "form.py").unlink()
    assert scratch.run("--diff").out


def test_key_that_code_looks_up_stays(scratch):
    definition = {"name": "find", "description": "Find a shop.", "input_schema": {**TITLED, "required": []}}
    source = f'TOOL = {definition}\nneeded = TOOL["input_schema"]["required"]\n'
    assert fixed(scratch, {"tools.py": source}, *UNSAFE) == source.replace("'title': 'City', ", "")


def test_anchor_changes_only_if_every_tool_wants_it(scratch):
    def catalog(second):
        shape = "- name: {}\n  description: Find a shop.\n  input_schema:\n    properties:\n      {}\n"
        return {
            "tools.yaml": shape.format("find", "city: &it {title: City, type: string}") + shape.format("list", second)
        }

    assert "title" in fixed(scratch, catalog("city: *it"))
    assert "title" not in fixed(scratch, catalog("city: *it"), *UNSAFE)
    assert "title" in fixed(scratch, catalog("destination: *it"), *UNSAFE)


def test_toml_string_and_prompt_file(scratch):
    filler = "It is important to note that refunds take a week. I would like you to ask in order to be sure."
    lean = "Refunds take a week. Ask to be sure."
    toml = f'system_prompt = """\nYou are a support agent. \\\n  {filler}\n"""  # keep\n'
    assert fixed(scratch, {"agent.toml": toml}, *UNSAFE) == toml.replace(filler, lean)
    template = f"You help {{{{ name }}}}.\n{{% if new %}}Say hello.{{% endif %}}\n{filler}\n"
    files = {"prompts/system.j2": template, "a.py": call('system=open("prompts/system.j2").read()')}
    assert fixed(scratch, files, *UNSAFE) == template.replace(filler, lean)


def test_prompt_changes_only_when_asked_and_keeps_its_holes(scratch):
    def agent(margin):
        lines = f"You help {{user}} with {{{{braces}}}}.\n{prose(11)}\n".splitlines(keepends=True)
        return (
            "def ask(user):\n    SYSTEM_PROMPT = f'''\n" + "".join(margin + line for line in lines) + f"{margin}'''\n"
        )

    assert fixed(scratch, {"a.py": agent(" " * 8)}) == agent(" " * 8)
    after = fixed(scratch, {"a.py": agent(" " * 8)}, *UNSAFE)
    assert after.startswith(
        'def ask(user):\n    SYSTEM_PROMPT = (\n        f"\\nYou help {user} with {{braces}}.\\n"\n'
    )


def test_unused_tool_leaves_its_list(scratch):
    branch = 'for block in reply.content:\n    if block.type == "tool_use" and block.name == "find":\n        print(1)'
    source = call("tools=[FIND, REFUND]", f"FIND = {tool('find')}\nREFUND = {tool('refund')}", branch)
    assert fixed(scratch, {"a.py": source}, *UNSAFE) == source.replace("[FIND, REFUND]", "[FIND]")


def test_long_list_is_deferred_behind_a_search_tool(scratch):
    source = call("tools=TOOLS", f"TOOLS = {listed([tool(f'find_{n}') for n in range(12)])}", "handle(reply)")
    after = fixed(scratch, {"a.py": source}, *UNSAFE, "--select", "always-on-tools")
    assert after.count('"defer_loading": True') == 9
    assert 'tools=[{"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}, *TOOLS]' in after


def test_no_fix_takes_a_cached_prefix_below_the_minimum(scratch):
    marked_tool = {**tool("find"), "input_schema": TITLED, "cache_control": {"type": "ephemeral"}}
    source = call(f"tools=[{marked_tool}]", after="handle(reply)")
    weight = scratch.write({"a.py": source}).run("--output-format", "json").json["summary"]["requests"][0]["tokens"]
    config = '[models."claude-sonnet-4-6"]\ncache-minimum = {}\n'
    assert fixed(scratch, {"a.py": source, "promptlint.toml": config.format(weight - 2)}) == source
    assert fixed(scratch, {"a.py": source, "promptlint.toml": config.format(weight - 50)}) != source


def test_responses_tool_stays_fit_for_strict_mode(scratch):
    unit = {"anyOf": [{"enum": ["c", "f"], "type": "string"}, {"type": "null"}]}
    schema = {"type": "object", "properties": {"unit": unit}, "required": [], "additionalProperties": False}
    definition = {"type": "function", "name": "weather", "description": "Get the weather.", "parameters": schema}
    source = f'import openai\nrun(openai.OpenAI().responses.create(model="gpt-5.4", input="", tools=[{definition}]))\n'
    assert fixed(scratch, {"a.py": source}, "--unsafe-fixes") == source


def test_file_keeps_its_bytes_and_mode(scratch):
    def saved(content):
        return b"\xef\xbb\xbf" + content.replace("shop", "café").replace("\n", "\r\n").encode()

    file = scratch.write({"tools.json": saved(CATALOG)}).path / "tools.json"
    file.chmod(0o640)
    outcome = scratch.run("--fix")
    assert file.read_bytes() == saved(CATALOG.replace('          "title": "City",\n', ""))
    assert file.stat().st_mode & 0o777 == 0o640
    assert "Applied 1 fix in 1 file, saving" in outcome.out and "$" in outcome.out.splitlines()[-1]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_diff_writes_nothing_and_applies_as_a_patch(scratch, ending):
    file = scratch.write({"tools.json": CATALOG.rstrip().replace("\n", ending).encode()}).path / "tools.json"
    outcome = scratch.run("--diff")
    assert outcome.code == 1 and "title" in file.read_text() and outcome.err.startswith("Would apply 1 fix")
    assert scratch.git("apply", input=outcome.out.encode(), text=False).returncode == 0
    assert scratch.run("--diff").code == 0


def test_standard_input_is_fixed_to_standard_output(scratch):
    outcome = scratch.spawn("--fix", "--stdin-filename", "tools.json", input=CATALOG)
    assert json.loads(outcome.out)[0]["input_schema"]["properties"]["city"] == {"type": "string"}
    assert not (scratch.path / "tools.json").exists()


def test_file_that_changes_meanwhile_is_left_alone(scratch, monkeypatch):
    file = scratch.write({"tools.json": CATALOG}).path / "tools.json"

    def slow_fix_all(*arguments, **options):
        outcome = fix_all(*arguments, **options)
        file.write_text(CATALOG.replace("shop", "store"))
        return outcome

    monkeypatch.setattr(fixing, "fix_all", slow_fix_all)
    outcome = scratch.run("--fix")
    assert outcome.code == 2 and "changed while" in outcome.err
    assert file.read_text() == CATALOG.replace("shop", "store")


def test_snapshots_and_suppressed_findings_get_no_fix(scratch):
    recorded = json.dumps({"promptlint-snapshot": 1, "tools": json.loads(CATALOG)})
    assert fixed(scratch, {"tools.json": recorded}, *UNSAFE) == recorded
    source = f"# promptlint: ignore[redundant-schema]\nTOOLS = {CATALOG}"
    assert fixed(scratch, {"tools.py": source}, *UNSAFE) == source


@pytest.mark.parametrize(
    ("keywords", "advice"),
    [({"type": "str"}, "write `string`"), ({"type": "string", "required": True}, "`required` is a list of names")],
)
def test_invalid_schema_says_what_to_write(scratch, keywords, advice):
    scratch.write({"tools.json": CATALOG.replace('"type": "string"', json.dumps(keywords)[1:-1])})
    assert advice in scratch.run("--select", "invalid-tool").out


def test_many_minor_hints_are_counted_and_fixed_but_not_listed(scratch):
    def catalog(size):
        schema = {"type": "object", "properties": {"city": {"type": "string", "description": "The city"}}}
        tools = [{"name": f"find_{n}", "description": "Find a shop.", "input_schema": schema} for n in range(size)]
        return {"tools.json": listed(tools)}

    assert scratch.write(catalog(5)).run("--show-hints").out.count("hint[redundant-description]") == 5
    out = scratch.write(catalog(6)).run("--show-hints").out
    assert "hint[redundant-description]" not in out and "6 minor hints are not listed" in out
    assert "The city" not in fixed(scratch, catalog(6))


def test_flags_that_make_no_sense_together(scratch):
    for flags in (["--unsafe-fixes"], ["--fix", "--add-ignores"], ["--diff", "--output-format", "json"]):
        assert scratch.run(*flags).code == 2
    assert scratch.write({"tools.json": CATALOG}).run("--fix", "--exit-non-zero-on-fix").code == 1


def test_json_output_carries_the_edits(scratch):
    [finding] = scratch.write({"tools.json": CATALOG}).findings()
    assert finding["fix"]["safe"] and finding["fix"]["saving"] == finding["saving"] > 0
    assert [edit["replacement"] for edit in finding["fix"]["edits"]] == [""]


def test_wrong_edits_are_withheld(scratch):
    result = promptlint.check(scratch.write({"tools.json": CATALOG}).path)
    [finding], [found] = result.findings, result.inventory.tools
    [good] = finding.fixes
    assert verify(result.project, result.inventory, [good]).sound
    [edit] = good.edits
    broken = Fix(title="", safe=True, edits=(Edit(edit.span, "{"),), actions=good.actions)
    assert verify(result.project, result.inventory, [broken]).sound == []
    # It is written as promised and costs less, but accepts more.
    lax = Redefine(found, "Find a shop.", {"type": "object", "properties": {"city": {"title": "City"}}})
    for is_safe in (True, False):
        planner = Planner(result.project, result.inventory, result.scale)
        [fix] = planner.plan(Change(title="", safe=is_safe, action=lax, saving=1))
        assert bool(verify(result.project, result.inventory, [fix]).sound) != is_safe


def test_replacing_a_text_keeps_its_holes_and_margin(scratch):
    source = '''
        from textwrap import dedent

        SYSTEM_PROMPT = dedent(f"""
            You are the support agent of {shop()}, and you answer whatever is asked.

            # Examples
            Customer: Hello there.
            Agent: Hello to you.
        """)
    '''
    result = promptlint.check(scratch.write({"a.py": source}).path)
    [prompt] = result.inventory.prompts
    new = f"\nYou are the support agent of {HOLE}.\nReply as {{1: 2}}.\n"
    [edits] = by_file([replace_text(result, prompt, new)]).values()
    assert apply_edits(text(source), edits).endswith(
        '"""\n    You are the support agent of {shop()}.\n    Reply as {{1: 2}}.\n""")\n'
    )
    for bad, reason in (("You help.", "run-time values"), (marked(prompt.text) + "And more.", "no shorter")):
        with pytest.raises(promptlint.PromptlintError, match=reason):
            replace_text(result, prompt, bad)


def test_savings_are_counted_once(scratch):
    scratch.write({"a.py": f'SYSTEM_PROMPT = """\n{prose(40, margin=8)}"""\n'})
    findings = {finding["rule"]: finding for finding in scratch.findings()}
    assert findings["prompt-whitespace"]["saving"] > 0
    assert sum(finding["saving"] for finding in findings.values()) == findings["prompt-whitespace"]["saving"]


def test_project_budget_is_one_answer_whichever_files_are_named(scratch):
    files = {name: f'SYSTEM_PROMPT = """{prose(7)}"""\n' for name in ("a.py", "b.py")}
    scratch.write(files | {"promptlint.toml": "budgets.project = 200"})
    assert scratch.findings("a.py") == scratch.findings("b.py") != []


def test_history_advice_suits_the_model_and_traffic_makes_it_a_warning(scratch):
    files = next(iter(promptlint.rules()["unbounded-history"].examples())).files
    [finding] = scratch.write(files).findings("--select", "unbounded-history")
    assert finding["severity"] == "hint" and "20 turns" in finding["message"] and "cache" in finding["help"]
    scratch.write({"promptlint.toml": "calls-per-day = 10000"})
    found = {finding["rule"]: finding for finding in scratch.findings("--model", "claude-opus-5-5")}
    finding = found["unbounded-history"]
    assert found["uncached-prefix"]["severity"] == "warning" and "window" not in finding["help"] + str(finding["notes"])


def test_a_sentence_from_a_shared_constant_is_not_offered_for_removal(scratch):
    lag = "Results come from the nightly copy of the warehouse database, and so can lag behind the shop by a day."
    units = "All amounts are given in the smallest unit of the currency, such as cents for the euro and the dollar."
    tools = ", ".join(
        f'{{"name": "find_{what}", "description": "Find one {what}. {lag} " + UNITS, "input_schema": SCHEMA}}'
        for what in ("order", "parcel", "claim", "store")
    )
    source = f'UNITS = "{units}"\nSCHEMA = {{"type": "object"}}\nclient.messages.create(model="claude-sonnet-4-6", '
    scratch.write({"app.py": f"{source}messages=[], tools=[{tools}])\n"})
    outcome = scratch.run("--fix", "--unsafe-fixes", "--select", "repeated-tool-text")
    after = (scratch.path / "app.py").read_text()
    assert (after.count(lag), after.count(units)) == (1, 1)
    assert "Not fixed" not in outcome.out
