"""The edits that turn caching on and put fixed text first, and the programs that they must leave alone."""

import ast
from copy import deepcopy
from textwrap import dedent, indent

import pytest

from tests.samples import listed, prose, tool

TEXTS = f'RULES = """You are a support agent.\n{prose(70)}"""\n'
MARKER = '"cache_control": {"type": "ephemeral"}'
BLOCK = f'{{"type": "text", "text": RULES, {MARKER}}}'
CLAUDE = "import anthropic\nfrom texts import RULES\n\nclient = anthropic.Anthropic()\n"
OPENAI = "import openai\nfrom texts import RULES\n\nclient = openai.OpenAI()\n"
CLOCK = "from datetime import datetime\n"


def batch(*arguments, start=CLAUDE, call="client.messages.create", model="claude-sonnet-4-6"):
    lines = "".join(f"        {argument},\n" for argument in (f'model="{model}"', *arguments))
    return f'{start}for line in open("lines.txt"):\n    {call}(\n{lines}    )\n'


def chat(system="RULES", start=CLAUDE, model="claude-sonnet-4-6"):
    return start + dedent(f"""\
        history = []
        while True:
            history.append({{"role": "user", "content": input()}})
            reply = client.messages.create(
                model="{model}",
                system={system},
                messages=history,
            )
            history.append({{"role": "assistant", "content": reply.content}})
        """)


def asking(content):
    return f'messages=[{{"role": "user", "content": {content}}}]'


def squeezed(source):
    """Without the layout, which tests/test_code_edits.py covers."""
    return "".join(source.split()).replace(",]", "]").replace(",}", "}").replace(",)", ")")


def fix(scratch, source, files=None):
    """The fixed `main.py`, and what the run said. A second run must have nothing left to change."""
    scratch.write({"main.py": source, "texts.py": TEXTS, "ruff.toml": "line-length = 120", **(files or {})})
    said = scratch.run("--fix", "--unsafe-fixes").out
    assert scratch.run("--diff", "--unsafe-fixes").out == ""
    return (scratch.path / "main.py").read_text(), said


def assert_marked_in_blocks(after, model="claude-sonnet-4-6"):
    assert after.endswith(chat(f"[{BLOCK}]", "", model).replace("=history,", "=with_cache_marker(history),"))


def test_a_batch_marks_its_prefix_alone(scratch):
    source = batch("system=RULES", asking("line"))
    assert fix(scratch, source)[0] == source.replace("system=RULES", f"system=[{BLOCK}]")


def test_a_conversation_marks_its_prefix_and_its_history(scratch):
    expected = chat(f"[{BLOCK}]").replace("=history,\n", '=history,\n        cache_control={"type": "ephemeral"},\n')
    assert fix(scratch, chat())[0] == expected


def test_a_call_that_runs_once_is_left_alone(scratch):
    source = CLAUDE + f'client.messages.create(model="claude-sonnet-4-6", system=RULES, {asking("input()")})\n'
    assert fix(scratch, source)[0] == source


def test_an_old_sdk_gets_the_marker_in_the_extra_body(scratch):
    after, _ = fix(scratch, chat(), {"requirements.txt": "anthropic==0.60.0"})
    assert f"extra_body={{{MARKER}}}" in after and "cache_control=" not in after


@pytest.mark.parametrize(
    ("client", "model"),
    [("AnthropicBedrock", "us.anthropic.claude-sonnet-4-6"), ("AnthropicVertex", "claude-sonnet-4-6")],
)
def test_a_cloud_gets_no_marker_at_the_top(scratch, client, model):
    start = CLAUDE.replace("Anthropic()", f"{client}()")
    assert_marked_in_blocks(fix(scratch, chat(start=start, model=model))[0], model)


def test_converse_gets_a_cache_point(scratch):
    start = 'import boto3\nfrom texts import RULES\n\nclient = boto3.client("bedrock-runtime")\n'
    source = batch('system=[{"text": RULES}]', asking('[{"text": line}]'), start=start, call="client.converse")
    source = source.replace('model="claude', 'modelId="us.anthropic.claude')
    assert fix(scratch, source)[0] == source.replace("RULES}]", 'RULES}, {"cachePoint": {"type": "default"}}]')


def test_a_body_for_invoke_model_is_marked_in_place(scratch):
    source = """
        import json
        import boto3
        from texts import RULES

        for line in open("lines.txt"):
            body = {"anthropic_version": "1", "system": RULES, "messages": [{"role": "user", "content": line}]}
            client = boto3.client("bedrock-runtime")
            client.invoke_model(modelId="us.anthropic.claude-sonnet-4-6", body=json.dumps(body))
    """
    assert squeezed(f'"system": [{BLOCK}]') in squeezed(fix(scratch, source)[0])


def test_a_marker_on_the_question_moves_to_the_fixed_text(scratch):
    source = batch("system=RULES", asking(f'[{{"type": "text", "text": line, {MARKER}}}]'))
    assert fix(scratch, source)[0] == batch(f"system=[{BLOCK}]", asking('[{"type": "text", "text": line}]'))


