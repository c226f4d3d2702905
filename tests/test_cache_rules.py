"""The cache and history rules on whole programs: which rule speaks, how loudly, and what it advises."""

import pytest
from samples import prose

CACHE_RULES = "uncached-prefix,cache-buster,ineffective-cache,late-fixed-text,repeated-message"
HEAD = f'''\
import os
import time

import anthropic
import openai

RULES = """{prose(70)}"""
MARK = {{"type": "ephemeral"}}
claude, gpt = anthropic.Anthropic(), openai.OpenAI()
'''
QUESTION = '[{"role": "user", "content": line}]'


def marked(text):
    return f'{{"type": "text", "text": {text}, "cache_control": MARK}}'


def to_claude(arguments, model='"claude-sonnet-4-6"'):
    return f"claude.messages.create(model={model}, max_tokens=9, {arguments})"


def to_gpt(model, system, rest='{"role": "user", "content": line}'):
    messages = f'[{{"role": "system", "content": {system}}}, {rest}]'
    return f'gpt.chat.completions.create(model="{model}", messages={messages})'


def once(call):
    return f"{HEAD}line = input()\n{call}\n"


def batch(call):
    return f'{HEAD}for number, line in enumerate(open("lines.txt")):\n    {call}\n'


def chat(call, content="input()"):
    return f"""{HEAD}history = []
while True:
    history.append({{"role": "user", "content": {content}}})
    reply = {call}
    history.append({{"role": "assistant", "content": reply.content}})
"""


def found_in(scratch, source, rules=CACHE_RULES):
    return scratch.write({"app.py": source}).findings("--select", rules)


def rate_of(scratch):
    [request] = scratch.run("report", "--no-compare", "--output-format", "json").json["requests"]
    return request["cost"]["rate"]


