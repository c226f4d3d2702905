"""Cache markers, however they get there; the frameworks' switches; and the order of tools."""

import textwrap

import pytest
from discovering import PERSONA, inventory_of, request_of

MARK = '{"type": "ephemeral"}'
TOOL = '{"name": "find", "description": "Finds a part.", "input_schema": {"type": "object"}}'


def places(request):
    return [(marker.on, marker.index) for marker in request.cache_markers]


def chat(scratch, body, sent="turns", before=""):
    code = f"""
import copy
{before}
turns = []
while True:
    turns.append({{"role": "user", "content": [{{"type": "text", "text": input()}}]}})
{textwrap.indent(body, "    ")}
    client.messages.create(model="claude-sonnet-4-6", system="Be brief.", messages={sent})
"""
    return request_of(scratch, {"app.py": code.replace("MARK", MARK)})


STORE = '[-1]["content"][-1]["cache_control"] = MARK'
CLEAR = 'for turn in turns:\n    turn["content"][-1].pop("cache_control", None)\n'


@pytest.mark.parametrize(
    ("before", "body", "sent", "piles"),
    [
        ("", "turns" + STORE, "turns", True),
        ("", "sent = list(turns)\nsent" + STORE, "sent", True),
        ("def mark(old):\n    old" + STORE, "mark(turns)", "turns", True),
        ('def mark(turn):\n    turn["content"][0]["cache_control"] = MARK', "mark(turns[-1])", "turns", True),
        ("", CLEAR + "turns" + STORE, "turns", False),
        ("", "sent = copy.deepcopy(turns)\nsent" + STORE, "sent", False),
        (f"def mark(old):\n    old = copy.deepcopy(old)\n    old{STORE}\n    return old", "pass", "mark(turns)", False),
        ("", "if len(turns) < 3:\n    turns" + STORE, "turns", False),
        (
            "def mark(old):\n    last = {**old[-1], 'cache_control': MARK}\n    return [*old[:-1], last]",
            "pass",
            "mark(turns)",
            False,
        ),
        (
            "def mark(old):\n    out = []\n    for index, turn in enumerate(old):\n        if index == len(old) - 1:\n"
            "            turn = {**turn, 'cache_control': MARK}\n        out.append(turn)\n    return out",
            "pass",
            "mark(turns)",
            False,
        ),
    ],
)
def test_a_marker_on_the_newest_message(scratch, before, body, sent, piles):
    request = chat(scratch, body, sent, before)
    assert places(request) == [("request", 0)]
    assert (request.history.piles_markers is not None) is piles


def test_a_marker_on_the_system_text_is_not_taken_for_one_on_a_window(scratch):
    code = f"""
turns = []
while True:
    turns.append(input())
    system = [{{"type": "text", "text": "Be brief.", "cache_control": {MARK}}}]
    client.messages.create(model="claude-sonnet-4-6", system=system, messages=turns[-7:])
"""
    request = request_of(scratch, {"app.py": code})
    assert (places(request), request.more_markers) == ([("system", 0)], False)


def test_a_marker_that_cannot_be_placed_is_not_denied(scratch):
    request = chat(scratch, 'turns[chosen()]["cache_control"] = MARK\nturns[pick]["cache_control"] = MARK')
    assert (places(request), request.more_markers) == ([], True)


def test_a_helper_that_returns_messages_and_tools(scratch):
    code = f"""
import litellm
def marked(messages, tools):
    out = []
    for message in messages:
        if message.get("role") == "system":
            blocks = [{{"type": "text", "text": message["content"], "cache_control": {MARK}}}]
            out.append({{**message, "content": blocks}})
        else:
            out.append(message)
    tools = list(tools)
    tools[-1] = {{**tools[-1], "cache_control": {MARK}}}
    return out, tools
def ask(past):
    messages, tools = marked([{{"role": "system", "content": {PERSONA!r}}}, *past], [{TOOL}])
    litellm.completion(model="claude-sonnet-4-6", messages=messages, tools=tools)
"""
    assert places(request_of(scratch, {"app.py": code})) == [("tools", 0), ("system", 0)]


