"""A fix leaves alone what the program reads, however the program gets at it."""

import json
from textwrap import dedent, indent

import pytest

SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "title": "City"}}, "required": []}
TOOL = {"name": "weather", "description": "Tell the weather.", "input_schema": SCHEMA}
TOOLS = f"TOOLS = [{TOOL!r}]\n"
SEND = 'client.messages.create(model="claude-sonnet-4-6", max_tokens=9, messages=[], tools={})'
CLIENT = "import anthropic\nclient = anthropic.Anthropic()\n"
APP = f"{CLIENT}{TOOLS}{SEND.format('TOOLS')}\n"


def fixed(scratch, files, path, *flags):
    scratch.write(files)
    outcome = scratch.run("check", "--fix", *flags)
    assert outcome.code in (0, 1), outcome.err
    return (scratch.path / path).read_text()


@pytest.mark.parametrize(
    "code",
    [
        'x = TOOLS[0]["input_schema"]["required"]',
        'a = TOOLS\nb = a[-1]\nc = b.get("input_schema")\nc["required"].append("city")',
        'KEY = "required"\nfor t in TOOLS:\n    t["input_schema"][KEY]',
        'def f(s):\n    return s["required"]\nfor i, t in enumerate(TOOLS):\n    f(s=t["input_schema"])',
        'by = {t["name"]: t["input_schema"] for t in TOOLS}\nfor n, s in by.items():\n    s["required"]',
        'class A:\n    def __init__(self, ts):\n        self.ts = ts\nA(TOOLS).ts[0]["input_schema"]["required"]',
        'import copy\n(only,) = copy.deepcopy(TOOLS)\ndel only["input_schema"]["required"]',
        'import json\njson.loads(json.dumps(TOOLS))[0]["input_schema"]["required"]',
        'def f(name, description, input_schema):\n    input_schema["required"]\nf(**TOOLS[0])',
        'list(map(lambda t: t["input_schema"]["required"], TOOLS))',
        'sorted(TOOLS, key=lambda t: len(t["input_schema"]["required"]))',
        'if "required" in TOOLS[0]["input_schema"]:\n    pass',
        'def each():\n    yield from TOOLS\nnext(each())["input_schema"]["required"]',
        'def fill(into):\n    into.extend(TOOLS)\nmine = []\nfill(mine)\nmine[0]["input_schema"]["required"]',
        'class A:\n    def __init__(self):\n        self.ts = TOOLS\nvars(A())["ts"][0]["input_schema"]["required"]',
        'globals()["TOOLS"][0]["input_schema"]["required"]',
        'import toolz\ntoolz.first(TOOLS)["input_schema"]["required"]',
        'match TOOLS[0]:\n    case {"input_schema": {"required": names}}:\n        pass',
        'from operator import itemgetter\nitemgetter("required")(TOOLS[0]["input_schema"])',
        '"{input_schema[required]}".format(**TOOLS[0])',
        '"%(required)s" % TOOLS[0]["input_schema"]',
        'def f(type, properties, required):\n    pass\nf(**TOOLS[0]["input_schema"])',
    ],
)
def test_no_fix_drops_a_key_that_is_looked_up(scratch, code):
    assert "'required': []" in fixed(scratch, {"app.py": APP + code}, "app.py", "--unsafe-fixes")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("form.py", "from shop.app import TOOLS as T\nT[0]"),
        ("form.py", "import shop.app\nshop.app.TOOLS[0]"),
        ("form.py", "import shop.app as a\ngetattr(a, 'TOOLS')[0]"),
        ("form.py", "from shop import ALL\nALL[0]"),
        ("form.py", "import importlib\nimportlib.import_module('shop.app').TOOLS[0]"),
        ("shop/form.py", "from . import app\napp.TOOLS[0]"),
        ("shop/form.py", "from .app import *\nTOOLS[0]"),
        ("tests/test_form.py", "from shop.app import (\n    TOOLS,\n)\ndef test():\n    assert [] == TOOLS[0]"),
    ],
)
def test_readers_are_found_in_other_modules_and_in_tests(scratch, path, code):
    files = {
        "shop/__init__.py": "from .app import TOOLS as ALL",
        "shop/app.py": APP,
        path: code + '["input_schema"]["required"]',
    }
    after = fixed(scratch, files, "shop/app.py", "--unsafe-fixes")
    assert "'required': []" in after
    assert "'title'" not in after