CLOCKED = 'f"{time.ctime()} {RULES}"'
PAGE_FIRST = '[{"role": "user", "content": f"{line} {RULES}"}]'
BREAKPOINT = '[{"type": "text", "text": RULES, "prompt_cache_breakpoint": {"mode": "explicit"}}]'
MARKED_QUESTION = f'[{{"role": "user", "content": [{marked("line")}]}}]'
PROGRAMS = {
    "unmarked, in a loop": (
        batch(to_claude(f"system=RULES, messages={QUESTION}")),
        "uncached",
        "uncached-prefix warning",
    ),
    "unmarked, once": (once(to_claude(f"system=RULES, messages={QUESTION}")), "uncached", "uncached-prefix hint"),
    "unmarked, on an assumed model": (
        batch(to_claude(f"system=RULES, messages={QUESTION}", 'os.environ["MODEL"]')),
        "uncached",
        "uncached-prefix hint",
    ),
    "unmarked, through a gateway to a model that is chosen at run time": (
        "import litellm\n" + chat('litellm.completion(model=os.environ["MODEL"], messages=history)'),
        "uncached",
        "uncached-prefix hint",
    ),
    "marked": (batch(to_claude(f"system=[{marked('RULES')}], messages={QUESTION}")), "cache read", None),
    "only the question is marked": (
        batch(to_claude(f"system=RULES, messages={MARKED_QUESTION}")),
        "cache write",
        "ineffective-cache warning",
    ),
    "a top-level marker in a batch": (
        batch(to_claude(f"system=RULES, cache_control=MARK, messages={QUESTION}")),
        "cache write",
        "ineffective-cache warning",
    ),
    "a top-level marker in a chat": (
        chat(to_claude("system=RULES, cache_control=MARK, messages=history")),
        "cache read",
        None,
    ),
    "a chat with only its prompt marked": (
        chat(to_claude(f"system=[{marked('RULES')}], messages=history")),
        "cache read",
        "uncached-prefix warning",
    ),
    "a clock opens the marked block": (
        batch(to_claude(f"system=[{marked(CLOCKED)}], messages={QUESTION}")),
        "cache write",
        "cache-buster warning",
    ),
    "a counter ends the marked block": (
        batch(to_claude(f"system=[{marked('RULES + str(number)')}], messages={QUESTION}")),
        "cache write",
        "cache-buster warning",
    ),
    "a clock follows the marker": (
        batch(to_claude(f'system=[{marked("RULES")}, {{"type": "text", "text": time.ctime()}}], messages={QUESTION}')),
        "cache read",
        None,
    ),
    "a setting opens the marked block": (
        batch(to_claude(f"""system=[{marked("os.environ['SHOP'] + RULES")}], messages={QUESTION}""")),
        "cache read",
        None,
    ),
    "the page comes first, on Claude": (
        batch(to_claude(f"messages={PAGE_FIRST}")),
        "uncached",
        "late-fixed-text warning",
    ),
    "a window slides under a marker": (
        chat(to_claude("system=RULES, cache_control=MARK, messages=history[-21:]")),
        "cache write",
        "cache-buster warning",
    ),
    "a window of unknown size slides under a marker": (
        chat(to_claude('system=RULES, cache_control=MARK, messages=history[-int(os.environ["KEEP"]) :]')),
        "cache write",
        "cache-buster hint",
    ),
    "a window slides after the last marker": (
        chat(to_claude(f"system=[{marked('RULES')}], messages=history[-7:]")),
        "cache read",
        None,
    ),
    "GPT-5.4 in a batch": (batch(to_gpt("gpt-5.4", "RULES")), "cache read", None),
    "GPT-5.4 after a clock": (batch(to_gpt("gpt-5.4", CLOCKED)), "uncached", "cache-buster warning"),
    "GPT-5.4 before a clock": (batch(to_gpt("gpt-5.4", "RULES + time.ctime()")), "cache read", None),
    "GPT-5.4 with a clock before its history": (
        chat(to_gpt("gpt-5.4", "RULES + time.ctime()", "*history")),
        "cache read",
        "cache-buster warning",
    ),
    "GPT-5.6 in a batch": (batch(to_gpt("gpt-5.6", "RULES")), "cache write", "ineffective-cache warning"),
    "GPT-5.6 with a text for its input": (
        batch('gpt.responses.create(model="gpt-5.6", instructions=RULES, input=line)'),
        "cache write",
        "ineffective-cache warning",
    ),
    "GPT-5.6 with what is typed for its input": (
        HEAD + 'while True:\n    gpt.responses.create(model="gpt-5.6", instructions=RULES, input=input())',
        "cache write",
        "ineffective-cache warning",
    ),
    "GPT-5.6 with messages that cannot be seen": (
        batch('gpt.responses.create(model="gpt-5.6", instructions=RULES, input=store.load())'),
        "cache read",
        None,
    ),
    "Claude through a gateway": (
        batch(to_gpt("anthropic/claude-sonnet-4.6", "RULES")),
        "uncached",
        "uncached-prefix warning",
    ),
    "GPT-5.6 with a breakpoint": (batch(to_gpt("gpt-5.6", BREAKPOINT)), "cache read", None),
    "GPT-5.6 in a chat": (chat(to_gpt("gpt-5.6", "RULES", "*history")), "cache read", None),
    "GPT-5.6 with a stored history": (
        batch(
            'last = gpt.responses.create(model="gpt-5.6", instructions=RULES, input=line, previous_response_id=last.id)'
        ),
        "cache read",
        None,
    ),
    "instructions on GPT-6.2": (
        chat('gpt.responses.create(model="gpt-6.2-sol", instructions=RULES, input=history)'),
        "uncached",
        "uncached-prefix warning",
    ),
}


@pytest.mark.parametrize(("source", "rate", "verdict"), PROGRAMS.values(), ids=PROGRAMS)
def test_one_cause_is_one_finding_and_the_price_agrees(scratch, source, rate, verdict):
    findings = found_in(scratch, source)
    assert [f"{finding['rule']} {finding['severity']}" for finding in findings] == ([verdict] if verdict else [])
    assert all(finding["saving_usd_per_1000_requests"] > 0 for finding in findings)
    assert rate_of(scratch) == rate