def test_with_no_system_prompt_the_last_tool_is_marked(scratch):
    tools = listed([tool("find", prose(35)), tool("track", prose(35).replace("Orders", "Parcels"))])
    after, _ = fix(
        scratch,
        batch("tools=TOOLS", asking("line"), start=f"{CLAUDE}TOOLS = {tools}\n", call="use(client.messages.create")[:-1]
        + ")\n",
    )
    assert after.count(MARKER) == 1 and after.index(MARKER) > after.index('"track"')


def test_instructions_become_a_message_with_a_breakpoint(scratch):
    source = batch(
        "instructions=RULES", 'input=f"Sort: {line}"', start=OPENAI, call="client.responses.create", model="gpt-5.6"
    )
    block = '{"type": "input_text", "text": RULES, "prompt_cache_breakpoint": {"mode": "explicit"}}'
    messages = f'[{{"role": "developer", "content": [{block}]}}, {{"role": "user", "content": f"Sort: {{line}}"}}]'
    after, _ = fix(scratch, source)
    assert squeezed(f'(model="gpt-5.6", input={messages}, prompt_cache_options={{"mode": "explicit"}})') in squeezed(
        after
    )


@pytest.mark.parametrize(
    ("before", "tail"),
    [
        (r'f"<page>\n{line}\n</page>\n\n{RULES}"', r'f"<page>\n{line}\n</page>"'),
        (r'"Page:\n" + line + "\n\n" + RULES', r'f"Page:\n{line}"'),
        (r'f"{RULES}\n\nPage: {line}"', 'f"Page: {line}"'),
        (r'RULES + "\n\n" + line', 'line.strip() or "(empty)"'),
    ],
)
def test_a_document_follows_the_marked_instructions(scratch, before, tail):
    expected = batch(asking(f'[{BLOCK}, {{"type": "text", "text": {tail}}}]'))
    assert squeezed(fix(scratch, batch(asking(before)))[0]) == squeezed(expected)


def test_a_template_in_another_file_loses_its_placeholder(scratch):
    template = f'TEMPLATE = """Page:\n{{page}}\n\n{prose(70)}\nAnswer as {{{{"ok": true}}}}."""\n'
    source = batch(asking("TEMPLATE.format(page=line)"), start=CLAUDE.replace("RULES", "TEMPLATE"))
    after, _ = fix(scratch, source, {"texts.py": template})
    assert squeezed(rf'"text": TEMPLATE, {MARKER}}}, {{"type": "text", "text": f"Page:\n{{line}}"}}') in squeezed(after)
    assert (scratch.path / "texts.py").read_text() == f'TEMPLATE = """{prose(70)}\nAnswer as {{"ok": true}}."""\n'


@pytest.mark.parametrize("ending", ["Judge the page above.", "Verdict:"])
def test_wording_that_depends_on_the_order_stays(scratch, ending):
    source = batch(asking(rf'f"Page: {{line}}\n\n{{RULES}}\n\n{ending}"'))
    after, said = fix(scratch, source)
    assert after == source and "late-fixed-text: the" in said


def test_a_clock_goes_to_the_end_where_the_provider_caches_unasked(scratch):
    def source(content):
        messages = f'messages=[{{"role": "system", "content": {content}}}, {{"role": "user", "content": line}}]'
        return batch(messages, start=CLOCK + OPENAI, call="client.chat.completions.create", model="gpt-5.4")

    after, _ = fix(scratch, source(r'f"Be kind. It is {datetime.now():%X}. Be brief.\n{RULES}"'))
    assert squeezed(after) == squeezed(source(r'f"Be kind. Be brief.\n{RULES}\n\nIt is {datetime.now():%X}."'))


def test_a_clock_leaves_a_builder_in_another_file_with_its_import(scratch):
    builder = (
        CLOCK
        + "\nfrom texts import RULES\n\n\n"
        + 'def build():\n    now = datetime.now()\n    return f"Time: {now}\\n\\n{RULES}"\n'
    )
    start = CLAUDE.replace("from texts import RULES", "from prompts import build")
    after, _ = fix(scratch, chat(f'[{{"type": "text", "text": build(), {MARKER}}}]', start), {"prompts.py": builder})
    assert after.startswith(CLOCK + "\nimport anthropic") and '"content": f"Time: {datetime.now()}"' in after
    assert (scratch.path / "prompts.py").read_text() == "from texts import RULES\n\n\ndef build():\n    return RULES\n"


WRAPPER = """
    import anthropic


    def ask(question, system):
        messages = [{"role": "user", "content": question}]
        return anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=system, messages=messages)
"""
CALLER = 'from llm import ask\nfrom texts import RULES\n\nfor line in open("lines.txt"):\n    ask(line, RULES)\n'


def test_a_wrapper_is_edited_if_that_suits_all_its_callers(scratch):
    after, _ = fix(scratch, CALLER, {"llm.py": WRAPPER})
    assert after == CALLER and f'"text": system, {MARKER}' in (scratch.path / "llm.py").read_text()


