"""Ways in which real applications get a model and a prompt to the call."""

import json

import pytest
from discovering import PERSONA, inventory_of, request_of, shown

PROMPT = f"{PERSONA} {PERSONA}"
SCHEMA = {
    "properties": {"name": {"title": "Name", "type": "string"}},
    "required": ["name"],
    "title": "Part",
    "type": "object",
}
OPENAI = """
import asyncio, openai
import streamlit as st
client = openai.OpenAI()
def ask(prompt, model="gpt-x1"):
    return client.chat.completions.create(model=model, messages=[{"role": "user", "content": prompt}])
"""
LANGCHAIN = """
import asyncio
import streamlit as st
from langchain_openai import ChatOpenAI
from langchain_core.messages import convert_to_messages
from langchain_core.prompts import PromptTemplate
from langchain.chains import RetrievalQA
llm = ChatOpenAI(model="gpt-x1")
"""
GRAPH = f"""{LANGCHAIN}
from langchain_core.messages import SystemMessage
from langgraph.graph import StateGraph
graph = StateGraph(dict)
graph.add_node("write", lambda state: write(state))
app = graph.compile()
"""
LLAMA_INDEX = "from llama_index.llms.openai import OpenAI\nfrom llama_index.core import PromptTemplate, Settings\n"
GEMINI = "import asyncio\nfrom google import genai\nclient = genai.Client()\n"

IDIOMS = {
    "in a thread": GEMINI + "asyncio.to_thread(client.models.generate_content, model='gpt-x1', contents=PROMPT)",
    "a chain in a thread": LANGCHAIN + "asyncio.to_thread(llm.invoke, PROMPT)",
    "through a helper for retries": """
import openai
def retried(send, **arguments):
    return send(**arguments)
retried(openai.OpenAI().responses.create, model="gpt-x1", instructions=PROMPT, input=input())
""",
    "in a chat": GEMINI + "chat = client.chats.create(model='gpt-x1')\nchat.send_message(PROMPT)",
    "from a menu": OPENAI + "ask(PROMPT, st.sidebar.selectbox('Model', ['gpt-y2', 'gpt-x1'], index=1))",
    "from a text field": OPENAI + "ask(PROMPT, st.text_input('Model', value='gpt-x1'))",
    "from the session": OPENAI
    + "def start():\n    st.session_state['model'] = 'gpt-x1'\ndef go():\n    ask(PROMPT, st.session_state.model)",
    "an object in the session": LANGCHAIN
    + "def start():\n    st.session_state.llm = llm\ndef go():\n    st.session_state.llm.invoke(PROMPT)",
    "from global settings": LLAMA_INDEX
    + "Settings.llm = OpenAI(model='gpt-x1')\ndef go():\n    Settings.llm.complete(PROMPT)",
    "with the answer's type first": LLAMA_INDEX
    + "OpenAI(model='gpt-x1').structured_predict(Answer, PromptTemplate(PROMPT))",
    "converted": LANGCHAIN + "llm.invoke(convert_to_messages([{'role': 'user', 'content': PROMPT}]))",
    "predict": LANGCHAIN + "llm.predict(PROMPT)",
    "a retrieval chain": LANGCHAIN
    + "RetrievalQA.from_chain_type(llm=llm, chain_type_kwargs={'prompt': PromptTemplate.from_template(PROMPT)})",
    "ollama": "import ollama\nollama.generate(model='gpt-x1', prompt=PROMPT)",
    "a team in a dict": """
from autogen import AssistantAgent
def team():
    writer = AssistantAgent("writer", system_message="", llm_config={"config_list": [{"model": "gpt-x1"}]})
    return {"writer": writer}
agents = team()
agents["writer"].generate_reply(messages=[{"role": "user", "content": PROMPT}])
""",
    "through a table": OPENAI
    + """
SENDERS = {"openai": ask}
def query(prompt, provider="openai"):
    send = SENDERS[provider]
    return send(prompt)
query(PROMPT)
""",
    "through methods of a subclass": """
import openai
class Model:
    def chat(self, prompt):
        return self.send(self.messages(prompt))
class Gpt(Model):
    def messages(self, prompt):
        return [{"role": "user", "content": prompt}]
    def send(self, messages):
        return openai.chat.completions.create(model="gpt-x1", messages=messages)
Gpt().chat(PROMPT)
""",
    "chosen by a match": OPENAI
    + """
def model_for(provider):
    match provider:
        case "other" | "local":
            return "gpt-y2"
        case "openai":
            return "gpt-x1"
        case _:
            return "gpt-z3"
ask(PROMPT, model_for("openai"))
""",
    "put in the state by another node": GRAPH
    + "def brief(state):\n    return {'notes': [SystemMessage(PROMPT)]}\n"
    + "def write(state):\n    llm.invoke(state['notes'])",
    "read from a typed state": GRAPH
    + """
class State(dict): ...
def brief(state):
    return Command(update={"notes": {"type": "override", "value": [SystemMessage(PROMPT)]}})
def write(state: State):
    llm.invoke(state.get("notes", []))
""",
    "given to the graph": GRAPH
    + "def write(state):\n    llm.invoke(state['messages'])\napp.invoke({'messages': [SystemMessage(PROMPT)]})",
    "with a block added on one path": """
import anthropic
messages = [{"role": "user", "content": [{"type": "text", "text": PROMPT}]}]
if input():
    messages[0]["content"].append({"type": "text", "text": "Search first."})
anthropic.Anthropic().messages.create(model="gpt-x1", messages=messages)
""",
    "piped into an object of the project's": LANGCHAIN
    + """
class LoggedModel:
    def __init__(self, model):
        self.model = model
    def __call__(self, messages):
        return logged(self.model, messages)
(PromptTemplate.from_template(PROMPT) | LoggedModel(llm)).invoke({"part": input()})
""",
    "flattened by recursion": OPENAI
    + """
def flat(part):
    if isinstance(part, str):
        return part
    return "".join([flat(inner) for inner in part.values()])
ask(flat({"task": {"rules": PROMPT}}))
""",
}


