"""Values are followed to the text that Python itself would send."""

import re
from textwrap import dedent
from types import SimpleNamespace

import pytest
from discovering import CALL, inventory_of, request_of, system_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def sent(scratch, code, **files):
    """`code` leaves the prompt in `text`."""
    source = f"{dedent(code)}\n{CALL.format('text')}\n".encode()
    return system_of(request_of(scratch, {"app.py": source, **files}))


def really_sent(code):
    calls = []
    client = SimpleNamespace(messages=SimpleNamespace(create=lambda **arguments: calls.append(arguments["system"])))
    exec(f"{dedent(code)}\n{CALL.format('text')}", {"client": client})
    return calls[0]


@pytest.mark.parametrize(
    "code",
    [
        'text = "one " "two " + \'three\'',
        r'text = "tab\t, quote\", \u00e9, \N{BULLET}" + r" raw\n"',
        'a = "left"; b = 3\ntext = f"{a} {{kept}} {b}"',
        'text = "{} and {name} and {{x}}".format("one", name="two")',
        'text = "%s and %s, 5%%" % ("one", "two")',
        'text = "%(a)s!" % {"a": "one"}',
        'text = ", ".join(["one", "two", *("three", "four")])',
        'rules = {"a": "one", "b": "two"}\ntext = "\\n".join(f"{k}: {v}" for k, v in rules.items() if k != "a")',
        'import textwrap\nx = "mid"\ntext = textwrap.dedent(f"""\n    one\n      {x}\n    two\n""").strip()',
        'from inspect import cleandoc as clean\ntext = clean("""one\n    two\n      three""")',
        'text = "one NAME two".replace("NAME", "x").upper() + "-" * 3',
        'from string import Template\ntext = Template("$a and ${b} for $$1").substitute(a="one", b="two")',
        'text = "one"\ntext += " two"\ntext = text + " three"',
        'parts = ["one"]\nparts.append("two")\nparts.extend(["three"])\nparts.insert(0, "zero")\n'
        'text = " ".join(parts)',
        'text = "rules:"\nfor rule in ("one", "two"):\n    text += f" {rule};"',
        'config = {"a": {"b": "old"}}\nconfig["a"]["b"] = "new one"\ntext = config["a"].get("b", "none")',
        'def make(who, tone="dry", *, loud=False):\n    if loud:\n        return "LOUD"\n'
        '    return f"{who} is {tone}"\n'
        'text = make("the bot")',
        'def pair():\n    return "first one", "second one"\n_, text = pair()',
        'class A:\n    base = "from A"\n    def get(self): return self.base + self.more\n'
        'class B(A):\n    more = " and B"\ntext = B().get()',
        "class A:\n    def __init__(self, words): self.words = words\n"
        'class B(A):\n    def __init__(self): super().__init__("from B")\ntext = B().words',
        'class A:\n    @property\n    def words(self): return "one"\n'
        "class B(A):\n    @classmethod\n    def make(cls): return cls.__name__\ntext = A().words + B.make()",
        'from dataclasses import dataclass\n@dataclass\nclass C:\n    a: str\n    b: str = "two"\n'
        'c = C("one ")\ntext = c.a + c.b',
        'from enum import Enum\nclass E(str, Enum):\n    A = "one two"\ntext = E.A.value',
        'def f(x):\n    if x: return "one"\n    else: return "two"\nx = 1; text = f(0)',
        'text = "old"\ntext = \\\n    "new one"  # a "comment" (with an open bracket',
        'text = "one two three"[4:-2] + ("ab" + "cd")[:3] + " ".join(["x", "y", "z"][1:])',
        'text = "<p>one two</p>".removeprefix("<p>").removesuffix("</p>")',
        'import json\ntext = json.dumps({"b": [1, None, "é\\n"], "a": {}}, indent=2, sort_keys=True)',
        'import json\ntext = "x " + json.dumps([{"é": True}, 1.5], separators=(",", ":"), ensure_ascii=False)',
        'text = " ".join(f"{n}. {rule}" for n, rule in enumerate(["one", "two"], 1))',
        'parts = ["one"]\ndef add(word):\n    parts.append(word)\nfor word in ("two", "three"):\n    add(word)\n'
        'text = " ".join(parts)',
        'text = "the old one"\ndef shorten():\n    global text\n    text = "new one"\nshorten()',
        "def add(words, word):\n    if not word:\n        return\n    words.append(word)\n"
        'parts = ["one"]\nadd(parts, "two")\nadd(parts, "")\ntext = " ".join(parts)',
        'def add(words):\n    words = list(words)\n    words.append("lost")\n'
        'parts = ["one", "two"]\nadd(parts)\ntext = " ".join(parts)',
        'text = "kept:"\nfor word in ("one", "two", "three"):\n    if word == "two":\n        continue\n'
        "    text += word",
        "class Sheet:\n    def __init__(self): self.parts = []\n"
        "    def add(self, part):\n        self.parts.append(part)\n        return self\n"
        '    def title(self, name):\n        self.add("# " + name)\n    def text(self): return " ".join(self.parts)\n'
        'sheet = Sheet().add("one")\nsheet.title("two")\nsheet.add("three").add("four")\ntext = sheet.text()',
        pytest.param("text = " + " + ".join(f'"w{number} "' for number in range(900)), id="a very long sum"),
        'match = "soft keywords"\ncase = match\ntext = case',
    ],
)
def test_agrees_with_python(scratch, code):
    assert sent(scratch, code) == really_sent(code)


