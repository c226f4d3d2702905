"""Verbose JSON, restated tools and second copies of the system prompt: what is found, and how it is fixed."""

import json
from textwrap import dedent

import pytest

from tests.samples import listed, prose, tool

COMPACT = 'separators=(",", ":")'
TOOLS = [
    tool(f"find_{what}", f"Look up one {what} by its number, with its state, its dates and the people involved.")
    for what in ("order", "parcel", "invoice")
]
ENTRIES = "\n".join(f"- {definition['name']}: {definition['description']}" for definition in TOOLS)


def fixed(scratch, files, rule):
    outcome = scratch.write(files).run("--fix", "--unsafe-fixes", "--select", rule)
    return {name: (scratch.path / name).read_text() for name in files}, outcome.out


def dispatching(dispatch, then=""):
    return dedent(f"""\
        import asyncio

        import anthropic
        import shop

        TOOLS = [{json.dumps(TOOLS[0])}]
        HANDLERS = {{"find_order": shop.find_order}}


        async def answer(messages):
            reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", tools=TOOLS, messages=messages)
            for call in reply.content:
                result = {dispatch}
                {then}
                messages.append({{"role": "user", "content": [{{"type": "tool_result", "content": result}}]}})
        """)


SHOP = dedent("""\
    import json


    def find_order(number):
        return json.dumps(load(number), indent=2)


    def export(path):
        path.write_text(json.dumps(load(None), indent=2))
    """)


@pytest.mark.parametrize(
    "dispatch",
    [
        "shop.find_order(**call.input)",
        "HANDLERS[call.name](**call.input)",
        "getattr(shop, call.name)(**call.input)",
        "await asyncio.to_thread(HANDLERS[call.name], **call.input)",
    ],
)
def test_a_result_is_followed_through_its_dispatcher(scratch, dispatch):
    after, _ = fixed(scratch, {"main.py": dispatching(dispatch), "shop.py": SHOP}, "verbose-json")
    assert after["shop.py"] == SHOP.replace("indent=2", COMPACT, 1)


def test_a_result_that_is_also_printed_is_reported_but_stays(scratch):
    files = {"main.py": dispatching("shop.find_order(call.input)", 'print(f"> {result}")'), "shop.py": SHOP}
    after, said = fixed(scratch, files, "verbose-json")
    assert after == files and "verbose-json: the program also prints the result" in said


def server(body):
    return (
        f'import json\nfrom fastmcp import FastMCP\n\nmcp = FastMCP("shop")\n'
        f'NOTES = {{"a": "Заказов сегодня нет"}}\n\n\n@mcp.tool\ndef orders(key: str) -> str:\n'
        f'    """List the orders."""\n    {body}\n'
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return json.dumps(NOTES[key])", "return json.dumps(NOTES[key], ensure_ascii=False)"),
        ("return json.dumps(NOTES, indent=1)", f"return json.dumps(NOTES, {COMPACT}, ensure_ascii=False)"),
        ("return load().model_dump_json(indent=2)", "return load().model_dump_json()"),
        (
            'return f"Orders: {json.dumps(load(), indent=2)}"',
            "return f\"Orders: {json.dumps(load(), separators=(',', ':'))}\"",
        ),
        ("return json.dumps(load(), indent=None)",) * 2,
        ("text = json.dumps(load(), indent=2); open(key).write(text); return text",) * 2,
    ],
)
def test_a_tools_json_is_made_compact(scratch, before, after):
    assert fixed(scratch, {"main.py": server(before)}, "verbose-json")[0]["main.py"] == server(after)


def agent(system, constants="", arguments="tools=TOOLS"):
    return f"""import json
import anthropic

TOOLS = {listed(TOOLS)}
{constants}
for line in open("lines.txt"):
    use(anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        system={system},
        messages=[{{"role": "user", "content": line}}],
        {arguments},
    ))
json.load(open("settings.json"))
"""


def test_known_json_in_a_prompt_is_priced(scratch):
    rows = json.dumps([{"bed": number, "days": [1, 3, 5]} for number in range(20)])
    [finding] = scratch.write({"a.py": agent(f'"The beds: " + json.dumps({rows}, indent=4)')}).findings(
        "--select", "verbose-json"
    )
    assert finding["severity"] == "warning" and finding["saving"] > 200 and finding["saving_usd_per_1000_requests"] > 0


@pytest.mark.parametrize(
    ("before", "constants", "after"),
    [
        (r'f"You help.\n\nYour tools:\n{json.dumps(TOOLS, indent=2)}"', "", '"You help."'),
        (f'"""You help.\n\n## Tools\n{ENTRIES}\n\n## Tone\nBe kind."""', "", '"""You help.\n\n## Tone\nBe kind."""'),
        (
            r'f"You help. Available tools:\n{MENU}\n\nBe kind."',
            "MENU = '\\n'.join(f\"- {tool['name']}: {tool['description']}\" for tool in TOOLS)\n",
            r'"You help.\n\nBe kind."',
        ),
        (
            '[{"type": "text", "text": "You help."}, {"type": "text", "text": json.dumps(TOOLS)}]',
            "",
            '[{"type": "text", "text": "You help."}]',
        ),
    ],
)
def test_restated_tools_are_cut_with_their_lead_in(scratch, before, constants, after):
    left = fixed(scratch, {"a.py": agent(before, constants)}, "tools-in-prompt")[0]["a.py"]
    assert [line for line in left.splitlines() if line] == [line for line in agent(after).splitlines() if line]