def with_prompt(source):
    return {"main.py": source.replace("PROMPT", repr(PROMPT))}


@pytest.mark.parametrize("idiom", IDIOMS)
def test_the_request_has_its_model_and_text(scratch, idiom):
    request = request_of(scratch, with_prompt(IDIOMS[idiom]))
    texts = (*request.system, *(block for message in request.messages for block in message.blocks))
    assert (request.model, "".join(map(shown, texts)).strip("?")) == ("gpt-x1", PROMPT)


def test_a_prompt_that_cannot_be_followed_is_still_its_callers_request(scratch):
    source = (
        OPENAI + "from xml_models import Base\nclass Task(Base): ...\ndef sort():\n    ask(Task(text=PROMPT).to_xml())"
    )
    request = request_of(scratch, with_prompt(source))
    assert request.name == "sort"
    assert request.unresolved


@pytest.mark.parametrize(
    ("hole", "text"),
    [
        ("json.dumps(Part.model_json_schema())", json.dumps(SCHEMA)),
        ("Part.model_json_schema()", str(SCHEMA)),
        ("EXAMPLE", str({"parts": ["bell", 2], "sold": True, "note": None})),
        ("FILLED_LATER", "?"),
    ],
)
def test_a_schema_or_a_dict_in_a_prompt_counts_as_python_writes_it(scratch, hole, text):
    source = f"""{OPENAI}
import json
from pydantic import BaseModel
class Part(BaseModel):
    name: str
EXAMPLE, FILLED_LATER = {{"parts": ["bell", 2], "sold": True, "note": None}}, []
ask(PROMPT + f"{{{hole}}}")
"""
    (message,) = request_of(scratch, with_prompt(source)).messages
    # The order of a schema's keys changes no count.
    assert sorted(shown(message.blocks[0])) == sorted(PROMPT + text)


def test_a_method_that_is_only_stored_is_no_request(scratch):
    source = GEMINI + "register(client.models.generate_content, model='gpt-x1', contents=PROMPT)"
    assert not inventory_of(scratch, with_prompt(source)).requests


def test_what_an_agent_is_run_on_is_not_in_the_graphs_state(scratch):
    source = (
        GRAPH
        + "def write(state):\n    llm.invoke(state['messages'])\nagent.invoke({'messages': [SystemMessage(PROMPT)]})"
    )
    assert not request_of(scratch, with_prompt(source)).system


