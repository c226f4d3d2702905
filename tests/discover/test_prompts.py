"""What counts as a prompt, on what evidence, and what only looks like one."""

import json

import pytest
from discovering import CALL, PERSONA, inventory_of, prompts_of, request_of, shown, system_of

ORDERS = "Sort the letters that follow into alphabetical order, one on each line, with nothing at all before or after."


@pytest.mark.parametrize(
    "sink",
    [
        'm = {"role": "system", "content": WORDS}',
        'm = dict(role="developer", content=[{"type": "text", "text": WORDS}])',
        'm = {"content": WORDS, "role": "system" if supported else "user"}',
        "m = SystemMessage(content=WORDS)",
        'm = ChatMessage(role=MessageRole.SYSTEM, content=[{"type": "text", "text": WORDS}])',
        'm = ChatPromptTemplate.from_messages([("system", WORDS), ("human", "{input}")])',
        "m = SystemMessagePromptTemplate.from_template(WORDS)",
        "m = anything(system_prompt=WORDS)",
        'm = Helper(name="x", model=model, instructions=WORDS)',
        "def ask(words=WORDS):\n    return SystemMessage(words)",
        "class A:\n    def __init__(self, given=None):\n        self.x = given or WORDS\n"
        "    def ask(self):\n        return SystemMessage(self.x)",
    ],
)
def test_a_flow_into_a_system_message_is_sure(scratch, sink):
    files = {
        "texts.py": f"WORDS = {ORDERS!r}",
        "app.py": f"from texts import WORDS\n{sink}",
    }
    (prompt,) = inventory_of(scratch, files).prompts
    assert (prompt.name, prompt.role, prompt.evidence, prompt.span.path[-8:]) == ("WORDS", "system", "flow", "texts.py")


@pytest.mark.parametrize(
    "sink",
    [
        'm = {"role": "user", "content": SYSTEM_PROMPT.format(x=1)}',
        "m = HumanMessage(content=SYSTEM_PROMPT)",
        "llm.invoke(SYSTEM_PROMPT)",
    ],
)
def test_a_flow_into_a_user_message_overrules_the_name(scratch, sink):
    files = {"texts.py": f"SYSTEM_PROMPT = {PERSONA + ORDERS!r}", "app.py": f"from texts import SYSTEM_PROMPT\n{sink}"}
    assert [(prompt.role, prompt.evidence) for prompt in inventory_of(scratch, files).prompts] == [("user", "flow")]


@pytest.mark.parametrize(
    ("code", "evidence"),
    [
        (f"SORTER_SYSTEM_PROMPT = {ORDERS!r}", "name"),
        (f"a = SYSTEM_PROMPT = {ORDERS!r}", "name"),
        (f"class A:\n    system_prompt: str = Field(default={ORDERS!r})", "name"),
        (f"agent.system_prompt = {ORDERS!r}", "name"),
        (f"def get_system_prompt():\n    return {ORDERS!r}", "name"),
        (f"SHOP_PROMPT = {PERSONA!r}", "wording"),
        ('PROMPT = "Eres un asistente de una tienda de bicicletas. Responde siempre en español."', "wording"),
        (
            'PROMPT = "你是一家自行车商店的客服助手，请始终简短地回答顾客的问题，并且永远不要编造任何商品的价格。"',
            "wording",
        ),
        (f"# promptlint: prompt\nX = {ORDERS!r}", "declared"),
        (f'X = """{ORDERS}\n"""  # promptlint: prompt', "declared"),
    ],
)
def test_judges_by_name_and_wording_without_a_flow(scratch, code, evidence):
    assert [(p.role, p.evidence) for p in inventory_of(scratch, {"app.py": code}).prompts] == [("system", evidence)]


