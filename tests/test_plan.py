"""The summary ends with the changes that save most, and the report ranks them alike."""

import shlex

from samples import BLOATED, listed, prose, tool

TITLED = [tool(f"find_{index}", parameters=8) for index in range(4)]
for titled in TITLED:
    for name, schema in titled["input_schema"]["properties"].items():
        schema["title"] = name.replace("_", " ").title()
AGENT = f'''
import anthropic

client = anthropic.Anthropic()

POLICY = """{prose(70)}"""
TOOLS = {listed(TITLED)}

while question := input():
    messages = [{{"role": "user", "content": question}}]
    handle(client.messages.create(model="claude-sonnet-4-6", system=POLICY, tools=TOOLS, messages=messages))
'''


def steps(scratch):
    return scratch.run().out.partition("What would save most:\n")[2].splitlines()


def test_the_cache_comes_before_the_trims_and_each_command_does_its_step(scratch):
    lines = steps(scratch.write({"my agent.py": AGENT}))
    assert [line.split(": ")[1] for line in lines[1::3]] == ["uncached-prefix", "redundant-schema"]
    assert "per 1,000 requests" in lines[0] and "% of the input of" in lines[0] and "and 3 more" in lines[4]
    for line, rule in ((lines[5], "redundant-schema"), (lines[2], "uncached-prefix")):
        program, *arguments = shlex.split(line.partition("run: ")[2])
        assert program == "promptlint" and rule in scratch.rules()
        scratch.run(*arguments)
        assert rule not in scratch.rules()


def test_the_report_ranks_savings_by_money(scratch):
    savings = scratch.write({"agent.py": AGENT}).run("report", "--output-format", "json").json["savings"]
    money = [saving["cost"]["usd_per_1000_requests"] for saving in savings]
    assert money == sorted(money, reverse=True) and all(saving["help"] for saving in savings)
    assert savings[0]["rule"] == "uncached-prefix" and 0.8 < savings[0]["share"] <= 0.9


def test_a_long_prompt_alone_is_no_plan(scratch):
    assert steps(scratch.write({"agent.py": BLOATED})) == []


def test_a_tool_that_may_not_be_sent_is_no_share_of_its_request(scratch):
    agent = AGENT.replace("tools=TOOLS", "tools=[tool for tool in TOOLS if is_allowed(tool)]")
    savings = scratch.write({"agent.py": agent}).run("report", "--output-format", "json").json["savings"]
    assert [saving["share"] for saving in savings if saving["rule"] == "redundant-schema"] == [None] * 4
