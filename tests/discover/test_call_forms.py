"""The many ways in which applications reach a model, each with the requests that it makes."""

import pytest
from discovering import PERSONA, inventory_of, shown

SYSTEM = "[{'role': 'system', 'content': P}]"
CREATE = "openai.OpenAI().chat.completions.create"
TASK = """
from crewai import Agent, Crew, Task
writer = Agent(role='R', goal='G', backstory='B')
task = Task(description='Follow {rules} on {topic}', expected_output='E', agent=writer)
"""


def sent(scratch, code, **others):
    """The model and the text of each request, with P for the prompt and ? for each hole."""
    files = {"app.py": f"import openai\nP = {PERSONA!r}\n{code}\n", **others}
    return [
        (
            request.model,
            "|".join(
                shown(text) for text in (*request.system, *(block for one in request.messages for block in one.blocks))
            ).replace(PERSONA, "P"),
        )
        for request in inventory_of(scratch, files).requests
    ]


ONE_REQUEST = {
    "AutoGen's selector": (
        """
from autogen_agentchat.teams import SelectorGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient
SelectorGroupChat(agents, OpenAIChatCompletionClient(model='gpt-4o'), selector_prompt=P + ' {history}')""",
        "P ?|?",
    ),
    "LangChain's initialize_agent": (
        """
from langchain.agents import initialize_agent
from langchain_openai import ChatOpenAI
initialize_agent(tools, ChatOpenAI(model='gpt-4o'), agent_kwargs={'system_message': P})""",
        "P|?",
    ),
    "LlamaIndex's program": (
        """
from llama_index.core.program import LLMTextCompletionProgram
from llama_index.llms.openai import OpenAI
LLMTextCompletionProgram.from_defaults(prompt_template_str=P + ' {text}', llm=OpenAI(model='gpt-4o'))""",
        "P ?",
    ),
    "partial": (
        f"import functools\nask = functools.partial({CREATE}, model='gpt-4o')\nm = {SYSTEM}\nask(messages=m)",
        "P",
    ),
    "partial of a model's class": (
        """
from functools import partial
from langchain_openai import ChatOpenAI
make = partial(ChatOpenAI, model='gpt-4o')
make(temperature=0).invoke([('system', P)])""",
        "P",
    ),
    "dynamic prompt": (
        """
from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt
@dynamic_prompt
def by_role(request):
    return P + request.role
create_agent('gpt-4o', system_prompt='This is replaced.', middleware=[by_role])""",
        "P?|?",
    ),
    "graph's context": (
        """
from langchain_openai import ChatOpenAI
from langgraph.runtime import Runtime
class Context:
    rules: str = P + '{day}'
    model: str = 'gpt-4o'
def node(state, runtime: Runtime[Context]):
    rules = runtime.context.rules.format(day=state.day)
    return ChatOpenAI(model=runtime.context.model).invoke([('system', rules)])""",
        "P??",
    ),
    "system message unless there is one": (
        f"""
def reply(state):
    messages = state['messages']
    if not any(m['role'] == 'system' for m in messages):
        messages = {SYSTEM} + messages
    return {CREATE}(model='gpt-4o', messages=messages)""",
        "P|?",
    ),
    "new history unless one is given": (
        f"""
def reply(question, messages=None):
    messages = {SYSTEM} if messages is None else messages
    messages.append({{'role': 'user', 'content': question}})
    return {CREATE}(model='gpt-4o', messages=messages)""",
        "P|?|?",
    ),
    "dumped messages": (
        f"""
import pydantic
class Line(pydantic.BaseModel):
    role: str
    content: str
{CREATE}(model='gpt-4o', messages=[line.model_dump() for line in [Line(role='system', content=P)]])""",
        "P",
    ),
    "image": (
        f"""
blocks = [{{'type': 'text', 'text': P}}, {{'type': 'image_url', 'image_url': {{'url': 'a.png'}}}}]
{CREATE}(model='gpt-4o', messages=[{{'role': 'user', 'content': blocks}}])""",
        "P|?",
    ),
    "constructor's helper": (
        f"""
class Bot:
    def __init__(self):
        self.reset()
    def reset(self):
        self.messages = {SYSTEM}
    def chat(self):
        return {CREATE}(model='gpt-4o', messages=self.messages)""",
        "P",
    ),
    "agent given to a constructor": (
        """
from agents import Agent, RunConfig, Runner
from agents.extensions.handoff_prompt import prompt_with_handoff_instructions
class Desk:
    def __init__(self, agent):
        self.helper = agent
    def ask(self):
        return Runner.run_sync(self.helper, 'Hello there', run_config=RunConfig(model='gpt-4o'))
agent = Agent(name='a', instructions=prompt_with_handoff_instructions(P))
Desk(agent)""",
        "?P|Hello there",
    ),
    "autogen client": (
        """
from autogen_core.models import SystemMessage
from autogen_ext.models.openai import OpenAIChatCompletionClient
OpenAIChatCompletionClient(model='gpt-4o').create([SystemMessage(content=P)])""",
        "P",
    ),
    "crewai model": (f"from crewai import LLM\nLLM(model='gpt-4o').call(messages={SYSTEM})", "P"),
    "hugging face": (
        f"import huggingface_hub\nhuggingface_hub.InferenceClient(model='gpt-4o').chat_completion(messages={SYSTEM})",
        "P",
    ),
    "instructor": (f"import instructor\ninstructor.from_provider('gpt-4o').create(messages={SYSTEM})", "P"),
    "llamaindex with tools": (
        f"""
from llama_index.llms.openai import OpenAI
OpenAI(model='gpt-4o').chat_with_tools([], chat_history={SYSTEM})""",
        "P",
    ),
    "llamaindex engine": (
        """
from llama_index.core import Settings
from llama_index.llms.openai import OpenAI
Settings.llm = OpenAI(model='gpt-4o')
def engine(index):
    return index.as_chat_engine(system_prompt=P)""",
        "P|?",
    ),
    "agno": (
        "from agno.agent import Agent\nAgent(model='gpt-4o', description=P, instructions=[P], expected_output=P)",
        "P|P|P|?",
    ),
    "agent with a service": (
        "import kit\nkit.ChatAgent(service=kit.Service(ai_model_id='gpt-4o'), instructions=P)",
        "P|?",
    ),
    "posted prompt": (
        f"import httpx\nhttpx.post(url, json={{'model': 'gpt-4o', 'prompt': {PERSONA * 2!r}, 'stream': False}})",
        "PP",
    ),
    "gemini parts": (
        """
from google.genai import Client, types
Client().models.generate_content(model='gpt-4o', contents=[types.Content(parts=[types.Part(text=P)])])""",
        "P",
    ),
}