def is_subsequence(part, whole):
    remaining = iter(whole)
    return all(character in remaining for character in part)


words = st.text(st.sampled_from("ab \n\t{}%\\'\"é日#"), max_size=8).map(repr)
bounds = st.sampled_from(["", "0", "2", "-1", "30"])
dump_options = st.sampled_from(["", "indent=2", "indent=0", "ensure_ascii=False", "separators=(',', ':')"])
DEFINITIONS = """
from json import dumps
from string import Template
from textwrap import dedent
def twice(x): return x + x
def fill(words, word): words.append(word)
def grow(word):
    global b
    b += word
class Sheet:
    def __init__(self): self.parts = []
    def put(self, part):
        self.parts.append(part)
        return self
    def text(self): return "/".join(self.parts)
a, b = ' one', 'two '
sheet, listed = Sheet(), []
"""


def combined(texts):
    return st.one_of(
        st.builds("({} + {})".format, texts, texts),
        st.builds("{}.{}()".format, texts, st.sampled_from(["strip", "lstrip", "rstrip", "upper"])),
        st.builds("dedent({})".format, texts),
        st.builds("{}.join([{}, {}])".format, words, texts, texts),
        st.builds("'<{{}}|{{x}}>'.format({}, x={})".format, texts, texts),
        st.builds("('%s%%' % {})".format, texts),
        st.builds("({} or {})".format, texts, texts),
        st.builds("twice({})".format, texts),
        st.builds("({})[{}:{}]".format, texts, bounds, bounds),
        st.builds("dumps({{'k': [{}, 1]}}, {})".format, texts, dump_options),
        st.builds("Sheet().put({}).put({}).text()".format, texts, texts),
        st.builds("Template('$x $$').substitute(x={})".format, texts),
        st.builds("{{'k': {}}}['k']".format, texts),
    )


expressions = st.recursive(words | st.sampled_from(["a", "b", "f'{a}-{b}'"]), combined, max_leaves=5)
statements = st.builds("{} {} {}".format, st.sampled_from("ab"), st.sampled_from(["=", "+="]), expressions) | st.builds(
    str.format, st.sampled_from(["sheet.put({})", "fill(listed, {})", "grow({})"]), expressions
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(statements, max_size=4))
def test_any_program_of_string_operations_agrees_with_python(scratch, lines):
    code = "\n".join([DEFINITIONS, *lines, "text = 'x' + a + b + sheet.text() + ','.join(listed)"])
    got = sent(scratch, code)
    # Following calls has a budget; past it there are holes, but never a wrong word.
    assert got == really_sent(code) or ("?" in got and is_subsequence(got.replace("?", ""), really_sent(code)))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('text = f"Today is {today()} in {city}."', "Today is ? in ?."),
        ('text = "Hello {who}, be {how}".format(who=user.name, how="kind")', "Hello ?, be kind"),
        ('text = "base"\nif verbose:\n    text += " and more"\ntext += " end"', "base? end"),
        ('if a:\n    text = "the long one"\nelif b:\n    text = "short"\nelse:\n    raise ValueError', "short?"),
        ('import os\ntext = os.getenv("PROMPT", "the default")', "the default?"),
        ('text = "start"\nfor note in notes:\n    text += note', "start?"),
        ('a = b = "x"\ndef f():\n    return g()\ndef g():\n    return f()\ntext = "loop " + f()', "loop ?"),
    ],
)
def test_what_is_not_certain_is_a_hole(scratch, code, expected):
    assert re.sub(r"\?+", "?", sent(scratch, code)) == expected


@pytest.mark.parametrize(
    "code",
    [
        "from pkg.texts import WORDS as text",
        "import pkg.texts\ntext = pkg.texts.WORDS",
        "from pkg import texts as t\ntext = t.WORDS",
        "from pkg import WORDS\ntext = WORDS",
        "from pkg.texts import *\ntext = WORDS",
        "try:\n    from pkg.texts import WORDS\nexcept ImportError:\n    WORDS = None\ntext = WORDS",
    ],
)
@pytest.mark.parametrize("folder", ["", "src/"])
def test_follows_imports(scratch, code, folder):
    files = {f"{folder}pkg/__init__.py": "from .texts import WORDS", f"{folder}pkg/texts.py": 'WORDS = "from afar"'}
    assert sent(scratch, code, **files) == "from afar"