def test_a_marker_names_its_block(scratch):
    blocks = f'[{{"type": "text", "text": {PERSONA!r}, "cache_control": {MARK}}}, {{"type": "text", "text": page}}]'
    code = f'client.messages.create(model="m", messages=[{{"role": "user", "content": {blocks}}}])'
    (marker,) = request_of(scratch, {"app.py": code}).cache_markers
    assert (marker.on, marker.index, marker.block) == ("messages", 0, 0)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (f"cache_control={MARK}", (None, True, False)),
        ('cache_control={"type": "ephemeral", "ttl": HOUR}', ("1h", True, False)),
        ('extra_body={"cache_control": {"type": "ephemeral", "ttl": HOUR}}', ("1h", True, False)),
        ('cache_control={"type": "ephemeral", "ttl": lifetime()}', (None, False, False)),
        (f"cache_control={MARK} if flag else None", (None, True, True)),
    ],
)
def test_a_marker_s_lifetime(scratch, argument, expected):
    code = f'HOUR = "1h"\nclient.messages.create(model="m", messages=[], system="Be brief.", {argument})'
    (marker,) = request_of(scratch, {"app.py": code}).cache_markers
    assert (marker.ttl, marker.is_ttl_known, marker.is_optional) == expected


def test_top_level_instructions_are_told_from_a_developer_message(scratch):
    code = f"""
        client.responses.create(model="gpt-6.2-sol", instructions={PERSONA!r}, input=question)
        client.responses.create(model="gpt-6.2-sol", input=[{{"role": "developer", "content": {PERSONA!r}}}])
    """
    assert [request.has_instructions for request in inventory_of(scratch, {"app.py": code}).requests] == [True, False]


PYDANTIC = "from pydantic_ai import Agent\nagent = Agent('anthropic:claude-sonnet-4-6', instructions=TEXT, {})"
LANGCHAIN = "from langchain.agents import create_agent\ncreate_agent('{}', system_prompt=TEXT, {})"
STRANDS = (
    "from strands import Agent\nfrom strands.models import BedrockModel\nAgent(BedrockModel({}), system_prompt=TEXT)"
)
LITELLM = "import litellm\nlitellm.completion('claude-sonnet-4-6', [dict(role='system', content=TEXT)], {})"
BARE = "from langchain_anthropic import ChatAnthropic\nChatAnthropic(model='claude-sonnet-4-6'){}"
CREW = "from crewai import Agent\nAgent(role='Clerk', goal='Help', backstory=TEXT, llm='{}')"


def framework_request(scratch, code):
    return request_of(scratch, {"app.py": code.replace("TEXT", repr(PERSONA))})


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (PYDANTIC.format(""), ""),
        (PYDANTIC.format("capabilities=[Caching('1h')]"), "system:1h request:1h"),
        (PYDANTIC.format("capabilities=[Caching(messages=False)]"), "system"),
        (PYDANTIC.format("capabilities=[Caching(False)]"), ""),
        (PYDANTIC.format("model_settings={'cache': True}"), "system request"),
        (PYDANTIC.format("model_settings=AnthropicModelSettings(anthropic_cache_messages='1h')"), "request:1h"),
        (PYDANTIC.format("") + "\nagent.run_sync('Hi', model_settings={'anthropic_cache': True})", "request"),
        (LANGCHAIN.format("claude-sonnet-4-6", "middleware=[AnthropicPromptCachingMiddleware()]"), "system request"),
        (LANGCHAIN.format("gpt-5.6", "middleware=[AnthropicPromptCachingMiddleware()]"), ""),
        (LANGCHAIN.format("claude-sonnet-4-6", "").replace("create_agent", "create_deep_agent"), "system request"),
        (BARE.format(f".bind(cache_control={MARK}).invoke([('system', TEXT)])"), "request"),
        (STRANDS.format("cache_config=CacheConfig(messages_ttl=False)"), "system"),
        (STRANDS.format("cache_prompt='default'"), "system"),
        (LITELLM.format("cache_control_injection_points=[{'location': 'message', 'index': -1}]"), "request"),
        (LITELLM.format("") + "\nlitellm.enable_anthropic_prompt_caching = True", "system request"),
        (LITELLM.format("enable_prompt_caching=False"), ""),
        (CREW.format("anthropic/claude-sonnet-4-6"), "system request"),
        (CREW.format("openrouter/anthropic/claude-sonnet-4-6"), ""),
    ],
)
def test_a_switch_becomes_the_markers_that_it_sends(scratch, code, expected):
    markers = framework_request(scratch, code).cache_markers
    assert " ".join(marker.on + (f":{marker.ttl}" if marker.ttl else "") for marker in markers) == expected