def test_the_saving_is_the_difference_between_the_rates(scratch):
    [finding] = found_in(scratch, batch(to_claude(f"system=RULES, messages={QUESTION}")))
    assert finding["saving_usd_per_1000_requests"] == pytest.approx(finding["tokens"] * (3 - 0.3) / 1000)


def test_two_causes_share_the_saving(scratch):
    findings = found_in(scratch, batch(to_claude(f'system="Sort. " + RULES, messages={PAGE_FIRST}')))
    assert sorted(finding["rule"] for finding in findings) == ["late-fixed-text", "uncached-prefix"]
    for finding in findings:
        assert finding["saving_usd_per_1000_requests"] == pytest.approx(finding["tokens"] * 2.7 / 1000)


def test_a_value_of_unknown_lifetime_makes_a_hint_with_its_condition(scratch):
    call = to_claude(f"system=shop + RULES, messages={QUESTION}")
    [finding] = found_in(scratch, f"{HEAD}def answer(shop, line):\n    {call}\n")
    assert finding["severity"] == "hint" and "if `shop` stays the same" in finding["message"]


def test_a_clock_is_a_hint_although_no_request_is_found(scratch):
    source = 'import time\n\ndef opening():\n    system_prompt = f"It is {time.ctime()}. You are a support agent."\n'
    [finding] = found_in(scratch, source + "    return system_prompt\n")
    assert (finding["rule"], finding["severity"]) == ("cache-buster", "hint")


@pytest.mark.parametrize(("sent", "is_refused"), [("history", True), ("history[-5:]", False)])
def test_markers_pile_up_unless_a_window_drops_them(scratch, sent, is_refused):
    source = chat(to_claude(f"system=RULES, messages={sent}"), f"[{marked('input()')}]")
    assert any(finding["severity"] == "error" for finding in found_in(scratch, source)) == is_refused


@pytest.mark.parametrize(("model", "is_refused"), [("claude-sonnet-4-6", True), ("claude-opus-5", False)])
def test_bedrock_refuses_a_top_level_marker_on_older_models(scratch, model, is_refused):
    source = chat(to_claude("system=RULES, cache_control=MARK, messages=history", f'"global.anthropic.{model}"'))
    assert [finding["severity"] for finding in found_in(scratch, source)] == (["error"] if is_refused else [])


def test_the_help_names_the_frameworks_own_switch(scratch):
    agent = 'from pydantic_ai import Agent\nagent = Agent("anthropic:claude-sonnet-4-6", instructions=RULES)\n'
    [finding] = found_in(scratch, HEAD + agent + 'for line in open("lines.txt"):\n    agent.run_sync(line)\n')
    assert finding["severity"] == "warning" and "Caching(" in finding["help"]


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "gpt-4o", "gpt-5.4", "gpt-5.6", "gpt-4", "gemini-2.5-pro"])
def test_history_advice_is_what_simulate_finds_cheapest(scratch, model):
    scratch.write({"app.py": chat(to_gpt(model, "RULES", "*history"))})
    [finding] = scratch.findings("--select", "unbounded-history")
    simulation = scratch.run("simulate", "--output-format", "json").json
    assert finding["help"].startswith("keep a window") == ("window" in simulation["cheapest"])
    assert f"cost ${simulation['as_written']['cost_usd']:.2f}" in finding["message"]


def test_a_window_cut_in_steps_is_cheaper_under_a_cache_than_one_that_slides(scratch):
    def costs(step):
        options = ("--fixed", 2000, "--turns", 100, "--window", 10, "--step", step, "--output-format", "json")
        return {row["name"]: row["total"]["cost_usd"] for row in scratch.run("simulate", *options).json["strategies"]}

    sliding, stepped = costs(1), costs(10)
    assert stepped["sliding window, cached"] < sliding["full history, cached"] < sliding["sliding window, cached"]
    assert scratch.run("simulate", "--fixed", 9, "--step", 0).code == 2