@pytest.mark.parametrize(
    "code",
    [
        f'def f():\n    """Example:\n\n    Agent(system_prompt="{PERSONA}")\n    """',
        f"# SYSTEM_PROMPT = {PERSONA!r}",
        'name = click.prompt("You are about to delete everything. Do not continue unless you must. Your name")',
        'prompt = "Please enter the name of the folder that you would like to use: "',
        'SYSTEM_QUERY = """SELECT name, role FROM system_users WHERE you are not null ORDER BY name"""',
        'ERROR = "You are not allowed to do this. Always ask an administrator, and never share your password."',
        'if message["role"] == "system":\n    kind = "system"',
        'parser.add_argument("--system-prompt", help="You must give the system prompt that the model should use")',
        'yield_ = Message("system", f"Error: could not open {path}. Use another file, and never a folder.")',
        'schema = {"properties": {"system_prompt": {"type": "string", "description": "You must always set this"}}}',
        'platform = {"system": "Linux", "model": "x86 with a long and detailed name"}',
        'recipe = Recipe(instructions="Always preheat the oven. Never open it. Use a timer, and keep it clean.")',
    ],
)
def test_leaves_look_alikes_alone(scratch, code):
    inventory = inventory_of(scratch, {"app.py": code})
    assert (inventory.prompts, inventory.tools, inventory.unreadable) == ((), (), ())


def test_each_written_part_is_an_entry_and_the_heaviest_carries_the_whole(scratch):
    code = f"A = {ORDERS!r}\nB = {PERSONA + ORDERS!r}\nC = {ORDERS.upper()!r}\n"
    code += 'text = A + "\\n" + B\nif more:\n    text += C\n' + CALL.format("text")
    a, b, c = inventory_of(scratch, {"app.py": code}).prompts
    assert [(p.name, p.minor, p.whole is not None) for p in (a, b, c)] == [
        ("A", True, False),
        ("B", False, True),
        ("C", False, False),
    ]
    assert shown(b.whole) == f"{ORDERS}\n{PERSONA}{ORDERS}?"


def test_an_attribute_read_into_a_message_finds_its_overrides(scratch):
    files = {
        "base.py": 'def send(coder):\n    return {"role": "system", "content": coder.texts.opening_words}',
        "a.py": f"class Sorting:\n    opening_words = {ORDERS!r}\n    closing_words = {ORDERS!r}",
        "b.yaml": f"opening_words: {ORDERS}\nclosing_words: {ORDERS}",
    }
    found = [(p.span.path.rpartition("/")[2], p.name) for p in inventory_of(scratch, files).prompts]
    assert found == [("a.py", "opening_words"), ("b.yaml", "opening_words")]


def test_a_common_attribute_name_holds_only_in_subclasses(scratch):
    files = {
        "base.py": 'class Bot:\n    text = ""\n    def send(self):\n        return SystemMessage(self.text)',
        "a.py": f"from base import Bot\nclass Sorter(Bot):\n    text = {ORDERS!r}\n"
        f"class Label:\n    text = {ORDERS.upper()!r}",
    }
    assert prompts_of(scratch, files) == {"text": ORDERS}


def test_the_config_declares_sinks_keys_decorators_and_files(scratch):
    files = {
        "promptlint.toml": """
            [discovery]
            sinks = [{ call = "gateway.go", system = [1], model = ["engine"] }]
            prompt-keys = ["charter"]
            tool-decorators = ["expose"]
            prompt-files = ["texts/*.tpl"]
        """,
        "app.py": f'gateway.go(1, {ORDERS!r}, engine="gpt-5")\n@expose\ndef look_up(word: str):\n    "Finds a word."',
        "bot.yaml": f"charter: {ORDERS}",
        "texts/a.tpl": ORDERS,
    }
    inventory = inventory_of(scratch, files)
    assert [prompt.span.path.rpartition("/")[2] for prompt in inventory.prompts] == ["app.py", "bot.yaml", "a.tpl"]
    assert ([tool.name for tool in inventory.tools], [r.model for r in inventory.requests]) == (["look_up"], ["gpt-5"])