def test_only_the_caller_is_edited_if_another_passes_blocks(scratch):
    source = CALLER + 'ask("Sum it all up.", [{"type": "text", "text": "You write short summaries."}])\n'
    assert fix(scratch, source, {"llm.py": WRAPPER})[0] == source.replace("line, RULES", f"line, [{BLOCK}]")
    assert "cache_control" not in (scratch.path / "llm.py").read_text()


def test_a_value_that_other_code_reads_stays_a_string(scratch):
    source = CLAUDE + dedent("""\
        for line in open("lines.txt"):
            body = {"model": "claude-sonnet-4-6", "system": RULES, "messages": [{"role": "user", "content": line}]}
            title = body["system"].splitlines()[0]
            client.messages.create(**body)
        """)
    after, said = fix(scratch, source)
    assert after == source and "expects a string" in said


def test_a_tool_that_holds_the_time_keeps_the_marker_away(scratch):
    timed = 'tools=[{"name": "book", "description": f"It is {datetime.now()}.", "input_schema": {"type": "object"}}]'
    assert "cache_control" not in fix(scratch, batch("system=RULES", timed, asking("line"), start=CLOCK + CLAUDE))[0]


TYPED = (
    "from pydantic_ai import Agent\nfrom texts import RULES\n\n"
    'agent = Agent("anthropic:claude-sonnet-4-6", instructions=RULES{})\n'
)
RUNS = 'for line in open("lines.txt"):\n    agent.run_sync(line)\n'


def test_a_frameworks_switch_joins_the_list_that_is_there(scratch):
    start = TYPED.replace("Agent\n", "Agent\nfrom pydantic_ai.capabilities import Thinking\n", 1)
    after, _ = fix(scratch, start.format(", capabilities=[Thinking()]") + RUNS)
    assert "import Caching, Thinking\n" in after and "capabilities=[Thinking(), Caching(messages=False)]" in after


def test_a_switch_that_the_pinned_version_lacks_is_withheld(scratch):
    after, said = fix(scratch, TYPED.format("") + RUNS, {"requirements.txt": "pydantic-ai-slim[anthropic]==1.20.0"})
    assert after == TYPED.format("") + RUNS and "needs pydantic-ai 2.85 or later" in said


@pytest.mark.parametrize("packages", [".venv/lib/python3.12/site-packages", "venv/Lib/site-packages"])
def test_a_switch_that_the_installed_version_lacks_is_withheld(scratch, packages):
    def is_offered():
        return "Caching(" in scratch.run("--diff", "--unsafe-fixes").out

    environment = {f"{packages.partition('/')[0]}/pyvenv.cfg": "", f"{packages}/pip-26.0.dist-info/METADATA": ""}
    scratch.write({"main.py": TYPED.format("") + RUNS, "texts.py": TEXTS, "requirements.txt": "pydantic-ai>=1.0"})
    scratch.write(environment)
    assert is_offered()
    old = scratch.path / packages / "pydantic_ai_slim-1.20.0.dist-info"
    old.mkdir()
    assert not is_offered()
    old.rename(old.with_name("pydantic_ai_slim-2.90.1.dist-info"))
    assert is_offered()


def test_strands_gets_a_model_object_for_a_name(scratch):
    source = (
        "from strands import Agent\nfrom texts import RULES\n\n"
        'agent = Agent(model="us.anthropic.claude-sonnet-4-6", system_prompt=RULES)\nwhile True:\n'
        "    agent(input())\n"
    )
    after, _ = fix(scratch, source)
    assert "from strands.models import BedrockModel, CacheConfig\n" in after
    assert 'BedrockModel(model_id="us.anthropic.claude-sonnet-4-6", cache_config=CacheConfig(strategy="auto"))' in after


def test_no_trim_goes_first_and_leaves_the_prefix_too_short_to_cache(scratch):
    texts = f'RULES = """\n{prose(48, margin=24)}"""\n'
    scratch.write({"main.py": batch("system=RULES", asking("line")), "texts.py": texts})
    [request] = scratch.run("--output-format", "json").json["summary"]["requests"]
    config = f'[models."claude-sonnet-4-6"]\ncache-minimum = {request["tokens"] - 30}\n'
    after, said = fix(scratch, batch("system=RULES", asking("line")), {"texts.py": texts, "promptlint.toml": config})
    assert MARKER in after and "prompt-whitespace: what is left would be too short to cache" in said


def test_a_fix_that_spans_two_files_is_written_to_both_or_neither(scratch):
    source = batch(asking("TEMPLATE.format(page=line)"), start=CLAUDE.replace("RULES", "TEMPLATE"))
    scratch.write({"main.py": source, "texts.py": f'TEMPLATE = """Page: {{page}}\n\n{prose(70)}"""\n'})
    (scratch.path / "texts.py").chmod(0o444)
    outcome = scratch.run("--fix", "--unsafe-fixes")
    assert outcome.code == 2 and "also needs another file" in outcome.err
    assert (scratch.path / "main.py").read_text() == source