@pytest.mark.parametrize(
    ("model", "marker"),
    [("global.anthropic.claude-sonnet-4-6", "cache_control"), ("us.amazon.nova-pro-v1:0", "cachePoint")],
)
def test_a_body_for_bedrock_is_marked_in_its_models_own_way(scratch, model, marker):
    body = f'json.dumps({{"system": RULES, "messages": {QUESTION}}})'
    call = f'boto3.client("bedrock-runtime").invoke_model(modelId="{model}", body={body})'
    [finding] = found_in(scratch, "import json, boto3\n" + batch(call))
    assert f"`{marker}`" in finding["help"]


def test_a_marker_after_a_changing_value_of_unknown_size_is_a_hint(scratch):
    block = marked('f"Edit this file: {input()}"')
    [finding] = found_in(scratch, batch(to_claude(f"system=[{block}], messages={QUESTION}")))
    assert (finding["rule"], finding["severity"]) == ("ineffective-cache", "hint")
    assert "follows `input()`" in finding["message"]


def test_a_document_that_is_asked_many_questions_is_shared_by_them(scratch):
    call = to_gpt("gpt-5.4", "document + RULES")
    source = f'{HEAD}for document in open("all.txt"):\n    for line in open("lines.txt"):\n        {call}\n'
    assert (found_in(scratch, source), rate_of(scratch)) == ([], "cache read")


@pytest.mark.parametrize(("setting", "findings"), [("", 0), (', env={"ENABLE_TOOL_SEARCH": "false"}', 1)])
def test_tools_that_a_framework_defers_are_not_always_on(scratch, setting, findings):
    names = [f"find_{number}" for number in range(8)]
    tools = "".join(f'@tool("{name}", "Find.", {{"id": str}})\nasync def {name}(args): ...\n' for name in names)
    servers = f'{{"shop": create_sdk_mcp_server("shop", tools=[{", ".join(names)}])}}'
    source = "from claude_agent_sdk import ClaudeAgentOptions, create_sdk_mcp_server, tool\n" + tools
    source += f"options = ClaudeAgentOptions(mcp_servers={servers}{setting})\n"
    assert len(found_in(scratch, source, "always-on-tools")) == findings


def test_a_history_that_is_marked_in_a_copy_is_read(scratch):
    marking = (
        "import copy\ndef with_marker(messages):\n    messages = copy.deepcopy(messages)\n"
        '    messages[-1]["content"][-1]["cache_control"] = MARK\n    return messages\n'
    )
    call = to_claude("system=RULES, messages=with_marker(history)")
    assert found_in(scratch, marking + chat(call, '[{"type": "text", "text": input()}]')) == []
    assert rate_of(scratch) == "cache read"


SYSTEM = '{"role": "system", "content": RULES}'
LOCAL_TIME = """
from datetime import datetime
def local(now, zone):
    return now.astimezone(zone) if zone else now
"""


@pytest.mark.parametrize(
    "text",
    [
        '"Call %d. %s" % (number, RULES)',
        '"At {now:%H:%M}. {rules}".format(now=datetime.now(), rules=RULES)',
        'local(datetime.now(), load()).strftime("%H:%M").strip() + RULES',
    ],
)
def test_a_value_keeps_its_lifetime_through_formats_and_helpers(scratch, text):
    source = LOCAL_TIME + batch(to_claude(f"system=[{marked(text)}], messages={QUESTION}"))
    assert [(finding["rule"], finding["severity"]) for finding in found_in(scratch, source)] == [
        ("cache-buster", "warning")
    ]


def test_a_clock_in_an_optional_section_is_a_hint_at_the_clock(scratch):
    call = to_gpt("gpt-5.4", '(f"At {time.ctime()}. " if load() else "") + load() + RULES')
    [finding] = found_in(scratch, batch(call), "cache-buster")
    assert finding["severity"] == "hint" and finding["message"].startswith("`time.ctime()`")


