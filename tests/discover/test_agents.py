"""An agent with what it is run on, what is attached to it later, and what its framework adds."""

import pytest
from discovering import PERSONA, inventory_of, request_of, shown, system_of

TASK = "Say what the repair of this bicycle will cost, part by part, and when it will be done: "
ANSWER = "from pydantic import BaseModel\nclass Quote(BaseModel):\n    euros: float\n"


def input_of(request):
    return "|".join(shown(block) for message in request.messages for block in message.blocks)


def named(scratch, files):
    return {request.name: request for request in inventory_of(scratch, files).requests}


@pytest.mark.parametrize(
    ("made", "run"),
    [
        ("from agents import Agent, Runner\nagent = Agent(instructions=RULES)", "Runner.run_sync(agent, TEXT)"),
        ("from pydantic_ai import Agent\nagent = Agent(system_prompt=RULES)", "agent.run_sync(user_prompt=TEXT)"),
        ("from strands import Agent\nagent = Agent(system_prompt=RULES)", "str(agent(TEXT))"),
        ("from smolagents import CodeAgent\nagent = CodeAgent([], instructions=RULES)", "agent.run(TEXT)"),
        (
            "from langchain.agents import create_agent\nagent = create_agent('gpt-5.4', system_prompt=RULES)",
            "agent.invoke({'messages': [('user', TEXT)]})",
        ),
        (
            "from google.adk import Agent, Runner\nagent = Runner(agent=Agent(instruction=RULES))",
            "agent.run(new_message=Content(role='user', parts=[Part(text=TEXT)]))",
        ),
        (
            "from claude_agent_sdk import ClaudeAgentOptions, query\nagent = ClaudeAgentOptions(system_prompt=RULES)",
            "query(prompt=TEXT, options=agent)",
        ),
    ],
)
def test_an_agent_is_one_request_with_the_text_that_another_file_runs_it_on(scratch, made, run):
    running = run.replace("TEXT", f"{TASK!r} + bicycle")
    files = {
        "desk.py": f"RULES = {PERSONA!r}\n{made}",
        "main.py": f"from desk import *\ndef quote(bicycle):\n    return {running}",
    }
    inventory = inventory_of(scratch, files)
    (request,) = inventory.requests
    assert (system_of(request), input_of(request)) == (PERSONA, TASK + "?")
    assert request.span.path.endswith("desk.py")
    assert inventory.not_read == ()


def test_an_agent_is_followed_out_of_a_property_and_into_a_helper(scratch):
    code = f"""
from pydantic_ai import Agent
{ANSWER}
class Desk:
    @property
    def clerk(self):
        return Agent(name="clerk", system_prompt={PERSONA!r})
    @property
    def other(self):
        return Agent(name="other", system_prompt={PERSONA!r})
    def quote(self):
        return self._ask(self.clerk, {TASK!r})
    def _ask(self, agent, text):
        return agent.run_sync(text, output_type=Quote)
"""
    requests = named(scratch, {"desk.py": code})
    assert (input_of(requests["clerk"]), requests["clerk"].output_schema.name) == (TASK, "final_result")
    assert requests["clerk"].unresolved == ()
    assert requests["other"].output_schema is None
    assert [part.what for part in requests["other"].unresolved] == ["input"]


def test_a_namesake_in_another_file_is_another_agent(scratch):
    made = f"from strands import Agent\nagent = Agent(name='NAME', system_prompt={PERSONA!r})\n"
    requests = named(scratch, {"a.py": made.replace("NAME", "a"), "b.py": made.replace("NAME", "b") + "agent('Hi.')"})
    assert (input_of(requests["a"]), input_of(requests["b"])) == ("?", "Hi.")


def test_one_run_with_unknown_input_keeps_the_count_open(scratch):
    code = f"from strands import Agent\nagent = Agent(system_prompt={PERSONA!r})\nagent({TASK!r})\nagent(input())"
    request = request_of(scratch, {"app.py": code})
    assert input_of(request).startswith(TASK)
    assert [part.name for part in request.unresolved] == ["input()"]


def test_handoffs_count_however_they_are_attached(scratch):
    code = f"""
from agents import Agent, handoff
from elsewhere import stranger
repairs = Agent(name="Repair Desk", handoff_description="Plans repairs.", instructions={PERSONA!r})
sales = Agent(name="Sales", instructions={PERSONA!r}, handoffs=[repairs])
front = Agent(name="Front", instructions={PERSONA!r})
front.handoffs = [repairs]
front.handoffs.append(handoff(sales, tool_name_override="to_sales"))
sales.handoffs.extend([front, stranger])
if open_late:
    repairs.handoffs.append(front)
"""
    requests = named(scratch, {"app.py": code})
    tools = {name: [tool.name for tool in request.additions.tools] for name, request in requests.items()}
    assert tools == {
        "Front": ["transfer_to_repair_desk", "to_sales"],
        "Sales": ["transfer_to_repair_desk", "transfer_to_front"],
        "Repair Desk": [],
    }
    assert requests["Front"].additions.tools[0].description.literal == "Plans repairs."
    assert "handoff to stranger" in [part.name for part in requests["Sales"].unresolved]
    assert "handoff to front" in [part.name for part in requests["Repair Desk"].unresolved]


def test_a_sub_agent_has_its_parents_model_and_can_pass_to_its_family(scratch):
    code = f"""
from google.adk.agents import Agent
a = Agent(name="a", instruction={PERSONA + " Customer: {customer}"!r})
b = Agent(name="b", instruction={PERSONA!r}, disallow_transfer_to_peers=True)
root = Agent(name="root", model="gemini-2.5-pro", instruction={PERSONA!r}, sub_agents=[a, b])
"""
    requests = named(scratch, {"app.py": code})
    schemas = {name: request.additions.tools[0].input_schema for name, request in requests.items()}
    targets = {name: schema["properties"]["agent_name"]["enum"] for name, schema in schemas.items()}
    assert targets == {"root": ["a", "b"], "a": ["root", "b"], "b": ["root"]}
    assert (requests["a"].model, system_of(requests["a"])) == ("gemini-2.5-pro", PERSONA + " Customer: ?")


