"""A small agent on each framework. Each sends one request that its source wholly decides."""

SHOP = '''
from pydantic import BaseModel, Field

RULES = """You answer for a bicycle shop. Keep to its stock, its repairs and its opening hours.
Look an order up before you say anything about it, and never promise a day that the workshop has not confirmed.
A refund needs the order's number and the reason. Above 200 euros it also needs a manager."""
QUESTION = "The frame of order {number} came with a dent in the top tube. Say what we can offer, and by when."


class Part(BaseModel):
    name: str
    price: float = Field(description="In euros, with tax.")


class Offer(BaseModel):
    """What the shop offers the customer."""

    summary: str = Field(description="One sentence that the customer will read.")
    parts: list[Part]
    days: int | None = Field(description="Working days until it is done, if the workshop has said.")


def find_order(number: str) -> str:
    """Look an order up by its number.

    Args:
        number: As printed on the receipt.
    """
    return "shipped"


def book_repair(number: str, is_urgent: bool) -> str:
    """Reserve a stand in the workshop.

    Args:
        number: The order that the bicycle came from.
        is_urgent: Whether it goes before the others.
    """
    return "booked"
'''
IMPORTS = "import asyncio\nfrom shop import QUESTION, RULES, Offer, book_repair, find_order\n"

# The request to compare is the one whose line holds this.
MARK = "# first"