@pytest.mark.parametrize("adding", ["graph.add_node('a', make(llm))", "node = make(llm)\ngraph.add_node('a', node)"])
def test_a_node_from_a_factory_repeats_on_a_cycle(scratch, adding):
    source = f"""{GRAPH}
def make(model):
    def think(state):
        return model.invoke([SystemMessage(PROMPT), *state["messages"]])
    return think
{adding}
graph.add_edge('a', 'a')
"""
    assert request_of(scratch, with_prompt(source)).repetition.kind == "conversation"


def test_a_model_of_unknown_name_is_assumed_to_be_its_classs_providers(scratch):
    source = """
import os
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
Agent(OpenAIChatModel(os.environ["MODEL"]), system_prompt=PROMPT)
"""
    request = request_of(scratch, with_prompt(source))
    assert (request.model, request.provider) == (None, "openai")


SUBCLASSES = """
class Seller(Base):
    def rules(self):
        return PROMPT
class Mender(Base):
    def rules(self):
        return "You mend bicycles. Always say what each repair will cost before you begin."
class Idle(Base):
    pass
"""


@pytest.mark.parametrize(
    "sending",
    [
        'client.chat.completions.create(model="gpt-x1", messages=[{"role": "system", "content": self.rules()}])',
        "ask(self.rules())",
    ],
)
def test_each_subclass_with_a_prompt_of_its_own_is_a_request(scratch, sending):
    base = f"class Base:\n    def rules(self): ...\n    def run(self):\n        return {sending}"
    requests = inventory_of(scratch, with_prompt(OPENAI + base + SUBCLASSES)).requests
    assert [request.name for request in requests if request.name != "ask"] == ["Seller", "Mender"]


@pytest.mark.parametrize(("first", "is_read"), [("PROMPT", True), ("input()", False)])
def test_only_calls_that_give_no_request_use_up_the_steps_for_subclasses(scratch, monkeypatch, first, is_read):
    monkeypatch.setattr("promptlint.languages.python.wrappers._FRUITLESS_STEPS", 0)
    base = "class Base:\n    def rules(self): ...\n    def run(self):\n        ask(self.rules())"
    requests = inventory_of(scratch, with_prompt(f"{OPENAI}ask({first})\n{base}{SUBCLASSES}")).requests
    assert any(request.name == "Seller" for request in requests) == is_read


@pytest.mark.parametrize(
    ("other_call", "names"),
    [("run(input())", ["run", "plan"]), ("other.run(input())", ["plan"]), ("", ["plan"])],
)
def test_a_wrapper_with_a_prompt_stays_a_request_for_a_caller_that_only_gives_it_input(scratch, other_call, names):
    task = "Split the task into steps, and say what each one needs. " * 5
    source = f"""import openai, other
def run(question):
    messages = [{{"role": "system", "content": PROMPT}}, {{"role": "user", "content": question}}]
    return openai.OpenAI().chat.completions.create(model="gpt-x1", messages=messages)
def plan():
    return run("{task}")
{other_call}
"""
    assert [request.name for request in inventory_of(scratch, with_prompt(source)).requests] == names


BRANCHES = "".join(
    f"""
    if provider == "p{number}":
        return client.chat.completions.create(
            model="gpt-x{number}", messages=[{{"role": "user", "content": prompt}}]
        )"""
    for number in range(5)
)


@pytest.mark.parametrize(
    ("provider", "model"), [("input()", None), ("'p1'", "gpt-x1"), ("os.getenv('P', 'p2')", "gpt-x2")]
)
def test_a_caller_takes_its_branch_of_a_wrapper_with_a_call_for_each_provider(scratch, provider, model):
    source = (
        f"import openai, os\nclient = openai.OpenAI()\ndef ask(prompt, provider):{BRANCHES}\nask(PROMPT, {provider})"
    )
    assert request_of(scratch, with_prompt(source)).model == model


def test_the_keys_of_a_dict_are_not_counted_as_messages(scratch):
    request = request_of(scratch, with_prompt(LANGCHAIN + "llm.invoke({'question': input()})"))
    assert [shown(block) for message in request.messages for block in message.blocks] == ["?"]
