"""Writes programs that send their definitions and also read them, and runs each before and after the fixes."""

import io
import json
import random
import re
import runpy
import sys
from contextlib import redirect_stdout
from textwrap import indent
from types import SimpleNamespace

import pytest

SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"Spare": {"type": "string"}},
    "properties": {
        "city": {"type": "string", "title": "City", "description": "The city"},
        "days": {"type": "integer", "default": 3, "description": "Days to look ahead (default: 3)"},
        "tags": {"type": "array", "items": {"type": "string"}, "minItems": 0},
    },
    "required": [],
    "additionalProperties": False,
}
DESCRIPTION = "Tell the weather.   \n\n\n\nPlease note that it is updated hourly."
TOOLS = [
    {"name": "weather", "description": DESCRIPTION, "input_schema": SCHEMA},
    {"name": "tides", "description": "Tell the tides.", "input_schema": {"type": "object", "properties": {}}},
]

# Each gives the list the name TOOLS in the module `definitions`.
HOMES = [
    {"definitions.py": f"TOOLS = {TOOLS!r}"},
    {"definitions.py": f"SCHEMA = {SCHEMA!r}\nTOOLS = {repr(TOOLS).replace(repr(SCHEMA), 'SCHEMA')}"},
    {"definitions.py": f"def make():\n    return {TOOLS!r}\nTOOLS = make()"},
    {"definitions.py": f"class Kit:\n    every = {TOOLS!r}\nTOOLS = Kit.every"},
    {"definitions.py": f"TOOLS = []\nTOOLS.append({TOOLS[0]!r})\nTOOLS += [{TOOLS[1]!r}]"},
    {"definitions.py": 'import json\nTOOLS = json.load(open("tools.json"))', "tools.json": json.dumps(TOOLS, indent=2)},
]
IMPORTS = [
    "from definitions import TOOLS as v0",
    "import definitions as d\nv0 = d.TOOLS",
    "from definitions import *\nv0 = TOOLS",
    "import definitions\nv0 = vars(definitions)['TOOLS']",
]
# Each makes NEW the same as OLD, in a roundabout way. N keeps its own names apart.
DETOURS = [
    "NEW = OLD",
    "NEW = copy.deepcopy(OLD)",
    "NEW = json.loads(json.dumps(OLD))",
    "def fN(x, y=None):\n    return y or x\nNEW = fN(OLD)",
    "def fN(**given):\n    return given['x']\nNEW = fN(x=OLD)",
    "def fN(*given):\n    return given[1]\nNEW = fN(0, OLD)",
    "def fN(x=OLD):\n    yield x\nNEW = next(fN())",
    "def fN():\n    global NEW\n    NEW = OLD\nfN()",
    "def fN(x):\n    def inner():\n        return x\n    return inner\nNEW = fN(OLD)()",
    "def fN(into):\n    into['k'] = OLD\nboxN = {}\nfN(boxN)\nNEW = boxN['k']",
    "class CN:\n    def __init__(self, x):\n        self.xN = x\n    @property\n    def yN(self):\n"
    "        return self.xN\nNEW = CN(OLD).yN",
    "@dataclasses.dataclass\nclass CN:\n    xN: object\nNEW = dataclasses.asdict(CN(OLD))['xN']",
    "_, NEW = 1, OLD",
    "for _, NEW in enumerate([OLD]):\n    pass",
    "NEW = [x for x in (OLD,) if x is not None][-1]",
    "NEW = {**{'k': OLD}}.get('k')",
    "NEW = dict(k=OLD).pop('k')",
    "NEW = list({'k': OLD}.values())[0]",
    "NEW = dict([('k', OLD)])['k']",
    "boxN = []\nsameN = boxN\nboxN.append(OLD)\nNEW = sameN.pop()",
    "boxN = {}\nboxN.setdefault('k', []).append(OLD)\nNEW = boxN['k'][0]",
    "NEW = types.SimpleNamespace(k=OLD).k",
    "NEW = (lambda x: x)(OLD)",
    "NEW = functools.partial(lambda x, y: x, OLD)(2)",
    "NEW = (wN := OLD) if OLD is not None else None",
    "NEW = pickle.loads(pickle.dumps(OLD))",
]
STEPS = ["NEW = OLD[KEY]", "NEW = OLD.get(KEY)", "kN = KEY\nNEW = OLD[kN]", "NEW = dict(OLD)[KEY]"]
TARGETS = [
    ("name",),
    ("description",),
    ("input_schema",),
    *(("input_schema", key) for key in SCHEMA),
    ("input_schema", "$defs", "Spare"),
    *(("input_schema", "properties", name, key) for name, inner in SCHEMA["properties"].items() for key in inner),
]
SEND = """
import anthropic
from definitions import TOOLS
anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", max_tokens=9, messages=[], tools=TOOLS)
import reader
"""


def program(chance):
    lines, count = ["import copy, dataclasses, functools, json, pickle, types", chance.choice(IMPORTS)], 0

    def add(template):
        nonlocal count
        count += 1
        named = template.replace("OLD", f"v{count - 1}").replace("NEW", f"v{count}")
        lines.append(re.sub(r"N\b", str(count), named))

    def wander():
        for _ in range(chance.choice([0, 0, 1, 1, 2])):
            add(chance.choice(DETOURS))

    wander()
    add(chance.choice(["NEW = OLD[0]", "NEW, _ = OLD", "NEW = next(t for t in OLD if t['name'] == 'weather')"]))
    value = TOOLS[0]
    for key in chance.choice(TARGETS):
        wander()
        add(chance.choice(STEPS).replace("KEY", repr(key)))
        value = value[key]
    endings = ["print(V)", "print(f'{V!r}')"]
    if hasattr(value, "__len__"):
        endings += ["print(len(V))", "for part in V:\n    print(part)"]
    if value == DESCRIPTION:
        endings += ["print(V.split('Please note that')[1])", "print(V.splitlines()[4])"]
    ending = chance.choice(endings).replace("V", f"v{count}")
    lines.append(chance.choice([ending, f"def show():\n{indent(ending, '    ')}\nshow()"]))
    return {**chance.choice(HOMES), "main.py": SEND, "reader.py": "\n".join(lines)}


@pytest.fixture
def output_of(scratch, monkeypatch):
    client = SimpleNamespace(messages=SimpleNamespace(create=lambda **request: None))
    monkeypatch.setitem(sys.modules, "anthropic", SimpleNamespace(Anthropic=lambda: client))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(scratch.path)

    def run():
        try:
            with redirect_stdout(io.StringIO()) as output:
                runpy.run_path("main.py")
        finally:
            for name in ("definitions", "reader"):
                sys.modules.pop(name, None)
        return output.getvalue()

    return run


@pytest.mark.parametrize("seed", range(40))
def test_a_program_behaves_the_same_after_safe_fixes_and_still_runs_after_unsafe_ones(scratch, output_of, seed):
    files = program(random.Random(seed))
    scratch.write(files)
    before = output_of()
    assert scratch.run("check", "--fix").code in (0, 1)
    assert output_of() == before, files["reader.py"]
    assert scratch.run("check", "--fix", "--unsafe-fixes").code in (0, 1)
    output_of()


@pytest.mark.parametrize("home", HOMES)
def test_those_programs_are_fixed_when_they_read_only_the_names(scratch, output_of, home):
    reader = "from definitions import TOOLS\nprint([tool['name'] for tool in TOOLS])"
    scratch.write({**home, "main.py": SEND, "reader.py": reader}).run("check", "--fix")
    assert output_of() == "['weather', 'tides']\n"
    assert not any("minItems" in (scratch.path / name).read_text() for name in home)