@pytest.mark.parametrize(
    "code",
    [
        "print(TOOLS)",
        'import boto3, json\nboto3.client("s3").put_object(Bucket="b", Key="k", Body=json.dumps(TOOLS))',
        'import json, openai\nopenai.OpenAI().embeddings.create(model="e", input=[json.dumps(t) for t in TOOLS])',
        'import json\nopen("out", "w").write(json.dumps(TOOLS))',
        'import forms\nforms.render(TOOLS[0]["input_schema"])',
        'from flask import Flask\napp = Flask("a")\n@app.get("/")\ndef tools():\n    return {"all": TOOLS}',
        "def walk(x):\n    for key, inner in x.items():\n        print(key)\n        walk(inner)\nwalk(TOOLS[0])",
    ],
)
def test_a_value_that_goes_elsewhere_too_is_fixed_only_on_request(scratch, code):
    assert fixed(scratch, {"app.py": APP + code}, "app.py") == APP + code
    assert "'title'" not in fixed(scratch, {}, "app.py", "--unsafe-fixes")


@pytest.mark.parametrize(
    "code",
    [
        'print([t["name"] for t in TOOLS], len(TOOLS))',
        'for t in TOOLS:\n    print(t["name"], t["description"], list(t["input_schema"]["properties"]))',
        'print(TOOLS[0]["input_schema"].get("required", []))',
        'by = {t["name"]: t for t in TOOLS}\nfor name in by:\n    print(name, name in by)',
        'TOOLS[-1]["cache_control"] = {"type": "ephemeral"}',
        'def other():\n    TOOLS = load()\n    print(TOOLS[0]["input_schema"]["required"])',
        f"def ask(**options):\n    return {SEND.replace('tools={}', '**options')}\nask(tools=TOOLS)",
        f"class A:\n    def __init__(self, c):\n        self.c, self.all = c, [*TOOLS]\n    def ask(self):\n"
        f"        return self.{SEND.format('self.all').replace('client', 'c')}",
        'import httpx\nprint(httpx.post("https://example.com", json={"model": "m", "tools": TOOLS}).json())',
    ],
)
def test_reading_another_part_keeps_the_safe_fix(scratch, code):
    after = fixed(scratch, {"app.py": APP + code}, "app.py")
    assert "'title'" not in after
    assert "'required': []" not in after


def test_a_new_reader_is_seen_although_the_answer_was_cached(scratch):
    scratch.write({"app.py": APP, "other.py": "x = 1"})
    assert "required" in scratch.run("--diff").out
    for code, is_fixed in [("from app import TOOLS\nprint(TOOLS)", False), ("x = 2", True)]:
        scratch.write({"other.py": code})
        assert bool(scratch.run("--diff").out) == is_fixed


def test_a_withheld_fix_names_the_reader(scratch):
    scratch.write({"app.py": APP + 's = TOOLS[0]["input_schema"]\ns["required"], s["properties"]["city"]["title"]'})
    outcome = scratch.run("check", "--fix", "--select", "redundant-schema")
    assert "app.py:6 reads `" in outcome.out + outcome.err


@pytest.mark.parametrize(
    "code",
    [
        "for t in TOOLS:\n    t.update(strict=True)\nALL = TOOLS",
        'ALL = [{**t, "strict": True} for t in TOOLS]',
        'ALL = [t | {"strict": True} for t in TOOLS]',
        'def harden(t):\n    t.setdefault("strict", True)\n    return t\nALL = list(map(harden, TOOLS))',
    ],
)
def test_a_tool_that_is_made_strict_stays_closed(scratch, code):
    tool = {**TOOL, "input_schema": {**SCHEMA, "additionalProperties": False}}
    source = f"{CLIENT}TOOLS = [{tool!r}]\n{code}\n{SEND.format('ALL')}\n{SEND.format('TOOLS')}"
    assert "'additionalProperties': False" in fixed(scratch, {"app.py": source}, "app.py", "--unsafe-fixes")