def test_a_cycle_of_imports_is_a_hole(scratch):
    files = {"a.py": "from b import X\nY = X", "b.py": "from a import Y\nX = Y"}
    assert sent(scratch, 'from a import Y\ntext = "got " + Y', **files) == "got ?"


@pytest.mark.parametrize(
    "code",
    [
        'text = open("texts/main.md").read()',
        'with open("texts/main.md", encoding="utf-8") as f:\n    text = f.read()',
        'from pathlib import Path\ntext = (Path(__file__).resolve().parent / "texts" / "main.md").read_text()',
        'import os\ntext = open(os.path.join(os.path.dirname(__file__), "texts", "main.md")).read()',
        'from importlib.resources import files\ntext = files("texts").joinpath("main.md").read_text()',
        'def load(name):\n    return (BASE / f"{name}.md").read_text()\ntext = load("main")',
        'import yaml\ntext = yaml.safe_load(open("data.yaml"))["bot"]["words"]',
        'import json, pathlib\ntext = json.loads(pathlib.Path("data.json").read_text())["words"]',
    ],
)
def test_reads_files(scratch, code):
    files = {
        "texts/main.md": "from a file",
        "data.yaml": "bot:\n  words: from a file",
        "data.json": '{"words": "from a file"}',
    }
    assert sent(scratch, code, **files) == "from a file"


def test_reads_nothing_outside_the_project(scratch):
    secret = scratch.path.parent / "secret.txt"
    secret.write_text("not ours")
    (scratch.path / "link.txt").symlink_to(secret)
    code = f'text = "got " + open("../secret.txt").read() + open("{secret}").read() + open("link.txt").read()'
    assert sent(scratch, code) == "got ???"


def test_renders_jinja_with_includes(scratch):
    files = {
        "templates/main.j2": 'Hi {{ who }} {{ when }}. {% include "part.j2" %}{# note #}{% if x %} maybe{% endif %}',
        "templates/part.j2": 'Be kind.{% include "main.j2" %}',
    }
    assert sent(scratch, 'text = env.get_template("main.j2").render(who="you")', **files) == "Hi you ?. Be kind.??"


@pytest.mark.parametrize(
    "code",
    [
        'text = "a" * 10000000000',
        'a0 = "ab"\n' + "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(60)) + "text = a60",
    ],
    ids=["repeated", "doubled"],
)
def test_refuses_a_text_past_the_limit(scratch, code):
    (unreadable,) = inventory_of(scratch, {"app.py": f"{code}\n{CALL.format('text')}"}).unreadable
    assert "past the limit" in unreadable.reason


@pytest.mark.parametrize("start", ['"base"', 'given or "base"'])
def test_many_branches_do_not_multiply(scratch, start):
    code = f"text = {start}\n" + "".join(f'if flag{n}:\n    text += " part {n}"\n' for n in range(100))
    assert sent(scratch, code).rstrip("?") == "base"


@pytest.mark.parametrize(
    ("hole", "is_volatile"),
    [
        ("datetime.now()", True),
        ("datetime.now().isoformat()", True),
        ("datetime.now().strftime('%H:%M')", True),
        ("uuid.uuid4()", True),
        ("datetime.now():%H:%M", True),
        ("datetime.now():%Y-%m-%d", False),
        ("datetime.now().strftime('%Y-%m-%d')", False),
        ("datetime.now().date()", False),
        ("user", False),
    ],
)
def test_knows_which_holes_change_on_every_call(scratch, hole, is_volatile):
    code = "import uuid\nfrom datetime import datetime\ndef ask():\n    " + CALL.format('f"Now: {' + hole + '}"')
    (text,) = request_of(scratch, {"app.py": code}).system
    assert [hole.volatile for hole in text.holes] == [is_volatile]


@pytest.mark.parametrize(
    "code",
    [
        "TEXT = stamp()\ndef ask():\n    " + CALL.format("TEXT"),
        "def chat():\n    text = stamp()\n    while True:\n        " + CALL.format("text"),
    ],
    ids=["at import", "before the loop"],
)
def test_a_clock_that_is_read_once_stays_the_same(scratch, code):
    start = 'from datetime import datetime\ndef stamp():\n    return f"Started: {datetime.now()}"\n'
    (text,) = request_of(scratch, {"app.py": start + code}).system
    assert [hole.volatile for hole in text.holes] == [False]