@pytest.mark.parametrize(
    ("before", "left"),
    [
        ('return "\\n\\n".join([f"Time: {datetime.now()}", RULES, "Be kind."])', '"\\n\\n".join([RULES, "Be kind."])'),
        (
            'text = f"Time: {datetime.now()}\\n\\n"\n    text += RULES\n    return text',
            "def build():\n    text = RULES\n",
        ),
    ],
)
def test_a_clock_leaves_the_parts_that_a_builder_gathers(scratch, before, left):
    after, _ = fix(
        scratch, batch("system=build()", asking("line"), start=f"{CLOCK}{CLAUDE}def build():\n    {before}\n")
    )
    assert left in after and after.index(MARKER) < after.index('"text": f"Time: {datetime.now()}"')


def test_an_input_of_unknown_type_may_stay_a_string_or_a_list(scratch):
    source = OPENAI + dedent("""\
        def sort(given):
            return client.responses.create(model="gpt-5.6", instructions=RULES, input=given)
        for line in open("lines.txt"):
            sort(line)
        """)
    after, _ = fix(scratch, source)
    assert squeezed('*([{"role": "user", "content": given}] if isinstance(given, str) else given)') in squeezed(after)


LITELLM = "import litellm\nfrom texts import RULES\n"
READ_AS_STRINGS = {
    "in another file": (
        LITELLM + "from other import size\nfor line in open('lines.txt'):\n"
        "    messages = [{'role': 'user', 'content': f'{RULES}\\n\\nTicket: {line}'}]\n    size(messages)\n"
        "    litellm.completion(model='anthropic/claude-sonnet-4-6', messages=messages)\n",
        "def size(messages):\n    return sum(len(message['content'].split()) for message in messages)\n",
    ),
    "as a parameter": (
        CLAUDE + "from other import audit\nfor line in open('lines.txt'):\n"
        f"    request = dict(model='claude-sonnet-4-6', system=RULES, {asking('line')})\n"
        "    audit(**request)\n    client.messages.create(**request)\n",
        "def audit(model, system, messages):\n    print(system)\n",
    ),
    "as an attribute": (
        "from langchain_anthropic import ChatAnthropic\nfrom langchain_core.messages import SystemMessage\n"
        "from texts import RULES\nmodel = ChatAnthropic(model='claude-sonnet-4-6')\nfor line in open('lines.txt'):\n"
        "    messages = [SystemMessage(RULES), ('user', line)]\n    print(messages[0].content.upper())\n"
        "    model.invoke(messages)\n",
        "",
    ),
}


@pytest.mark.parametrize(("source", "other"), READ_AS_STRINGS.values(), ids=READ_AS_STRINGS)
def test_a_text_that_code_reads_stays_a_string(scratch, source, other):
    after, said = fix(scratch, source, {"other.py": other})
    assert after == source and "expects a string" in said


@pytest.mark.parametrize(
    ("start", "files"),
    [
        ('# /// script\n# dependencies = ["anthropic<0.60"]\n# ///\n', {}),
        ("", {"environment.yml": "dependencies:\n  - pip:\n    - anthropic==0.49.0\n"}),
        ("", {"environment.yml": "dependencies:\n  - conda-forge::anthropic=0.49  # pinned\n"}),
    ],
)
def test_pins_in_scripts_and_conda_environments_count(scratch, start, files):
    after, _ = fix(scratch, chat(start=start + CLAUDE), files)
    assert f"extra_body={{{MARKER}}}" in after and "cache_control=" not in after


def test_a_client_that_may_be_bedrock_gets_no_marker_at_the_top(scratch):
    start = CLAUDE.replace("anthropic.Anthropic()", "anthropic.AnthropicBedrock() if aws() else anthropic.Anthropic()")
    assert_marked_in_blocks(fix(scratch, chat(start=start))[0])


def test_a_call_that_falls_back_to_an_older_model_gets_no_breakpoint(scratch):
    source = OPENAI + dedent("""\
        def ask(line, model="gpt-5.6"):
            messages = [{"role": "system", "content": RULES}, {"role": "user", "content": line}]
            return client.chat.completions.create(model=model, messages=messages)
        for line in open("lines.txt"):
            ask(line) or ask(line, "gpt-4o")
        """)
    after, said = fix(scratch, source)
    assert after == source and "also sent to gpt-4o" in said


def test_a_single_call_that_is_retried_is_left_alone(scratch):
    source = CLAUDE + dedent(f"""\
        for attempt in range(3):
            try:
                client.messages.create(model="claude-sonnet-4-6", system=RULES, {asking("question")})
                break
            except anthropic.APIError:
                pass
        """)
    assert fix(scratch, source)[0] == source


def test_a_template_that_other_code_fills_keeps_its_value(scratch):
    start = CLOCK + CLAUDE + f'TEMPLATE = """Now: {{now}}\n\n{prose(70)}"""\nprint(TEMPLATE.format(now="<time>"))\n'
    source = batch("system=TEMPLATE.format(now=datetime.now())", asking("line"), start=start)
    after, said = fix(scratch, source)
    assert after == source and "other code fills `TEMPLATE`" in said