@pytest.mark.parametrize("name", ONE_REQUEST)
def test_the_request_has_its_model_and_text(scratch, name):
    code, text = ONE_REQUEST[name]
    assert sent(scratch, code) == [("gpt-4o", text)]


LANGCHAIN = """
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
llm = ChatOpenAI(model='gpt-4o')
"""
BASE = f"""
class Base:
    def run(self):
        return {CREATE}(model='gpt-4o', messages=[{{'role': 'system', 'content': self.rules}}])
"""
TWO_REQUESTS = {
    "shared gemini model": """
import google.generativeai as genai
model = genai.GenerativeModel('gpt-4o')
def one(): return model.generate_content(P)
def two(): return model.start_chat().send_message(P + P)""",
    "object that is called": f"""
class Model:
    def __call__(self, prompt):
        return {CREATE}(model='gpt-4o', messages=[{{'role': 'user', 'content': prompt}}])
shared = Model()
def one(): return shared(P)
def two(model: Model): return model(P + P)""",
    "blank agent": """
from strands import Agent
def ask(prompt):
    return Agent(model='gpt-4o')(prompt)
def one(): return ask(P)
def two(): return ask(P + P)""",
    "template's text": f"""{LANGCHAIN}
def run(text):
    return (ChatPromptTemplate.from_template(text) | llm).invoke({{}})
def one(): return run(P)
def two(): return run(P + P)""",
    "template": f"""{LANGCHAIN}
def run(template):
    return (template | llm).invoke({{}})
def one(): return run(ChatPromptTemplate.from_template(P))
def two(): return run(ChatPromptTemplate.from_template(P + P))""",
    "chain": f"""{LANGCHAIN}
class Node:
    def __init__(self, chain):
        self.chain = chain
    def __call__(self, state):
        return self.chain.invoke(state)
one = Node(ChatPromptTemplate.from_messages([('system', P)]) | llm)
two = Node(ChatPromptTemplate.from_messages([('system', P + P)]) | llm)""",
    "subclass's constructor": f"""{BASE}
class One(Base):
    def __init__(self):
        self.rules = P
class Two(Base):
    def __init__(self):
        self.rules = P + P""",
    "subclass's subclass": f"""{BASE}
class Middle(Base):
    pass
class One(Middle):
    rules = P
class Two(Middle):
    rules = P + P""",
}


@pytest.mark.parametrize("name", TWO_REQUESTS)
def test_each_user_of_shared_code_is_a_request(scratch, name):
    assert sent(scratch, TWO_REQUESTS[name]) == [("gpt-4o", "P"), ("gpt-4o", "PP")]