SERVER = '''
import inspect
from typing import Annotated
from mcp.server.fastmcp import FastMCP
from pydantic import BaseModel, Field
mcp = FastMCP("shop")

class Page(BaseModel):
    size: int = Field(10, description="Rows to show (default: 10)")

@mcp.tool()
def find(page: Page, limit: Annotated[int, Field(description="Most rows to count (default: 5)")] = 5):
    """Find orders.



    They come newest first.
    """
'''
EDITED = {"docstring": "orders.\n\n\n\n", "field": "(default: 10)", "parameter": "(default: 5)"}


@pytest.mark.parametrize(
    ("code", "kept"),
    [
        ("print(find(Page(size=1)), find.__name__, Page().size)\nmcp.run()", []),
        ("for f in [find]:\n    print(inspect.getdoc(f))", ["docstring"]),
        ("print(inspect.signature(find))", ["field", "parameter"]),
        ("print(Page.model_json_schema())", ["field"]),
        ('class More(Page):\n    pass\nprint(More.model_fields["size"].description)', ["field"]),
        ("async def show():\n    print([t.name for t in await mcp.list_tools()])", []),
        ("async def show():\n    print([t.description for t in await mcp.list_tools()])", list(EDITED)),
    ],
)
def test_introspection_counts_as_reading(scratch, code, kept):
    after = fixed(scratch, {"server.py": SERVER + code}, "server.py")
    assert [part for part, text in EDITED.items() if text in after] == kept


@pytest.mark.parametrize(
    ("module", "decorator", "is_kept"), [("typing_extensions", "deprecated", False), ("click", "command", True)]
)
def test_another_decorator_may_read_the_docstring(scratch, module, decorator, is_kept):
    source = f"import {module}" + SERVER.replace("@mcp.tool()", f'@mcp.tool()\n@{module}.{decorator}("old")')
    assert (EDITED["docstring"] in fixed(scratch, {"server.py": source}, "server.py")) == is_kept


TOOL_CLASS = r"""
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
class Cancel(BaseTool):
    name: str = "cancel"
    description: str = "Cancel an order.\n\n\n\n\nThe buyer is told.   \n"
    def _run(self, order: int): ...
"""


@pytest.mark.parametrize(
    ("code", "is_kept"),
    [
        ("print(Cancel().name, Cancel().invoke({}))", False),
        ("def show(tool):\n    print(tool.description)", True),
        ("print(convert_to_openai_tool(Cancel()))", True),
    ],
)
def test_the_attributes_of_a_tool_class_are_followed(scratch, code, is_kept):
    source = TOOL_CLASS.lstrip() + code
    assert (fixed(scratch, {"tools.py": source}, "tools.py") == source) == is_kept


LOAD = "import json, pathlib\n"


@pytest.mark.parametrize(
    "code",
    [
        'with open("specs/tools.json") as f:\n    tools = json.load(f)',
        'tools = json.loads((pathlib.Path(__file__).parent / "specs" / "tools.json").read_text())',
        'for p in pathlib.Path("specs").glob("*.json"):\n    tools = json.loads(p.read_bytes())',
        'def load(name):\n    return json.load(open(f"specs/{name}.json"))\ntools = load("tools")',
    ],
)
def test_code_that_loads_a_data_file_is_followed(scratch, code):
    app = f'{CLIENT}{LOAD}{code}\n{SEND.format("tools")}\ntools[0]["input_schema"]["required"]'
    after = fixed(scratch, {"app.py": app, "specs/tools.json": json.dumps([TOOL])}, "specs/tools.json")
    assert '"required"' in after
    assert '"title"' not in after


@pytest.mark.parametrize(
    "other",
    [
        {"form.yaml": "schema:\n  $ref: './tools.json#/0/input_schema'"},
        {"form.json": '{"$ref": "tools.json"}'},
        {"web/form.ts": 'import tools from "../tools.json"; render(tools)'},
    ],
)
def test_a_data_file_that_is_referred_into_gets_no_safe_fix(scratch, other):
    assert fixed(scratch, {"tools.json": json.dumps([TOOL]), **other}, "tools.json") == json.dumps([TOOL])