def test_finds_prompt_files_by_place_and_wording(scratch):
    files = {
        "prompts/shop.md": PERSONA,
        "prompts/README.md": PERSONA,
        "docs/prompts/guide.md": PERSONA,
        "notes.txt": PERSONA,
        "templates/system.j2": "Always answer {{ who }} in one line, and never in two.",
        "chat.prompty": f"---\nname: chat\n---\nsystem:\n{ORDERS}\n\nuser:\n{{{{question}}}}\n",
    }
    assert prompts_of(scratch, files) == {
        "chat.prompty": ORDERS,
        "shop.md": PERSONA,
        "system.j2": "Always answer  in one line, and never in two.",
    }


def test_a_table_lends_its_name_to_its_texts(scratch):
    words = "You are a skilled writer of short, plain product texts for a bicycle shop. " * 2
    files = {
        "a.py": f'role_backstories = {{"writer": {words!r}}}\nlabels = {{"other": {words!r}}}',
        "b.yaml": f"system:\n  en: {words}",
    }
    assert set(prompts_of(scratch, files)) == {"writer", "en"}


def test_a_plain_langchain_template_is_the_users_message(scratch):
    code = f"prompt = PromptTemplate(template={PERSONA + ORDERS + '{data}'!r})"
    assert [prompt.role for prompt in inventory_of(scratch, {"app.py": code}).prompts] == ["user"]


def test_a_marked_text_is_listed_however_short(scratch):
    assert prompts_of(scratch, {"app.py": 'ASK = "Letters:"  # promptlint: user-prompt'}, "user") == {"ASK": "Letters:"}


@pytest.mark.parametrize("name", ["clerk", "prompts/clerk.yml"])
def test_an_unknown_loader_does_not_send_a_data_file_whole(scratch, name):
    files = {
        "prompts/clerk.yml": f"# Two variants\nsystem_prompt: {ORDERS}\nreminder: Keep going.\n",
        "app.py": f"m = SystemMessage(load_prompt({name!r}))",
    }
    assert list(prompts_of(scratch, files).values()) == [ORDERS]


READ = "open('prompts/lead.txt').read()"
READ_IN_SCRIPT = (
    'import fs from "fs";\nimport Anthropic from "@anthropic-ai/sdk";\n'
    'const text = fs.readFileSync("prompts/lead.txt", "utf8");\n'
    'new Anthropic().messages.create({{ model: "claude-sonnet-4-6", messages: [], system: {} }});'
)
FILLING_LOOP = f"text = {READ}\nfor key, value in values.items():\n    text = text.replace(key, value)\n"
BRACES = {
    "sent as it is": ("app.py", CALL.format(READ), "{topic}"),
    "in a sum": ("app.py", CALL.format(f"{READ}.strip() + '!'"), "{topic}"),
    "from data": ("app.py", "import json\n" + CALL.format("json.load(open('texts.json'))['lead']"), "{topic}"),
    "to an agent": ("app.py", f"from agents import Agent\nAgent(name='a', instructions={READ})", "{topic}"),
    "in TypeScript": ("app.ts", READ_IN_SCRIPT.format("text"), "{topic}"),
    "formatted": ("app.py", CALL.format(f"{READ}.format(**values)"), "?"),
    "filled in a loop": ("app.py", FILLING_LOOP + CALL.format("text"), "?"),
    "filled by a pattern": ("app.ts", READ_IN_SCRIPT.format(r"text.replace(/\{(\w+)\}/g, fill)"), "?"),
    "filled by a framework": ("app.py", f"from google.adk import Agent\nAgent(name='a', instruction={READ})", "?"),
    "in a body": ("app.py", f"post({{'model': 'claude-sonnet-4-6', 'messages': [], 'system': {READ}}})", "?"),
}


@pytest.mark.parametrize(("name", "code", "expected"), BRACES.values(), ids=BRACES)
def test_braces_in_a_file_are_holes_only_if_something_may_fill_them(scratch, name, code, expected):
    text = f"{PERSONA} Save it as {{topic}}.md"
    files = {name: code, "prompts/lead.txt": text, "texts.json": json.dumps({"lead": text})}
    assert f"Save it as {expected}.md" in system_of(request_of(scratch, files))