@pytest.mark.parametrize(
    "setup",
    [
        "from omegaconf import OmegaConf\n"
        "cfg = OmegaConf.merge(OmegaConf.load('conf/main.yaml'), OmegaConf.from_cli())\ndef main():",
        "import hydra\n@hydra.main(config_path='conf', config_name='main')\ndef main(cfg):",
        "import pydantic\nclass S(pydantic.BaseModel): ...\n"
        "cfg = S.model_validate({'llm': {'name': 'gpt-4o'}})\ndef main():",
        "import configparser\nini = configparser.ConfigParser()\n"
        "cfg = {'llm': {'name': ini.get('a', 'b', fallback='gpt-4o')}}\ndef main():",
    ],
)
def test_a_settings_library_gives_the_model(scratch, setup):
    code = f"{setup}\n    {CREATE}(model=cfg.llm.name, messages={SYSTEM})"
    assert sent(scratch, code, **{"conf/main.yaml": "llm:\n  name: gpt-4o\n"}) == [("gpt-4o", "P")]


def test_a_crews_constant_inputs_count_and_its_examples_do_not(scratch):
    start = "Crew(tasks=[task]).kickoff(inputs={'rules': P, 'topic': 'bikes'})"
    other = "Crew(tasks=[]).kickoff(inputs={'topic': P})"
    [(_, text)] = sent(scratch, f"{TASK}{start}\n{other}")
    assert "Follow P on ?" in text


@pytest.mark.parametrize(("path", "applies"), [("start.py", True), ("other/start.py", False)])
def test_a_model_in_the_environment_holds_in_its_folder_only(scratch, path, applies):
    [(model, _)] = sent(scratch, TASK, **{path: "import os\nos.environ['OPENAI_MODEL_NAME'] = 'gpt-4o'\n"})
    assert (model == "gpt-4o") is applies


def test_a_registered_function_goes_to_its_caller(scratch):
    code = f"""import autogen
agent = autogen.AssistantAgent('a', system_message={PERSONA!r})
def weather(city: str): ...
autogen.register_function(weather, caller=agent, executor=user, description='The weather.')
"""
    (request,) = inventory_of(scratch, {"app.py": code}).requests
    assert [tool.name for tool in request.tools] == ["weather"]


def test_a_chain_that_is_never_seen_sent_is_langchains_with_its_tools(scratch):
    code = f"""{LANGCHAIN}
def weather(city: str):
    "The weather."
chain = ChatPromptTemplate.from_messages([('system', {PERSONA!r})]) | llm.bind_tools([weather])
"""
    (request,) = inventory_of(scratch, {"app.py": code}).requests
    assert (request.framework, [tool.name for tool in request.tools]) == ("langchain", ["weather"])


def test_a_tool_that_is_sent_as_its_schema_is_read(scratch):
    code = """from autogen_core.tools import FunctionTool
from autogen_ext.models.openai import OpenAIChatCompletionClient
def weather(city: str): ...
tools = [FunctionTool(weather, description='The weather.')]
OpenAIChatCompletionClient(model='gpt-4o').create(history, tools=[tool.schema for tool in tools])
"""
    (request,) = inventory_of(scratch, {"app.py": code}).requests
    assert [tool.name for tool in request.tools] == ["weather"]


@pytest.mark.parametrize(("ending", "model"), [("if __name__ == '__main__': ...", "gpt-4o"), ("", None)])
def test_what_a_script_in_a_package_imports_can_import_its_neighbours(scratch, ending, model):
    files = {
        "kit/__init__.py": "",
        "kit/choices.py": "MODEL = 'gpt-4o'",
        "kit/ask.py": f"from choices import MODEL\nP = {PERSONA!r}\n{CREATE}(model=MODEL, messages={SYSTEM})",
        "kit/run.py": f"import os\nfrom ask import P\n{ending}",
    }
    assert [request.model for request in inventory_of(scratch, files).requests] == [model]


def test_a_namesake_wrapper_that_loses_the_text_does_not_replace_the_call(scratch):
    code = f"""import kit
class Client:
    def invoke(self, messages):
        return {CREATE}(model='gpt-4o', messages=kit.converted(Batch(messages)) + [Turn(messages)])
def answer(llm):
    return llm.invoke({PERSONA * 2!r})
"""
    assert "PP" in [text for _, text in sent(scratch, code)]


def test_an_embedding_is_no_request(scratch):
    call = "boto3.client('bedrock-runtime').invoke_model(modelId='amazon.titan-embed-text-v2:0', body=body)"
    assert sent(scratch, f"import boto3\n{call}") == []


@pytest.mark.parametrize(
    ("callee", "is_sent"),
    [
        ("anthropic.Anthropic().messages.count_tokens", False),
        ("litellm.acount_tokens", False),
        ("litellm.token_counter", False),
        ("litellm.completion_cost", False),
        ("litellm.utils.trim_messages", False),
        ("litellm.completion_with_retries", True),
        ("accounts.ask_for_account", True),
    ],
)
def test_a_call_that_only_measures_messages_is_no_request(scratch, callee, is_sent):
    code = f"import accounts, anthropic, litellm\n{callee}(model='gpt-4o', messages={SYSTEM})"
    assert sent(scratch, code) == [("gpt-4o", "P")] * is_sent