def test_a_yaml_merge_key_shares_the_entries(scratch):
    written = dedent("""\
        tools:
          - name: weather
            description: Tell the weather.
            input_schema:
              type: object
              properties:
                city: &city {type: string, title: City}
        form:
          <<: *city
    """)
    assert fixed(scratch, {"tools.yaml": written}, "tools.yaml") == written


PROMPT = '''PROMPT = """You are a support agent for a bicycle shop.
It is important to note that refunds take a week.
Please answer in English.
I would like you to ask in order to be sure.
"""
client.messages.create(model="claude-sonnet-4-6", max_tokens=9, messages=[], system=PROMPT)
'''


@pytest.mark.parametrize(
    ("code", "is_kept"),
    [
        ('MARK = "Please answer in English."\nhead, tail = PROMPT.split(MARK)', True),
        ('assert "Please answer" in PROMPT.strip()', True),
        ('def cut(text):\n    return text.index("Please answer")\ncut("Hi. " + PROMPT)', True),
        ('import re\nre.sub("Please (.*)", "", PROMPT)', True),
        ('import re\nFIND = re.compile("Please (.*)")\nFIND.search(PROMPT)[1]', True),
        ('PROMPT.replace("bicycle", "car")', False),
        ("print(PROMPT)", False),
        ("for line in PROMPT.splitlines():\n    print(line)", False),
    ],
)
def test_a_text_keeps_what_code_looks_for_in_it(scratch, code, is_kept):
    source = CLIENT + PROMPT + code
    assert (fixed(scratch, {"app.py": source}, "app.py", "--unsafe-fixes") == source) == is_kept


@pytest.mark.parametrize(
    ("code", "blocks"),
    [
        ('for t in TOOLS:\n    t["name"] = mend(t["name"])', False),
        ('for t in TOOLS:\n    t.update(name=mend(t["name"]))', False),
        ('print([t["name"] for t in TOOLS])', True),
        ('TOOLS[0]["cache_control"] = {"type": "ephemeral"}', True),
    ],
)
def test_a_name_that_code_mends_blocks_no_commit(scratch, code, blocks):
    scratch.write({"app.py": f"{CLIENT}{TOOLS.replace('weather', 'sky.now', 1)}{code}\n{SEND.format('TOOLS')}"})
    assert scratch.run("check").code == (1 if blocks else 0)


def listed(*names):
    tools = [{"name": name, "description": "Do the job.", "input_schema": {"type": "object"}} for name in names]
    return "TOOLS = [\n" + "".join(f"    {tool!r},\n" for tool in tools) + "]\n"


AGENT = CLIENT + listed("old", "search", "read")
BRANCHES = 'if block.name == "search":\n    search(block.input)\nelif block.name == "read":\n    read(block.input)\n'


def loop(body, after="", before=""):
    inside = f"reply = {SEND.format('TOOLS')}\n{before}for block in reply.content:\n{indent(body, '    ')}\n{after}"
    return f"{AGENT}def step():\n{indent(inside, '    ')}\n"


METHOD = f"{AGENT}class Agent:\n    table = {{'search': search, 'read': read}}\n    def step(self):\n" + indent(
    f"for block in {SEND.format('TOOLS')}.content:\n    self.run(block)\n", " " * 8
)
TABLE = "HANDLERS = {'search': search, 'read': read}\n"
EARLY = 'if block.name == "search":\n    return "a"\nif block.name == "read":\n    return "b"\n'