def test_fixed_text_in_a_message_needs_no_switch_for_the_system_prompt(scratch):
    source = batch(asking('f"{RULES}\\n\\nTicket: {line}"'), start=LITELLM, call="litellm.completion")
    after, _ = fix(scratch, source)
    assert squeezed(BLOCK) in squeezed(after) and "injection_points" not in after


TIMED = 'f"Now: {datetime.now()}\\n\\n{RULES}"'
ASKED = '    history.append({"role": "user", "content": input()})\n'
TOLD = '    history.append({"role": "user", "content": f"Now: {datetime.now()}"})\n'


def test_a_clock_goes_into_the_users_turn_so_that_the_history_is_cached(scratch):
    expected = chat(f"[{BLOCK}]", CLOCK + CLAUDE).replace(ASKED, ASKED + TOLD)
    expected = expected.replace("=history,\n", '=history,\n        cache_control={"type": "ephemeral"},\n')
    assert fix(scratch, chat(TIMED, CLOCK + CLAUDE))[0] == expected


def test_a_clock_in_a_template_goes_into_the_turn_of_the_calling_function(scratch):
    source = (CLOCK + OPENAI + f'TEMPLATE = """Now: {{now}}\n\n{prose(70)}"""\n') + dedent("""\
        def reply(history):
            system = {"role": "system", "content": TEMPLATE.format(now=datetime.now())}
            return client.chat.completions.create(model="gpt-5.4", messages=[system, *history])
        history = []
        while True:
            history.append({"role": "user", "content": input()})
            history.append(reply(history).choices[0].message)
        """)
    expected = source.replace("Now: {now}\n\n", "").replace(".format(now=datetime.now())", "")
    assert fix(scratch, source)[0] == expected.replace(ASKED, ASKED + TOLD)


@pytest.mark.parametrize("use", ["save(history)", "print(len(history) // 2)", "history.pop() if failed() else None"])
def test_a_history_that_is_saved_or_counted_gains_no_message(scratch, use):
    after, _ = fix(scratch, chat(TIMED, CLOCK + CLAUDE) + f"    {use}\n")
    assert TOLD not in after and "datetime.now()" in after and MARKER in after


@pytest.mark.parametrize(
    ("default", "passed", "otherwise"),
    [("None", "system or anthropic.NOT_GIVEN", "anthropic.NOT_GIVEN"), ('""', "system", "system")],
)
def test_a_wrapper_marks_an_optional_system_prompt_only_if_it_is_given(scratch, default, passed, otherwise):
    source = CLAUDE + dedent(f"""\
        def ask(line, system={default}):
            log(len(system or ""))
            return client.messages.create(model="claude-sonnet-4-6", system={passed}, {asking("line")})
        for line in open("lines.txt"):
            ask(line, RULES)
        ask("Say goodbye to the customer in one short line, please.")
        """)
    guarded = f"system=[{BLOCK.replace('RULES', 'system')}] if system else {otherwise},"
    assert squeezed(guarded) in squeezed(fix(scratch, source)[0])


def test_reading_the_content_of_a_reply_stops_no_fix(scratch):
    source = OPENAI + dedent("""\
        for line in open("lines.txt"):
            messages = [{"role": "developer", "content": RULES}, {"role": "user", "content": line}]
            reply = client.chat.completions.create(model="gpt-5.6", messages=messages).choices[0].message.model_dump()
            print(reply["content"])
        """)
    assert "prompt_cache_breakpoint" in fix(scratch, source)[0]


def test_examples_that_end_in_an_answer_are_marked_at_their_question(scratch):
    shots = '{"role": "user", "content": RULES}, {"role": "assistant", "content": "Understood."}'
    source = batch(f'messages=[{shots}, {{"role": "user", "content": line}}]')
    assert squeezed(f'"content": [{BLOCK}]') in squeezed(fix(scratch, source)[0])


def test_what_is_looked_up_for_each_question_moves_behind_the_rules(scratch):
    source = batch('system=f"<notes>\\n{search(line)}\\n</notes>\\n\\n{RULES}"', asking("line"))
    assert squeezed(f'system=[{BLOCK}, {{"type": "text", "text": f"<notes>') in squeezed(fix(scratch, source)[0])


def test_attributes_that_are_set_in_one_statement_are_followed(scratch):
    source = CLAUDE + dedent(f"""\
        class Agent:
            def __init__(self, system, model="claude-sonnet-4-6"):
                self.system, self.model = system, model
            def ask(self, line):
                return client.messages.create(model=self.model, system=self.system, {asking("line")})
        for line in open("lines.txt"):
            Agent(RULES).ask(line)
        """)
    assert squeezed(BLOCK.replace("RULES", "self.system")) in squeezed(fix(scratch, source)[0])


def test_litellm_hands_a_breakpoint_on_to_openai(scratch):
    messages = 'messages=[{"role": "system", "content": RULES}, {"role": "user", "content": line}]'
    after, _ = fix(scratch, batch(messages, start=LITELLM, call="litellm.completion", model="openai/gpt-5.6"))
    assert '"prompt_cache_breakpoint"' in after and "prompt_cache_options=" in after