def test_a_crews_task_is_one_request_with_its_agent_and_their_files(scratch):
    code = """
from crewai import Agent, Task
from crewai_tools import SerperDevTool
class Shop:
    tasks_config = "settings/jobs.yaml"
    def clerk(self):
        return Agent(config=self.agents_config["clerk"], tools=[SerperDevTool()])
    def quote(self):
        return Task(config=self.tasks_config["quote"])
"""
    files = {
        "crew.py": code,
        "config/agents.yaml": f"clerk:\n  role: Clerk\n  goal: Sell bicycles to all\n  backstory: {PERSONA}\n",
        "settings/jobs.yaml": f"quote:\n  description: '{TASK}{{bicycle}}'\n  expected_output: A sum.\n  agent: clerk",
    }
    request = request_of(scratch, files)
    assert system_of(request) == f"Clerk|{PERSONA}|Sell bicycles to all"
    assert (input_of(request), request.model) == (f"{TASK}?|A sum.", "gpt-6-luna")
    assert "Search the internet with Serper" in [part.name for part in request.unresolved]


@pytest.mark.parametrize(
    ("arguments", "model"),
    [("", "gpt-5.6-luna"), (", model='gpt-4.1'", "gpt-4.1"), (", model=chosen", None), (", **settings", None)],
)
def test_a_default_model_holds_only_where_none_can_be_given(scratch, arguments, model):
    code = f"from agents import Agent\nAgent(instructions={PERSONA!r}{arguments})"
    assert request_of(scratch, {"app.py": code}).model == model


@pytest.mark.parametrize(("alias", "model"), [("haiku", "claude-haiku-5-5"), ("sonnet[1m]", "claude-sonnet-5-6")])
def test_an_alias_is_a_model_with_a_price(scratch, alias, model):
    code = f"import claude_agent_sdk as sdk\nsdk.ClaudeAgentOptions(model={alias!r}, system_prompt={PERSONA!r})"
    (request,) = scratch.write({"app.py": code}).run("report", "--output-format", "json").json["requests"]
    assert (request["model"], request["at_least"]) == (model, True)
    assert request["cost"]["usd_per_1000_requests"] > 0


@pytest.mark.parametrize(
    "registration",
    [
        "mcp.tool(name='read_bed')(read_bed)\nmcp.tool(name='water_bed')(water_bed)",
        "for function in (read_bed, water_bed):\n    mcp.tool()(function)",
        "for function in [read_bed, water_bed]:\n    mcp.add_tool(function)",
        "for name, f in {'read_bed': read_bed, 'water_bed': water_bed}.items():\n    mcp.tool(name=name)(f)",
    ],
)
def test_tools_that_a_call_or_a_loop_registers_count_once(scratch, registration):
    beds = 'def read_bed(bed: int):\n    "Read a bed."\ndef water_bed(bed: int):\n    "Water a bed."\n'
    server = f"from beds import read_bed, water_bed\nfrom fastmcp import FastMCP\nmcp = FastMCP('x')\n{registration}"
    request = request_of(scratch, {"beds.py": beds, "server.py": server})
    assert [(tool.name, tool.description.literal) for tool in request.tools] == [
        ("read_bed", "Read a bed."),
        ("water_bed", "Water a bed."),
    ]


def test_a_tool_that_its_provider_defines_sends_no_docstring(scratch):
    code = """
class EditTool(BaseTool):
    '''Edits the files of the workshop, one at a time.'''
    name = "editor"
    def to_params(self):
        return {"type": "text_editor_20250728", "name": self.name}
    def __call__(self, path: str): ...
"""
    assert inventory_of(scratch, {"tools.py": code}).tools == ()


def test_a_task_that_is_handed_its_agent_stays_where_it_is_written(scratch):
    files = {
        "tasks.py": f"from crewai import Task\ndef quote(agent):\n    return Task(description={TASK!r}, agent=agent)",
        "main.py": "from crewai import Agent\nfrom tasks import quote\n"
        f"quote(Agent(role='Clerk', goal='Sell', backstory={PERSONA!r}))",
    }
    request = request_of(scratch, files)
    assert (request.name, system_of(request), input_of(request)) == ("quote", f"Clerk|{PERSONA}|Sell", TASK)


def test_a_subclass_of_an_agent_is_found_in_a_file_that_imports_only_that(scratch):
    files = {
        "base.py": "from agents import Agent\nclass ShopAgent(Agent): ...",
        "texts.py": f"INSTRUCTIONS = {PERSONA!r}",
        "clerk.py": "from base import ShopAgent\nfrom texts import *\nx = ShopAgent(instructions=INSTRUCTIONS)",
    }
    assert system_of(request_of(scratch, files)) == PERSONA


def test_a_prompt_is_found_by_a_dotted_key_from_a_src_folder_that_is_also_a_package(scratch):
    loader = """
import yaml
def load(path):
    current = yaml.safe_load(open("texts.yaml"))
    for key in path.split("."):
        current = current[key]
    return current
"""
    files = {
        "src/__init__.py": "",
        "src/loading.py": loader,
        "src/texts.yaml": f"desk:\n  charter: {PERSONA}",
        "src/desks/clerk.py": "from loading import load\nfrom strands import Agent\n"
        "Agent(system_prompt=load('desk.charter'))",
    }
    assert system_of(request_of(scratch, files)) == PERSONA