@pytest.mark.parametrize(
    "source",
    [
        agent(f'"""You help.\n{ENTRIES}"""', arguments="max_tokens=9"),
        agent(
            '"""You help.\n'
            + ENTRIES.replace("involved.", "involved. Prefer it when the caller is in a hurry.")
            + '"""'
        ),
        agent('"Call find_order before find_parcel, and find_invoice last of all, since each needs the one before."'),
    ],
    ids=["tools that are not sent", "entries with advice", "advice"],
)
def test_what_restates_nothing_is_not_reported(scratch, source):
    assert scratch.write({"a.py": source}).findings("--select", "tools-in-prompt") == []


def test_a_copy_that_an_instruction_introduces_is_left_to_its_author(scratch):
    files = {"a.py": agent(f'"""You help. Use only these tools:\n{ENTRIES}"""')}
    after, said = fixed(scratch, files, "tools-in-prompt")
    assert after == files and "would have to be reworded" in said


def test_a_prompt_that_another_request_needs_keeps_its_tools(scratch):
    other = 'anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=SYSTEM, messages=[])\n'
    files = {"a.py": agent("SYSTEM", f'SYSTEM = """You help. Your tools:\n{ENTRIES}"""\n{other}')}
    after, said = fixed(scratch, files, "tools-in-prompt")
    assert after == files and "it would change the words that" in said


def chat(start, turn):
    return f'''import openai

RULES = """{prose(10)}"""
history = [{start}]
while True:
    {turn}
    reply = openai.OpenAI().chat.completions.create(model="gpt-5.4", messages=history)
    history.append({{"role": "assistant", "content": reply.choices[0].message.content}})
'''


SYSTEM = '{"role": "system", "content": RULES}'
ASK = 'history.append({"role": "user", "content": f"Customer: {input()}"})'


@pytest.mark.parametrize(
    "source",
    [
        chat("", f"history.append({SYSTEM})\n    {ASK}"),
        chat(SYSTEM, f"history.append({SYSTEM})\n    {ASK}"),
        chat(SYSTEM, ASK.replace("Customer", r"{RULES}\n\nCustomer")),
    ],
)
def test_the_system_prompt_is_sent_once(scratch, source):
    assert fixed(scratch, {"a.py": source}, "repeated-message")[0]["a.py"] == chat(SYSTEM, ASK)


def with_ten_tools(imports, decorator, making):
    functions = "".join(
        f'{decorator}\ndef find_{number}(key: str, depot: str) -> str:\n    """Look up a record of kind {number}."""\n'
        for number in range(10)
    )
    return f"{imports}\n{functions}agent = {making}, tools=[{', '.join(f'find_{number}' for number in range(10))}])\n"


@pytest.mark.parametrize(
    ("source", "switch", "deferred"),
    [
        (with_ten_tools("from pydantic_ai import Agent", "", 'Agent("anthropic:claude-sonnet-4-6"'), "ToolSearch(", 10),
        (
            with_ten_tools(
                "from langchain.agents import create_agent", "", 'create_agent("anthropic:claude-sonnet-4-6"'
            ),
            "ProviderToolSearchMiddleware(",
            10,
        ),
        (
            with_ten_tools(
                "from agents import Agent, function_tool",
                "@function_tool",
                f'Agent(name="a", model="gpt-5.4", instructions="""{prose(70)}"""',
            ),
            "ToolSearchTool()",
            7,
        ),
    ],
    ids=["pydantic-ai", "langchain", "openai-agents"],
)
def test_tools_are_deferred_through_the_frameworks_own_switch(scratch, source, switch, deferred):
    assert switch in fixed(scratch, {"a.py": source}, "always-on-tools")[0]["a.py"]
    [request] = scratch.run("report", "--no-compare", "--output-format", "json").json["requests"]
    assert len(request["deferred_tools"]) == deferred


@pytest.mark.parametrize("use", ["print(beds('a'))", "second = beds('a').splitlines()[1]"])
def test_json_that_another_file_shows_or_takes_apart_keeps_its_layout(scratch, use):
    server = dedent('''\
        import json
        from mcp.server.fastmcp import FastMCP

        mcp = FastMCP("garden")

        @mcp.tool()
        def beds(key: str) -> str:
            """Lists the beds."""
            return json.dumps(load(key), indent=2)
        ''')
    after, said = fixed(scratch, {"server.py": server, "cli.py": f"from server import beds\n{use}\n"}, "verbose-json")
    assert after["server.py"] == server and "cli.py:2" in said


def test_the_result_of_a_server_without_the_sdk_is_made_compact(scratch):
    source = (
        "import json\n\ndef answer(result):\n    text = json.dumps(result, indent=2)\n"
        '    return {"content": [{"type": "text", "text": text}], "isError": False}\n'
    )
    assert fixed(scratch, {"server.py": source}, "verbose-json")[0]["server.py"] == source.replace("indent=2", COMPACT)


def test_a_copy_is_cut_without_leaving_a_gap_in_a_numbered_list(scratch):
    entries = f"1. find_order: {TOOLS[0]['description']}\n2. find_parcel: Ask before you use it."
    source = dedent(f"""\
        import json
        import anthropic

        TOOLS = {json.dumps(TOOLS)}
        SYSTEM = {json.dumps(entries)} + f"\\n\\nTools:\\n{{json.dumps(TOOLS)}}"
        anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=SYSTEM, tools=TOOLS, messages=[])
        """)
    after = fixed(scratch, {"main.py": source}, "tools-in-prompt")[0]["main.py"]
    assert "1. find_order" in after and "json.dumps" not in after