FILE_RULES = f'Answer as {{{{"ok": 1}}}}.\n{prose(70)}\n'
FROM_FILE = 'from pathlib import Path\n\nTEMPLATE = Path("prompt.md").read_text()\n'


def test_a_placeholder_leaves_its_prompt_file_for_a_block(scratch):
    source = batch(asking("TEMPLATE.format(ticket=line)"), start=FROM_FILE + CLAUDE)
    after, _ = fix(scratch, source, {"prompt.md": "Ticket: {ticket}\n\n" + FILE_RULES})
    blocks = BLOCK.replace("RULES", "TEMPLATE") + ', {"type": "text", "text": f"Ticket: {line}"}'
    assert squeezed(blocks) in squeezed(after)
    assert (scratch.path / "prompt.md").read_text() == FILE_RULES.format()


def test_a_placeholder_moves_within_its_prompt_file_where_caching_is_automatic(scratch):
    call = {"call": "client.chat.completions.create", "model": "gpt-5.4"}
    source = batch(asking("TEMPLATE.format(ticket=line)"), start=FROM_FILE + OPENAI, **call)
    assert fix(scratch, source, {"prompt.md": "Ticket: {ticket}\n\n" + FILE_RULES})[0] == source
    assert (scratch.path / "prompt.md").read_text() == FILE_RULES + "\nTicket: {ticket}\n"


def test_a_prompt_file_with_another_reader_stays(scratch):
    source = batch(asking("TEMPLATE.format(ticket=line)"), start=FROM_FILE + CLAUDE)
    files = {"prompt.md": "Ticket: {ticket}\n\n" + FILE_RULES, "preview.py": 'show(open("prompt.md").read())\n'}
    assert fix(scratch, source, files)[0] == source
    assert (scratch.path / "prompt.md").read_text() == files["prompt.md"]


def test_a_value_leaves_a_list_of_lines_with_its_heading(scratch):
    builder = (
        'def prompt(ticket):\n    lines = ["## Ticket", ticket, "", "## Rules", RULES]\n    return "\\n".join(lines)\n'
    )
    after, _ = fix(scratch, batch(asking("prompt(line)"), start=CLAUDE + builder))
    assert 'lines = ["## Rules", RULES]' in after and '"text": f"## Ticket\\n{ticket}"' in after


def test_a_marker_at_the_end_alone_is_not_offered_behind_a_value_that_may_change(scratch):
    source = (
        "from langchain_anthropic import ChatAnthropic\nfrom texts import RULES\nfrom outside import settings\n"
        "model = ChatAnthropic(model='claude-sonnet-4-6')\nhistory = []\nwhile True:\n"
        "    history.append({'role': 'user', 'content': input()})\n"
        "    system = RULES\n    system += settings.notes()\n    print(system.upper())\n"
        "    history.append(model.invoke([{'role': 'system', 'content': system}] + history))\n"
    )
    scratch.write({"main.py": source, "texts.py": TEXTS})
    (finding,) = scratch.run("--select", "uncached-prefix", "--output-format", "json").json["findings"]
    assert finding["fix"] is None
    assert finding["fix_withheld"]


NOW = "datetime.now().isoformat()"
WITH_A_TIME = "You are a support agent.\nThe time is {}.\n\nGive 100{} of the fare back.\n" + prose(70) + "\n"
IN_YAML = "system: |\n" + indent(WITH_A_TIME.format("{now}", "%"), "  ") + "other: Hello\n"
LOADING = 'import yaml\nTEXTS = yaml.safe_load(open("agent.yaml"))\nprint(TEXTS["other"])\n'
# How the template is loaded, how it is filled before and after, and its file.
FILLINGS = {
    "percent": (f'TEMPLATE = """{WITH_A_TIME.format("%s", "%%")}"""\n', f"TEMPLATE % {NOW}", "TEMPLATE", {}),
    "percent, with another value": (
        f'TEMPLATE = """{WITH_A_TIME.format("%s", "%%")}Sign as %s."""\n',
        f'TEMPLATE % ({NOW}, "Fernway")',
        'TEMPLATE % ("Fernway")',
        {},
    ),
    "percent, by name": (
        f'TEMPLATE = """{WITH_A_TIME.format("%(now)s", "%%")}Sign as %(shop)s."""\n',
        f'TEMPLATE % {{"now": {NOW}, "shop": "Fernway"}}',
        'TEMPLATE % {"shop": "Fernway"}',
        {},
    ),
    "string.Template": (
        f'from string import Template\nTEMPLATE = Template("""{WITH_A_TIME.format("${now}", "%")}""")\n',
        f"TEMPLATE.substitute(now={NOW})",
        "TEMPLATE.substitute()",
        {},
    ),
    "replace": (
        FROM_FILE,
        f'TEMPLATE.replace("<NOW>", {NOW})',
        "TEMPLATE",
        {"prompt.md": WITH_A_TIME.format("<NOW>", "%")},
    ),
    "Jinja": (
        "from jinja2 import Template\n" + FROM_FILE.replace("prompt.md", "prompt.j2"),
        f'Template(TEMPLATE).render(shop="Fernway", now={NOW})',
        'Template(TEMPLATE).render(shop="Fernway")',
        {"prompt.j2": WITH_A_TIME.format("{{ now }}", "%") + "Sign as {{ shop }}.\n"},
    ),
    "YAML": (LOADING, f'TEXTS["system"].format(now={NOW})', 'TEXTS["system"]', {"agent.yaml": IN_YAML}),
}