@pytest.mark.parametrize(
    ("code", "written"),
    [
        (PYDANTIC.format(""), "capabilities=[Caching(messages=False)]"),
        (PYDANTIC.format("") + "\n@agent.tool_plain\ndef find(): 'Finds.'", "capabilities=[Caching()]"),
        (LANGCHAIN.format("claude-sonnet-4-6", ""), "middleware=[AnthropicPromptCachingMiddleware()]"),
        (STRANDS.format(""), 'cache_config=CacheConfig(strategy="auto")'),
        (BARE.format(".invoke([('system', TEXT)])"), None),
        (PYDANTIC.format("capabilities=[Caching()]"), None),
    ],
)
def test_the_switch_to_write_suits_the_request(scratch, code, written):
    switch = framework_request(scratch, code).cache_switch
    assert (switch and switch.written) == written


@pytest.mark.parametrize(("elsewhere", "is_unsure"), [("", False), ("\nDEFAULTS = {'anthropic_cache': True}", True)])
def test_unread_settings_may_hold_a_switch_that_the_project_names(scratch, elsewhere, is_unsure):
    code = PYDANTIC.format("model_settings=app.settings") + elsewhere
    assert framework_request(scratch, code).more_markers is is_unsure


FUNCTIONS = "def find(part: str): 'Finds a part.'\ndef order(part: str): 'Orders a part.'\n"


@pytest.mark.parametrize(
    ("code", "deferred"),
    [
        (PYDANTIC.format("tools=[find, order], capabilities=[ToolSearch()]"), []),
        (PYDANTIC.format("tools=[find, order], capabilities=[ToolSearch(tools=['order'])]"), ["order"]),
        (
            PYDANTIC.format("tools=[find], capabilities=[ToolSearch(tools='all')]")
            + "\n@agent.tool_plain\ndef ship(): 'Ships.'",
            ["find", "ship"],
        ),
        (
            LANGCHAIN.format(
                "gpt-5.6", "tools=[find, order], middleware=[ProviderToolSearchMiddleware(searchable_tools=[find])]"
            ),
            ["find"],
        ),
    ],
)
def test_tools_that_a_switch_defers(scratch, code, deferred):
    assert [tool.name for tool in framework_request(scratch, FUNCTIONS + code).tools if tool.deferred] == deferred


@pytest.mark.parametrize(
    ("gathering", "is_unordered"),
    [
        ("for done in asyncio.as_completed(asked):\n    tools.extend(await done)", True),
        ("done, _ = await asyncio.wait(asked)\ntools = [task.result() for task in done]", True),
        ("for name in set(asked):\n    tools.append(registry[name])", True),
        (
            "async def add(server):\n    tools.extend(await server.list())\n"
            "await asyncio.gather(*[add(s) for s in asked])",
            True,
        ),
        ("for listed in await asyncio.gather(*asked):\n    tools.extend(listed)", False),
        ("for done in asyncio.as_completed(asked):\n    tools.extend(await done)\ntools.sort(key=str)", False),
    ],
)
def test_tools_in_no_fixed_order(scratch, gathering, is_unordered):
    body = f'tools = []\n{gathering}\nclient.messages.create(model="m", messages=[], system="Be brief.", tools=tools)'
    code = f"import asyncio\nasync def ask(asked):\n{textwrap.indent(body, '    ')}"
    assert (request_of(scratch, {"app.py": code}).unordered_tools is not None) is is_unordered
