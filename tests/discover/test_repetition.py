"""Whether a request is sent once, in a batch or as a conversation."""

import pytest
from discovering import CALL, PERSONA, request_of

SEND = CALL.format('"Be brief."')
ASK = "def ask(question):\n    return SEND\n"


def kind_of(scratch, code, **others):
    files = {"app.py": code.replace("SEND", SEND)} | {f"{name}.py": text for name, text in others.items()}
    return request_of(scratch, files).repetition.kind


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("SEND", "once"),
        (ASK + "def main():\n    ask(1)\nif __name__ == '__main__':\n    main()", "once"),
        (ASK, "unknown"),
        (ASK + "ask(1)\nregister(ask)", "unknown"),
        (ASK + "if flag:\n    ask(1)\nelse:\n    ask(2)", "unknown"),
        ("@plugin\n" + ASK + "ask(1)", "unknown"),
        (
            "for attempt in range(3):\n    try:\n        SEND\n        break\n    except OSError:\n        pass",
            "once",
        ),
        ("for attempt in retrying():\n    with attempt:\n        SEND", "unknown"),
        ("for chunk in SEND:\n    print(chunk)", "once"),
        ("for page in pages:\n    SEND", "batch"),
        ("for page in pages:\n    for attempt in range(3):\n        if SEND:\n            break", "batch"),
        ("while True:\n    if input() == 'exit':\n        break\n    SEND", "batch"),
        (ASK + "answers = [ask(page) for page in pages]", "batch"),
        (ASK + "asyncio.gather(ask(1), ask(2))", "batch"),
        (ASK + "list(map(ask, pages))", "batch"),
        (ASK + "pool.map(partial(ask), pages)", "batch"),
        (ASK + "for page in pages:\n    pool.submit(ask, page)", "batch"),
        (ASK + "frame['text'].apply(lambda text: ask(text))", "batch"),
        ("@router.post('/ask')\n" + ASK, "batch"),
        ("from celery import shared_task\n@shared_task\n" + ASK, "batch"),
        ("import click\n@click.command()\n" + ASK, "unknown"),
        ("import gradio\n" + ASK + "gradio.ChatInterface(ask)", "batch"),
        ("from django.views import View\nclass Ask(View):\n    def post(self, request):\n        SEND", "batch"),
        ("class Ask:\n    def post(self, request):\n        SEND", "unknown"),
        ("import streamlit as st\nif question := st.chat_input():\n    SEND", "batch"),
    ],
)
def test_a_call(scratch, code, kind):
    assert kind_of(scratch, code) == kind


def test_a_loop_in_another_file_counts_through_objects(scratch):
    code = "class Desk:\n    def ask(self):\n        SEND\n"
    code += "class Shop:\n    def __init__(self):\n        self.desk = Desk()\n"
    code += "    def serve(self):\n        self.desk.ask()"
    assert (
        kind_of(scratch, code, main="from app import Shop\nshop = Shop()\nfor _ in queue:\n    shop.serve()") == "batch"
    )


def test_a_namesake_in_another_file_is_no_caller(scratch):
    assert kind_of(scratch, ASK, main="from quiz import ask\nfor page in pages:\n    ask(page)") == "unknown"


@pytest.mark.parametrize(
    ("arguments", "use", "kind"),
    [
        ("", "", "unknown"),
        ("", "agent.run_sync('Hello')", "once"),
        ("", "for page in pages:\n    agent.run_sync(page)", "batch"),
        ("", "for page in pages:\n    page = agent.run_sync(page).output", "batch"),
        (", tools=[search]", "agent.run_sync('Hello')", "conversation"),
        ("", "@agent.tool_plain\ndef search(query: str):\n    'Searches.'", "conversation"),
        ("", "def ask(question, past):\n    agent.run_sync(question, message_history=past)", "conversation"),
    ],
)
def test_an_agent(scratch, arguments, use, kind):
    code = f"from pydantic_ai import Agent\nagent = Agent('openai:gpt-5.4', instructions={PERSONA!r}{arguments})\n{use}"
    assert kind_of(scratch, code) == kind


@pytest.mark.parametrize(
    ("edges", "kind"),
    [
        ("graph.add_conditional_edges('think', tools_condition)\ngraph.add_edge('tools', 'think')", "conversation"),
        ("graph.add_conditional_edges('think', choose, {True: 'think', False: END})", "conversation"),
        ("graph.add_edge(START, 'think')\ngraph.add_edge('think', END)", "unknown"),
    ],
)
def test_a_graph_node(scratch, edges, kind):
    code = f"""
from langchain_anthropic import ChatAnthropic
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import tools_condition
def think(state):
    return ChatAnthropic(model="claude-sonnet-4-6").invoke([("system", {PERSONA!r}), *state["messages"]])
graph = StateGraph(dict)
graph.add_node("think", think)
{edges}
"""
    assert kind_of(scratch, code) == kind


def test_a_batch_method(scratch):
    code = f"from langchain_openai import ChatOpenAI\nChatOpenAI().batch([[('system', {PERSONA!r}), ('user', page)]])"
    assert kind_of(scratch, code) == "batch"


@pytest.mark.parametrize(("use", "kind"), [("", "unknown"), ("for page in pages:\n    chain.invoke(page)", "batch")])
def test_a_chain_repeats_where_it_is_run(scratch, use, kind):
    code = f"""
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
chain = ChatPromptTemplate.from_messages([("system", {PERSONA!r})]) | ChatOpenAI()
{use}
"""
    assert kind_of(scratch, code) == kind