@pytest.mark.parametrize(("loading", "before", "left", "files"), FILLINGS.values(), ids=FILLINGS)
def test_a_clock_leaves_a_template_however_that_is_filled(scratch, loading, before, left, files):
    after, _ = fix(scratch, chat(before, start=CLOCK + loading + CLAUDE), files)
    assert squeezed(BLOCK.replace("RULES", left)) in squeezed(after)
    assert f'history.append({{"role": "user", "content": f"The time is {{{NOW}}}."}})' in after
    template = "".join((scratch.path / name).read_text() for name in files) or after.partition("import anthropic")[0]
    assert "The time" not in template
    assert ("100%% of" if " % " in left else "100% of") in template


@pytest.mark.parametrize(("loading", "before", "left", "files"), FILLINGS.values(), ids=FILLINGS)
def test_a_template_that_is_filled_twice_keeps_its_clock(scratch, loading, before, left, files):
    source = chat(before, start=f"{CLOCK}{loading}{CLAUDE}def preview():\n    return {before}\n")
    assert fix(scratch, source, files)[0] == source
    assert all((scratch.path / name).read_text() == text for name, text in files.items())


def test_a_jinja_placeholder_moves_within_its_file_where_caching_is_automatic(scratch):
    start = "from jinja2 import Template\n" + FROM_FILE.replace("prompt.md", "prompt.j2") + OPENAI
    call = {"call": "client.chat.completions.create", "model": "gpt-5.4"}
    source = batch(asking("Template(TEMPLATE).render(ticket=line)"), start=start, **call)
    assert fix(scratch, source, {"prompt.j2": f"Ticket: {{{{ ticket }}}}\n\n{prose(70)}\n"})[0] == source
    assert (scratch.path / "prompt.j2").read_text() == f"{prose(70)}\n\nTicket: {{{{ ticket }}}}\n"


def test_a_function_that_only_gives_an_agent_the_time_goes_into_its_input(scratch):
    source = CLOCK + dedent("""\
        from pydantic_ai import Agent
        from texts import RULES

        agent = Agent("anthropic:claude-sonnet-4-6", instructions=RULES)


        @agent.instructions
        def clock():
            return f"It is {datetime.now()}."


        history = []
        for line in open("lines.txt"):
            history = agent.run_sync(line, message_history=history).all_messages()
        """)
    after, _ = fix(scratch, source)
    assert "def clock" not in after and "capabilities=[Caching()])\n\n\nhistory = []" in after
    assert squeezed(r'run_sync(line + f"\n\nIt is {datetime.now()}.", message_history=history)') in squeezed(after)


CHAT_MODEL = dedent("""\
    from langchain_anthropic import ChatAnthropic
    from langchain_core.messages import HumanMessage, SystemMessage
    from langchain_core.prompts import ChatPromptTemplate
    from texts import RULES

    model = ChatAnthropic(model="claude-sonnet-4-6")
    """)


def chain(system, given):
    return f"""{CLOCK}{CHAT_MODEL}
prompt = ChatPromptTemplate.from_messages([("system", {system}), ("human", "{{line}}")])
for line in open("lines.txt"):
    (prompt | model).invoke({{"line": line, {given}}})
"""


def test_a_chat_template_with_fixed_values_is_marked(scratch):
    system = '"Answer as {{json}} for {shop}. " + RULES'
    after, _ = fix(scratch, chain(system, '"shop": "Fernway"'))
    assert squeezed(f'("system", [{BLOCK.replace("RULES", system)}])') in squeezed(after)


def test_a_chat_templates_clock_stays_a_placeholder_in_a_block_of_its_own(scratch):
    after, _ = fix(scratch, chain(r'"The time is {now}.\n\n" + RULES', '"now": datetime.now()'))
    assert squeezed(f'("system", [{BLOCK}, {{"type": "text", "text": "The time is {{now}}."}}])') in squeezed(after)
    assert '"now": datetime.now()' in after


@pytest.mark.parametrize("message", ["HumanMessage({})", "HumanMessage(content={})", '("user", {})'])
def test_a_clock_joins_a_history_in_the_form_of_its_other_messages(scratch, message):
    source = f"""{CLOCK}{CHAT_MODEL}history = []
for line in open("lines.txt"):
    history.append({message.format("line")})
    reply = model.invoke([SystemMessage(f"It is {{datetime.now()}}.\\n\\n{{RULES}}"), *history])
    history.append(reply)
"""
    told = message.format('f"It is {datetime.now()}."')
    assert f"    history.append({message.format('line')})\n    history.append({told})\n" in fix(scratch, source)[0]


