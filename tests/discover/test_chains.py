"""Requests whose model, tools, schema and template travel on an object."""

import pytest
from discovering import PERSONA, inventory_of, request_of, shown, system_of

MODELS = '''
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from pydantic import BaseModel

class Verdict(BaseModel):
    """Whether the bicycle can be mended."""
    can_be_mended: bool

@tool
def find_order(number: str) -> str:
    """Look up an order."""

llm = ChatAnthropic(model="claude-haiku-4-5")
'''
HEAD = f"""
from langchain.chat_models import init_chat_model
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate
from langchain_core.prompts import HumanMessagePromptTemplate, SystemMessagePromptTemplate
from models import Verdict, find_order, llm
RULES = {PERSONA!r}
"""


def files(code):
    return {"models.py": MODELS, "app.py": HEAD + code}


def messages_of(request):
    return ["|".join(map(shown, message.blocks)) for message in request.messages]


@pytest.mark.parametrize("method", ["invoke", "ainvoke", "stream", "astream"])
def test_the_request_is_the_sending_call_and_not_the_binding(scratch, method):
    code = f"bound = llm.bind_tools([find_order])\ndef act(state):\n    bound.{method}([SystemMessage(RULES)] + state)"
    request = request_of(scratch, files(code))
    assert (request.name, request.model, system_of(request)) == ("act", "claude-haiku-4-5", PERSONA)
    assert [tool.name for tool in request.tools] == ["find_order"]
    assert [message.is_history for message in request.messages] == [True]


def test_binding_leaves_the_model_itself_as_it_was(scratch):
    code = "llm.bind_tools([find_order]).invoke(RULES)\nllm.invoke(RULES)"
    assert [len(request.tools) for request in inventory_of(scratch, files(code)).requests] == [1, 0]


def test_a_config_picks_the_model_and_the_model_the_form_of_the_schema(scratch):
    code = """
any_model = init_chat_model(configurable_fields=("model",)).with_structured_output(Verdict).with_retry()
any_model.with_config({"model": "openai:gpt-4.1"}).invoke(RULES)
any_model.invoke(RULES, config={"configurable": {"model": "claude-haiku-4-5"}})
"""
    on_gpt, on_claude = inventory_of(scratch, files(code)).requests
    assert (on_gpt.model, on_gpt.output_schema.sent_as) == ("openai:gpt-4.1", "format")
    assert (on_claude.output_schema.sent_as, on_claude.tool_choice.names) == ("tool", ("Verdict",))
    assert list(on_claude.output_schema.schema["properties"]) == ["can_be_mended"]


def test_a_config_that_is_passed_along_does_not_hide_the_model(scratch):
    request = request_of(scratch, files("def act(config):\n    llm.invoke(RULES, config)"))
    assert request.model == "claude-haiku-4-5"


def test_a_template_is_filled_by_its_partials_and_the_input(scratch):
    code = """
prompt = ChatPromptTemplate.from_messages(
    [("system", "{rules} Shop: {shop}. {{x}}"), MessagesPlaceholder("earlier"), ("ai", "Hello."), ("human", "Q: {q}")]
)
chain = prompt.partial(rules=RULES) | llm | parser
def ask(question, history):
    return chain.invoke({"shop": "Spokes", "q": question, "earlier": history})
"""
    request = request_of(scratch, files(code))
    assert system_of(request) == f"{PERSONA} Shop: Spokes. {{x}}"
    assert messages_of(request) == ["?", "Hello.", "Q: ?"]
    assert [(part.what, part.name) for part in request.unresolved] == [("messages", "history"), ("value", "question")]


@pytest.mark.parametrize(
    "code",
    [
        "chain = {'q': passthrough} | PromptTemplate.from_template(RULES + '{q}') | llm\nchain.invoke(input())",
        "chain = ChatPromptTemplate.from_template(RULES + '{q}').pipe(llm)\nchain.batch(questions)",
        "prompt = ChatPromptTemplate([HumanMessagePromptTemplate.from_template(RULES + '{q}')])\n"
        "llm.invoke(prompt.format_messages(q=input()))",
        "prompt = PromptTemplate(template='{r}{q}', partial_variables={'r': RULES})\nllm.invoke(prompt.invoke({}))",
        "from langchain.chains import LLMChain\nLLMChain(llm=llm, prompt=PromptTemplate.from_template(RULES + '{q}'))",
        "def never_seen_sent():\n    return PromptTemplate.from_template(RULES + '{q}') | llm",
    ],
)
def test_each_way_to_join_a_template_is_one_request(scratch, code):
    request = request_of(scratch, files(code))
    assert (request.model, messages_of(request)) == ("claude-haiku-4-5", [PERSONA + "?"])


