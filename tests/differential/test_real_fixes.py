"""Runs a program on each real library before and after `--fix --unsafe-fixes`, and compares what arrives."""

import json
import re
from textwrap import dedent

import pytest
from differential.recorder import requests_sent_by
from differential.test_whole_requests import python_for

from promptlint_rules._samples import prose

START = f'''\
import json
from datetime import datetime

RULES = """You are a support agent.\n{prose(70)}"""
LINES = [f"Where is parcel {{number}}?" for number in range(2)]
'''
CLAUDE = "claude-sonnet-4-6"
ANSWER = 'history.append({"role": "assistant", "content": "Done."})'
MARKER = '"cache_control": {"type": "ephemeral"'
BREAKPOINT = '"prompt_cache_breakpoint": {"mode": "explicit"}'


def tools(decorator=""):
    functions = "".join(
        f'{decorator}\ndef find_{number}(key: str, depot: str) -> str:\n    """Look up a record of kind {number}."""\n'
        for number in range(10)
    )
    return f"{functions}TOOLS = [{', '.join(f'find_{number}' for number in range(10))}]\n"


# By the module that it needs and a name: the program, and what its requests hold only after the fix.
PROGRAMS = {
    "anthropic conversation": (
        f"""
        import asyncio, anthropic
        async def main():
            history = []
            for line in LINES:
                history.append({{"role": "user", "content": line}})
                await anthropic.AsyncAnthropic().messages.create(
                    model="{CLAUDE}", max_tokens=9, system=RULES, messages=history
                )
                {ANSWER}
        asyncio.run(main())
        """,
        MARKER,
    ),
    "anthropic clock and document": (
        f"""
        import anthropic
        for line in LINES:
            content = f"Time: {{datetime.now()}}\\n<ticket>\\n{{line}}\\n</ticket>\\n\\n{{RULES}}"
            anthropic.Anthropic().messages.create(
                model="{CLAUDE}", max_tokens=9, messages=[{{"role": "user", "content": content}}]
            )
        """,
        '"text": "Time: ',
    ),
    "boto3 converse": (
        f"""
        import boto3
        for line in LINES:
            boto3.client("bedrock-runtime").converse(
                modelId="us.anthropic.{CLAUDE}",
                system=[{{"text": RULES}}],
                messages=[{{"role": "user", "content": [{{"text": line}}]}}],
            )
        """,
        '{"cachePoint": {"type": "default"}}',
    ),
    "boto3 conversation": (
        f"""
        import boto3
        history = []
        for line in LINES:
            history.append({{"role": "user", "content": [{{"text": line}}]}})
            reply = boto3.client("bedrock-runtime").converse(
                modelId="us.anthropic.{CLAUDE}", system=[{{"text": RULES}}], messages=history
            )
            history.append(reply["output"]["message"])
        """,
        '{"text": "Where is parcel 1?"}, {"cachePoint": {"type": "default"}}',
    ),
    "langchain_anthropic template with a clock": (
        f"""
        from langchain_anthropic import ChatAnthropic
        from langchain_core.prompts import ChatPromptTemplate
        prompt = ChatPromptTemplate.from_messages([("system", "Time: {{now}}\\n\\n" + RULES), ("human", "{{line}}")])
        chain = prompt | ChatAnthropic(model="{CLAUDE}")
        for line in LINES:
            chain.invoke({{"line": line, "now": datetime.now()}})
        """,
        MARKER,
        '"text": "Time: 2',
    ),
    "langchain_openai conversation with a clock": (
        """
        from langchain_core.messages import HumanMessage, SystemMessage
        from langchain_openai import ChatOpenAI
        history = []
        for line in LINES:
            history.append(HumanMessage(line))
            system = SystemMessage(f"Time: {datetime.now()}\\n\\n{RULES}")
            history.append(ChatOpenAI(model="gpt-5.4").invoke([system, *history[-40:]]))
        """,
        '"content": "You are a support agent',
    ),
    "pydantic_ai conversation with a clock": (
        f"""
        from pydantic_ai import Agent
        agent = Agent("anthropic:{CLAUDE}", instructions=RULES, model_settings={{"max_tokens": 9}})
        @agent.instructions
        def clock():
            return f"Time: {{datetime.now()}}"
        history = []
        for line in LINES:
            history = agent.run_sync(line, message_history=history).all_messages()
        """,
        MARKER,
        "parcel 1?\\n\\nTime: 2",
    ),
    "openai instructions": (
        """
        import openai
        for line in LINES:
            openai.OpenAI().responses.create(model="gpt-5.6", instructions=RULES, input=f"Sort: {line}")
        """,
        BREAKPOINT,
    ),
    "openai json and a second system prompt": (
        f"""
        import openai
        history = []
        for line in LINES:
            history.append({{"role": "system", "content": RULES}})
            history.append({{"role": "user", "content": json.dumps({{"line": line, "seen": [1, 2]}}, indent=2)}})
            openai.OpenAI().chat.completions.create(model="gpt-5.4", messages=history)
            {ANSWER}
        """,
        "[1,2]",
    ),
    "langchain_anthropic chain": (
        f"""
        from langchain_anthropic import ChatAnthropic
        from langchain_core.prompts import ChatPromptTemplate
        prompt = ChatPromptTemplate.from_messages([("system", RULES), ("human", "{{line}}")])
        chain = prompt | ChatAnthropic(model="{CLAUDE}")
        for line in LINES:
            chain.invoke({{"line": line}})
        """,
        MARKER,
    ),
    "langchain agent": (
        "from langchain.agents import create_agent\n"
        + tools()
        + f'agent = create_agent("anthropic:{CLAUDE}", tools=TOOLS, system_prompt=RULES)\n'
        + 'for line in LINES:\n    agent.invoke({"messages": [("user", line)]})\n',
        MARKER,
        '"defer_loading": true',
    ),
    "pydantic_ai agent": (
        "from pydantic_ai import Agent\n"
        + tools()
        + f'agent = Agent("anthropic:{CLAUDE}", tools=TOOLS, instructions=RULES)\n'
        + 'for line in LINES:\n    agent.run_sync(line, model_settings={"max_tokens": 9})\n',
        MARKER,
        '"defer_loading": true',
    ),
    "agents batch": (
        """
        from agents import Agent, Runner
        agent = Agent(name="desk", model="gpt-5.6", instructions=RULES)
        for line in LINES:
            Runner.run_sync(agent, f"Sort: {line}")
        """,
        BREAKPOINT,
    ),
    "agents with many tools": (
        "from agents import Agent, Runner, function_tool\n"
        + tools("@function_tool")
        + 'agent = Agent(name="desk", model="gpt-5.4", tools=TOOLS, instructions=RULES)\n'
        + "for line in LINES:\n    Runner.run_sync(agent, line)\n",
        '"defer_loading": true',
        '"type": "tool_search"',
    ),
    "strands agent": (
        f"""
        from strands import Agent
        from strands.models import BedrockModel
        model = BedrockModel(model_id="us.anthropic.{CLAUDE}", streaming=False)
        agent = Agent(model=model, system_prompt=RULES)
        for line in LINES:
            agent(line)
        """,
        '"cachePoint"',
    ),
}


def as_text(requests):
    return json.dumps([body for _, body in requests])


def words(requests):
    """Those of the prompts. The keys of a request are lower case or have an underscore."""
    return set(re.findall(r"\b(?:[A-Z][a-z]+|parcel|region|collect)\b", as_text(requests).replace("\\n", " ")))


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_fixed_program_sends_the_same_words_in_a_cheaper_way(scratch, name):
    python, (source, *signs) = python_for(name.split()[0]), PROGRAMS[name]
    program = scratch.write({"main.py": START + dedent(source)}).path / "main.py"
    before = requests_sent_by(program, python)
    scratch.run("--fix", "--unsafe-fixes")
    after = requests_sent_by(program, python)
    assert len(after) == len(before) == 2 and "Traceback" not in program.with_suffix(".log").read_text()
    assert words(before) <= words(after) and as_text(after[1:]).count("You are a support agent") == 1
    assert [sign for sign in signs if sign in as_text(before) or sign not in as_text(after)] == []