def test_a_clock_leaves_a_system_message_that_each_turn_replaces(scratch):
    source = f"""{CLOCK}{OPENAI}history = [{{"role": "system", "content": ""}}]
for line in open("lines.txt"):
    history[0] = {{"role": "system", "content": f"It is {{datetime.now()}}.\\n{{RULES}}"}}
    history.append({{"role": "user", "content": line}})
    reply = client.chat.completions.create(model="gpt-5.4", messages=history)
    history.append({{"role": "assistant", "content": reply.choices[0].message.content}})
"""
    after, _ = fix(scratch, source)
    assert 'history[0] = {"role": "system", "content": RULES}' in after
    assert 'history.append({"role": "user", "content": f"It is {datetime.now()}."})' in after


GATEWAY = 'import openai\nfrom texts import RULES\n\nclient = openai.OpenAI(base_url="http://localhost:4000")\n'
ON_BEDROCK = CLAUDE.replace("Anthropic()", "AnthropicBedrock()")
CONVERSING = dedent("""\
    import boto3
    from texts import RULES

    history = []
    while True:
        history.append({"role": "user", "content": [{"text": input()}]})
        reply = boto3.client("bedrock-runtime").converse(
            modelId="us.anthropic.claude-sonnet-4-6", system=[{"text": RULES}], messages=history
        )
        history.append(reply["output"]["message"])
    """)
THROUGH_A_GATEWAY = GATEWAY + dedent("""\
    history = [{"role": "system", "content": RULES}]
    while True:
        history.append({"role": "user", "content": input()})
        reply = client.chat.completions.create(model="anthropic/claude-sonnet-4.6", messages=history)
        history.append(reply.choices[0].message)
    """)
MARKED_HI = [{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]


@pytest.mark.parametrize(
    ("source", "content", "marked"),
    [
        (chat(start=ON_BEDROCK, model="us.anthropic.claude-sonnet-4-6"), "Hi", MARKED_HI),
        (THROUGH_A_GATEWAY, [{"type": "text", "text": "Hi"}], MARKED_HI),
        (CONVERSING, [{"text": "Hi"}], [{"text": "Hi"}, {"cachePoint": {"type": "default"}}]),
    ],
    ids=["Bedrock", "a gateway", "Converse"],
)
def test_a_marked_copy_is_sent_where_no_marker_moves_by_itself(scratch, source, content, marked):
    after, _ = fix(scratch, source)
    assert "messages=with_cache_marker(history)" in after
    [helper] = [node for node in ast.parse(after).body if isinstance(node, ast.FunctionDef)]
    names = {}
    exec(ast.unparse(helper), names)
    history = [{"role": "user", "content": "Earlier"}, {"role": "user", "content": content}]
    untouched = deepcopy(history)
    assert names["with_cache_marker"](history) == [history[0], {"role": "user", "content": marked}]
    assert history == untouched
    assert names["with_cache_marker"]([*history, reply := object()])[-1] is reply


def test_a_name_that_is_taken_keeps_the_marked_copy_away(scratch):
    after, _ = fix(scratch, CONVERSING.replace("history = []", "with_cache_marker = True\nhistory = []"))
    assert "messages=history" in after and "cachePoint" in after


def test_a_count_of_steps_joins_the_history_before_each_call(scratch):
    source = CLAUDE + dedent("""\
        def prompt(step):
            return f"This is step {step} of 30.\\n\\n{RULES}"

        history = [{"role": "user", "content": input()}]
        for number in range(30):
            reply = client.messages.create(model="claude-sonnet-4-6", system=prompt(number), messages=history)
            history.append({"role": "assistant", "content": reply.content})
            history.append({"role": "user", "content": run(reply)})
        """)
    after, _ = fix(scratch, source)
    assert 'history.append({"role": "user", "content": f"This is step {number} of 30."})\n    reply = ' in after
    assert "    return RULES\n" in after and "cache_control={" in after


def test_a_clock_follows_a_history_that_cannot_take_it(scratch):
    source = (
        CLOCK
        + OPENAI
        + dedent("""\
        history = []
        while len(history) < 400:
            history.append({"role": "user", "content": input()})
            system = {"role": "system", "content": f"It is {datetime.now()}.\\n\\n{RULES}"}
            reply = client.chat.completions.create(model="gpt-5.4", messages=[system, *history])
            history.append(reply.choices[0].message)
        """)
    )
    after, _ = fix(scratch, source)
    assert squeezed('[system, *history, {"role": "user", "content": f"It is {datetime.now()}."}]') in squeezed(after)
    assert after.count("history.append") == 2


def test_documents_that_are_joined_for_each_question_move_behind_the_rules(scratch):
    joined = r'"\n".join(f"- {page}" for page in search(line))'
    source = batch(asking(r'"Pages:\n" + pages + "\n\n" + RULES'))
    after, _ = fix(scratch, source.replace("    client.", f"    pages = {joined}\n    client."))
    assert squeezed(after).index(squeezed(BLOCK)) < squeezed(after).index("Pages:")