def test_a_chain_that_is_invoked_twice_is_one_request(scratch):
    code = "chain = PromptTemplate.from_template(RULES * 2) | llm\ndef a(): chain.invoke({})\ndef b(): chain.invoke({})"
    assert request_of(scratch, files(code)).name == "a"


def test_a_model_is_traced_into_a_file_that_imports_nothing(scratch):
    node = f"def make_node(llm):\n    def node(state):\n        return llm.invoke({PERSONA!r})\n    return node\n"
    request = request_of(scratch, files("from nodes import make_node\nmake_node(llm)") | {"nodes.py": node})
    assert (request.name, request.model) == ("node", "claude-haiku-4-5")


@pytest.mark.parametrize(
    "code",
    [
        "find_order.invoke({'number': RULES})",
        "from langgraph.graph import StateGraph\nStateGraph(dict).compile().invoke([HumanMessage(RULES)])",
        "def search(retriever):\n    return retriever.invoke('what a new chain and a cassette cost together')",
        "from langchain_openai import OpenAIEmbeddings\nOpenAIEmbeddings(model='text-embedding-3').invoke(RULES)",
    ],
)
def test_other_things_that_are_invoked_are_no_requests(scratch, code):
    assert inventory_of(scratch, files(code)).requests == ()


def test_a_model_class_has_its_own_default(scratch):
    code = "from langchain_openai import ChatOpenAI\nChatOpenAI(temperature=0).invoke(RULES)"
    assert request_of(scratch, files(code)).model == "gpt-3.5-turbo"


def test_llama_index_models_are_read_by_the_same_fields(scratch):
    code = f"from llama_index.llms.openai import OpenAI\nllm = OpenAI(model='gpt-4.1')\nllm.complete({PERSONA!r})"
    request = request_of(scratch, {"app.py": code})
    assert (request.model, messages_of(request)) == ("gpt-4.1", [PERSONA])


@pytest.mark.parametrize("step", ["RunnableLambda(with_rules)", "with_rules", "(lambda state: with_rules(state))"])
def test_a_function_before_the_model_makes_its_messages(scratch, step):
    code = f"""
def with_rules(state):
    return [SystemMessage(RULES)] + state["messages"]
def wrap(model):
    return {step} | model.bind_tools([find_order])
async def act(state, config):
    return await wrap(llm).ainvoke(state, config)
"""
    request = request_of(scratch, files(code))
    assert (request.name, request.model, system_of(request)) == ("act", "claude-haiku-4-5", PERSONA)


def test_a_call_whose_answer_is_only_printed_is_found(scratch):
    assert messages_of(request_of(scratch, files("print(llm.invoke(RULES).content)"))) == [PERSONA]


def test_callers_only_give_input_to_a_helper_with_instructions_and_a_schema(scratch):
    code = """
def judge(text):
    return llm.with_structured_output(Verdict).invoke([SystemMessage(RULES * 4), HumanMessage(text)])
def first():
    judge("The frame has a dent in the top tube. " * 5)
def second():
    judge("The rear wheel has lost three of its spokes. " * 5)
"""
    assert request_of(scratch, files(code)).name == "judge"


def test_a_stores_key_is_not_taken_for_a_default(scratch):
    code = "def act(store):\n    llm.invoke([SystemMessage(RULES + store.get(('shop', 'notes'), 'latest'))])"
    assert system_of(request_of(scratch, files(code))) == PERSONA + "?"


@pytest.mark.parametrize(
    ("sending", "expected"),
    [("llm.invoke(PAIRS)", "{{a}} {b}"), ("(ChatPromptTemplate(PAIRS) | llm).invoke(values)", "{a} ?")],
)
def test_a_pair_is_a_template_only_inside_a_template(scratch, sending, expected):
    code = "PAIRS = [('system', RULES + ' {{a}} {b}'), ('human', input())]\n" + sending
    assert system_of(request_of(scratch, files(code))) == f"{PERSONA} {expected}"