@pytest.mark.parametrize(
    ("files", "warns"),
    [
        ({"app.py": loop(BRANCHES)}, True),
        ({"app.py": loop(BRANCHES + 'else:\n    raise ValueError(f"Unknown tool {block.name}")')}, True),
        ({"app.py": loop(EARLY)}, True),
        ({"app.py": loop("HANDLERS[block.name](**block.input)") + TABLE}, True),
        ({"app.py": loop("f = HANDLERS.get(block.name)\nif f is None:\n    continue\nf(block.input)") + TABLE}, True),
        ({"app.py": METHOD + "    def run(self, block):\n" + indent(BRANCHES, " " * 8)}, True),
        (
            {
                "app.py": loop("run(block)") + "from run import run",
                "run.py": f"def run(block):\n{indent(BRANCHES, ' ')}",
            },
            True,
        ),
        ({"app.py": loop(BRANCHES + "else:\n    declined = True")}, False),
        ({"app.py": loop(BRANCHES + "else:\n    break")}, False),
        ({"app.py": loop(EARLY, after='return "declined"')}, False),
        ({"app.py": loop(EARLY.replace("return", "verdict ="), before='verdict = "declined"\n')}, False),
        ({"app.py": loop(BRANCHES, after="return reply")}, False),
        ({"app.py": loop(BRANCHES, after="return reply"), "ui.py": "import app\nshow(app.step())"}, False),
        (
            {"app.py": loop(BRANCHES + "QUEUE.append(block)") + "QUEUE = []", "ui.py": "import app\nrun(app.QUEUE)"},
            False,
        ),
        (
            {
                "app.py": loop("HANDLERS[block.name]()") + TABLE,
                "more.py": "from app import HANDLERS as H\nH['old'] = f",
            },
            False,
        ),
        ({"app.py": loop("HANDLERS[block.name]()") + TABLE + "HANDLERS.update(plugins())"}, False),
        ({"app.py": loop("try:\n    HANDLERS[block.name]()\nexcept KeyError:\n    archive()") + TABLE}, False),
        (
            {
                "app.py": METHOD + "    def run(self, block):\n" + indent(BRANCHES, " " * 8),
                "more.py": "from app import Agent\nclass More(Agent):\n  def run(self, block):\n"
                "    if block.name == 'old':\n      old()\n    else:\n      super().run(block)",
            },
            False,
        ),
        (
            {
                "app.py": METHOD + "    def run(self, block):\n        self.table[block.name]()",
                "more.py": "from app import Agent\nclass More(Agent):\n    table = {**Agent.table, 'old': old}",
            },
            False,
        ),
    ],
)
def test_a_tool_is_unused_only_if_all_that_sees_the_reply_is_known(scratch, files, warns):
    assert ("unused-tool" in scratch.write(files).rules()) == warns


CHAT = """
def chat(messages):
    while True:
        message = client.chat.completions.create(model="gpt-5", messages=messages, tools=TOOLS).choices[0].message
        messages.append(message)
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            name, given = call.function.name, json.loads(call.function.arguments)
            print(f"{name}({given})")
            if name == "search":
                result = search(**given)
            elif name == "read":
                result = read(given["path"])
            else:
                OTHERWISE
            messages.append({"role": "tool", "tool_call_id": call.id, "name": name, "content": str(result)})
"""


@pytest.mark.parametrize(
    ("otherwise", "warns"),
    [
        ('result = f"Unknown tool {name}"', True),
        ('result = {"error": "no"}', True),
        ("result = archive(given)", False),
        ('print("unknown tool"); result = archive()', False),
    ],
)
def test_a_chat_loop_is_understood(scratch, otherwise, warns):
    source = "import json, openai\nclient = openai.OpenAI()\n" + listed("old", "search", "read")
    scratch.write({"app.py": source + CHAT.replace("OTHERWISE", otherwise)})
    assert ("unused-tool" in scratch.rules()) == warns


@pytest.mark.parametrize(
    ("code", "is_kept"),
    [
        ("TOOLS[2]", True),
        ("first, *rest = TOOLS", True),
        ("TOOLS[1:]", True),
        ('names = [t["name"] for t in TOOLS]\nnames[2]', True),
        ('{t["name"]: t for t in TOOLS}["old"]', True),
        ('dict(zip(TOOLS, "abc"))', True),
        ('print([t["name"] for t in TOOLS])', False),
    ],
)
def test_a_tool_stays_in_a_list_whose_positions_matter(scratch, code, is_kept):
    assert ("'old'" in fixed(scratch, {"app.py": loop(BRANCHES) + code}, "app.py", "--unsafe-fixes")) == is_kept