@pytest.mark.parametrize("model", ["gpt-4-turbo", "gpt-4o-2024-05-13", "chatgpt-4o-latest", "o1-pro", "gpt-5.4-pro"])
def test_a_model_with_no_cache_discount_reads_nothing_and_minds_no_clock(scratch, model):
    assert (found_in(scratch, batch(to_gpt(model, "RULES"))), rate_of(scratch)) == ([], "uncached")
    assert found_in(scratch, batch(to_gpt(model, CLOCKED))) == []


@pytest.mark.parametrize("model", ["gpt-4o", "gpt-4o-2024-08-06", "o1", "gpt-5.4"])
def test_the_rest_of_such_a_family_has_a_cache(scratch, model):
    assert (found_in(scratch, batch(to_gpt(model, "RULES"))), rate_of(scratch)) == ([], "cache read")
    assert [finding["rule"] for finding in found_in(scratch, batch(to_gpt(model, CLOCKED)))] == ["cache-buster"]


def test_a_system_message_that_each_turn_writes_anew_is_never_read(scratch):
    call = 'gpt.chat.completions.create(model="gpt-5.4", messages=history)'
    source = chat(call).replace("history = []", f'history = [{{"role": "system", "content": {CLOCKED}}}]')
    assert found_in(scratch, source) == []
    renewed = source.replace("while True:\n", f'while True:\n    history[0]["content"] = {CLOCKED}\n')
    assert [finding["rule"] for finding in found_in(scratch, renewed)] == ["cache-buster"]
    assert rate_of(scratch) == "uncached"


@pytest.mark.parametrize(
    ("gathering", "is_flagged"),
    [
        ("tools = [ALL[name] for name in set(mine) | set(yours)]", True),
        ("tools = list(ALL); random.shuffle(tools)", True),
        ("tools = [ALL[name] for name in sorted(set(mine) | set(yours))]", False),
    ],
)
def test_tools_from_a_set_or_a_shuffle_have_no_order(scratch, gathering, is_flagged):
    call = to_claude(f"tools=tools, system=[{marked('RULES')}], messages={QUESTION}")
    assert bool(found_in(scratch, "import random\n" + batch(f"{gathering}\n    {call}"))) == is_flagged


@pytest.mark.parametrize(
    ("loading", "saving", "is_flagged"),
    [
        (f"[{SYSTEM}, *SAVED.get(user, [])]", "SAVED[user] = messages", True),
        (f"[{SYSTEM}] + store.load()", "store.save(messages)", True),
        (f"[{SYSTEM}, *SAVED.get(user, [])]", "SAVED[user] = messages[1:]", False),
        (f"SAVED.get(user) or [{SYSTEM}]", "SAVED[user] = messages", False),
    ],
)
def test_a_system_prompt_that_is_saved_with_the_history_is_repeated(scratch, loading, saving, is_flagged):
    source = f"""{HEAD}SAVED = {{}}
class Store:
    def load(self):
        return read()
    def save(self, messages):
        write(messages)
store = Store()
def ask(user, line):
    messages = {loading}
    messages.append({{"role": "user", "content": line}})
    gpt.chat.completions.create(model="gpt-5.4", messages=messages)
    {saving}
"""
    assert bool(found_in(scratch, source, "repeated-message")) == is_flagged


def test_a_system_message_is_repeated_in_a_history_that_the_provider_keeps(scratch):
    call = (
        f'reply = gpt.responses.create(model="gpt-5.4", previous_response_id=reply.id, input=[{SYSTEM}, *{QUESTION}])'
    )
    assert [finding["rule"] for finding in found_in(scratch, batch(call))] == ["repeated-message"]


def test_a_value_beside_a_bare_text_is_no_history(scratch):
    call = 'genai.Client().models.generate_content(model="gemini-2.5-flash", contents=[line, RULES + RULES])'
    found = found_in(scratch, "from google import genai\n" + batch(call))
    assert [finding["rule"] for finding in found] == ["late-fixed-text"]