PROGRAMS = {
    "anthropic": """
import anthropic
anthropic.Anthropic().messages.parse(  # first
    model="claude-sonnet-4-6", max_tokens=99, system=RULES, output_format=Offer,
    messages=[
        {"role": "user", "content": "Do you sell bells?"},
        {"role": "assistant", "content": "Yes, in brass and in steel."},
        {"role": "user", "content": QUESTION.format(number=7)},
    ],
)
""",
    "openai": """
import openai
openai.OpenAI().responses.parse(model="gpt-5.4", instructions=RULES, input=QUESTION, text_format=Offer)  # first
""",
    "google.genai": """
from google import genai
client = genai.Client()
config = {"system_instruction": RULES, "response_schema": Offer, "response_mime_type": "application/json"}
client.models.generate_content(model="gemini-3.5-flash", contents=QUESTION, config=config)  # first
""",
    "agents": """
from agents import Agent, Runner, function_tool, handoff
workshop = Agent(name="Workshop Desk", handoff_description="Plans repairs.", instructions="Plan the repair.")
refunds = Agent(name="Refunds", instructions="Decide on the refund.")
def instructions(context, agent):
    return RULES
front = Agent(name="Front", instructions=instructions, tools=[function_tool(find_order)], output_type=Offer)  # first
front.handoffs = [workshop]
front.handoffs.append(handoff(refunds, tool_description_override="For money that is to be paid back."))
Runner.run_sync(front, QUESTION.format(number=7))
""",
    "langchain_openai chain": """
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
prompt = ChatPromptTemplate.from_messages([("system", "{rules} Today is {day}."), ("human", QUESTION)])
chain = prompt.partial(rules=RULES) | ChatOpenAI(model="gpt-5.4").bind_tools([find_order, book_repair])
chain.invoke({"day": "Monday", "number": "7"})  # first
""",
    "langchain_openai schema": """
from langchain.chat_models import init_chat_model
model = init_chat_model("openai:gpt-4.1").with_structured_output(Offer).with_retry()
model.invoke([("system", RULES), ("human", QUESTION)])  # first
""",
    "langchain_anthropic schema": """
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage, SystemMessage
model = ChatAnthropic(model="claude-sonnet-4-6").with_structured_output(Offer)
model.invoke([SystemMessage(RULES), HumanMessage(QUESTION)])  # first
""",
    "langchain agent": """
from langchain.agents import create_agent
agent = create_agent("anthropic:claude-sonnet-4-6", [find_order, book_repair], system_prompt=RULES)  # first
agent.invoke({"messages": [{"role": "user", "content": QUESTION}]})
""",
    "pydantic_ai": """
from pydantic_ai import Agent
agent = Agent("anthropic:claude-sonnet-4-6", tools=[find_order], output_type=Offer)  # first
@agent.instructions
def rules():
    return RULES
agent.tool_plain(book_repair)
agent.run_sync(QUESTION)
""",
    "google.adk": """
from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
workshop = Agent(name="workshop", description="Plans repairs.", instruction="Plan the repair.")
refunds = Agent(name="refunds", description="Decides whether money is paid back.", instruction="Decide.")
prices = Agent(name="prices", description="Knows what each part costs.", instruction="Quote the price.")
front = Agent(  # first
    name="front", description="Greets the customer.", instruction=RULES,
    tools=[find_order, AgentTool(agent=prices)], sub_agents=[workshop, refunds],
)
asyncio.run(InMemoryRunner(agent=front).run_debug(QUESTION))
""",
    "google.adk schema": """
from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner
agent = LlmAgent(name="offers", model="gemini-3.5-flash", instruction=RULES, output_schema=Offer)  # first
asyncio.run(InMemoryRunner(agent=agent).run_debug(QUESTION))
""",
    "strands": """
from strands import Agent, tool
agent = Agent(system_prompt=RULES, tools=[tool(find_order), tool(book_repair)])  # first
agent(QUESTION, structured_output_model=Offer)
""",
    "llama_index.llms.openai": """
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
agent = FunctionAgent(llm=OpenAI(model="gpt-4.1"), system_prompt=RULES, tools=[find_order, book_repair])  # first
async def main():
    await agent.run(user_msg=QUESTION)
asyncio.run(main())
""",
    "llama_index.llms.openai react": """
from llama_index.core.agent.workflow import ReActAgent
from llama_index.llms.openai import OpenAI
agent = ReActAgent(llm=OpenAI(model="gpt-4.1"), system_prompt=RULES, tools=[find_order, book_repair])  # first
async def main():
    await agent.run(QUESTION)
asyncio.run(main())
""",
    "autogen_agentchat": """
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient
client = OpenAIChatCompletionClient(model="gpt-4.1")
agent = AssistantAgent("front", client, system_message=RULES, tools=[find_order], handoffs=["workshop"])  # first
asyncio.run(agent.run(task=QUESTION))
""",
    "autogen_agentchat default": """
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient
client = OpenAIChatCompletionClient(model="gpt-4.1")
agent = AssistantAgent("front", model_client=client, output_content_type=Offer)  # first
asyncio.run(agent.run(task=QUESTION))
""",
    "smolagents code": """
from smolagents import CodeAgent, OpenAIServerModel, tool
model = OpenAIServerModel("gpt-4.1")
agent = CodeAgent(tools=[tool(find_order), tool(book_repair)], model=model, instructions=RULES)  # first
agent.run(QUESTION)
""",
    "smolagents calls": """
from smolagents import OpenAIServerModel, ToolCallingAgent, tool
model = OpenAIServerModel("gpt-4.1")
agent = ToolCallingAgent(tools=[tool(find_order), tool(book_repair)], model=model, instructions=RULES)  # first
agent.run(QUESTION)
""",
    "crewai": """
from crewai import Agent, Crew, Task
from crewai.tools import tool
clerk = Agent(role="Shop clerk", goal="Settle each complaint", backstory=RULES, tools=[tool(find_order)])
task = Task(description=QUESTION, expected_output="An offer in two sentences.", agent=clerk)  # first
Crew(agents=[clerk], tasks=[task]).kickoff(inputs={"number": "7"})
""",
    "crewai project": """
from crewai import Agent, Crew, Task
from crewai.project import CrewBase, agent, crew, task
@CrewBase
class Shop:
    @agent
    def clerk(self):
        return Agent(config=self.agents_config["clerk"])
    @task
    def settle(self):
        return Task(config=self.tasks_config["settle"], output_pydantic=Offer)  # first
    @crew
    def crew(self):
        return Crew(agents=self.agents, tasks=self.tasks)
Shop().crew().kickoff()
""",
}

CREW_FILES = {
    "config/agents.yaml": """
clerk:
  role: Shop clerk
  goal: Settle each complaint so that the customer comes back
  backstory: You have sold and mended bicycles for twenty years, and you never promise what the workshop cannot do.
  llm: openai/gpt-4.1
""",
    "config/tasks.yaml": """
settle:
  description: A frame came with a dent in the top tube. Say what we can offer, and by when.
  expected_output: An offer in two sentences.
  agent: clerk
""",
}