def test_taking_a_tool_out_keeps_the_comments_in_it(scratch):
    source = loop(BRANCHES).replace("{'name': 'old',", "{  # Ask the auditors first.\n        'name': 'old',")
    after = fixed(scratch, {"app.py": source}, "app.py", "--unsafe-fixes")
    assert "'old'" not in after
    assert "# Ask the auditors first." in after


@pytest.mark.parametrize(("lines", "is_kept"), [(10, False), (10_000, True)])
def test_a_fix_is_unsafe_if_its_readers_are_too_long_to_search(scratch, lines, is_kept):
    reader = "from app import TOOLS\nlen(TOOLS)\n" + f"# {'x' * 80}\n" * lines
    assert ("'title'" in fixed(scratch, {"app.py": APP, "one.py": reader, "two.py": reader}, "app.py")) == is_kept


def far_reader(code, characters):
    return {"app.py": APP, "far.py": f"from app import TOOLS\n{code}\n" + f"# {'x' * 97}\n" * (characters // 100)}


def test_a_search_that_gives_up_makes_a_fix_unsafe(scratch):
    assert "'title'" in fixed(scratch, far_reader('TOOLS[0]["name"]', 1_300_000), "app.py")
    assert "'title'" not in fixed(scratch, {}, "app.py", "--unsafe-fixes")


@pytest.mark.parametrize("config", ["", 'extend-safe-fixes = ["redundant-schema"]'])
def test_a_search_that_was_cut_short_is_finished_before_a_fix_is_made(scratch, config):
    files = far_reader('TOOLS[0]["input_schema"]["required"]', 1_300_000) | {"promptlint.toml": config}
    after = fixed(scratch, files, "app.py", *([] if config else ["--unsafe-fixes"]))
    assert "'required': []" in after
    assert "'title'" not in after


def test_what_other_searches_have_parsed_is_not_free(scratch):
    """Otherwise a fix would be safe or not by what the cache holds."""
    tools = [{**TOOL, "name": name} for name in ("first", "second")]
    files = far_reader('TOOLS[0]["name"]', 1_300_000) | {"app.py": APP.replace(TOOLS, f"TOOLS = {tools!r}\n")}
    scratch.write(files)
    report = json.loads(scratch.run("check", "--output-format", "json", "--select", "redundant-schema").out)
    assert [finding["fix"]["safe"] for finding in report["findings"]] == [False, False]


READS_REQUIRED = 'from {} import TOOLS\nTOOLS[0]["input_schema"]["required"]\n'
UNMARKED = {
    "a folder below": ("app.py", {"tests/test_app.py": "app"}, ".", "app.py"),
    "the rest of the package": ("shop/ai/app.py", {"shop/web/view.py": "shop.ai.app"}, "shop/ai", "app.py"),
    "beside the package": ("shop/app.py", {"main.py": "shop.app"}, "shop", "."),
    "the working directory": ("src/app.py", {"scripts/main.py": "src.app"}, ".", "src"),
}


@pytest.mark.parametrize(("path", "readers", "working", "named"), UNMARKED.values(), ids=UNMARKED)
def test_readers_are_found_where_nothing_marks_the_root(scratch, monkeypatch, path, readers, working, named):
    files = {name: READS_REQUIRED.format(module) for name, module in readers.items()}
    scratch.write({path: APP, "shop/__init__.py": "", **files})
    monkeypatch.chdir(working)
    after = fixed(scratch, {}, path, "--isolated", named)
    assert "'required': []" in after
    assert "'title'" not in after


def test_a_fix_is_unsafe_in_a_folder_that_is_too_large_to_be_one_program(scratch):
    downloads = {f"photos/{number}.jpg": b"" for number in range(5001)}
    assert "'title'" in fixed(scratch, {"app.py": APP, **downloads}, "app.py", "app.py")
    assert "'title'" not in fixed(scratch, {}, "app.py", "app.py", "--unsafe-fixes")
