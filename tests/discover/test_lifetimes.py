"""How long a run-time value stays the same, as the request that sends it sees it."""

import pytest
from discovering import CALL, inventory_of, request_of

IMPORTS = """
import os, random, sys, time, uuid, arrow, pendulum
import pandas as pd
from datetime import date, datetime, timedelta
from django.conf import settings
from django.utils import timezone
from homeassistant.util import dt as dt_util
"""
SEND = CALL.format('f"Be brief. {value}"')


def timing(scratch, code, **others):
    files = {"app.py": IMPORTS + code.replace("SEND", SEND)} | {f"{name}.py": text for name, text in others.items()}
    hole = request_of(scratch, files).system[0].holes[-1]
    return f"{hole.lifetime} {hole.cause}"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("timezone.now()", "call clock"),
        ("pendulum.now().to_datetime_string()", "call clock"),
        ("arrow.utcnow().format('YYYY-MM-DD HH:mm')", "call clock"),
        ("pd.Timestamp.now()", "call clock"),
        ("dt_util.now().strftime('%-H:%M')", "call clock"),
        ("int(time.time())", "call clock"),
        ("time.strftime('%X')", "call clock"),
        ("(datetime.now() + timedelta(hours=2)).isoformat()", "call clock"),
        ("datetime.now().replace(microsecond=0)", "call clock"),
        ("date.today()", "process date"),
        ("datetime.now().year", "process date"),
        ("datetime.now().isoformat()[:10]", "process date"),
        ("arrow.now().format('MMMM D, YYYY')", "process date"),
        ("pendulum.now().to_date_string()", "process date"),
        ("time.strftime('%Y-%m-%d')", "process date"),
        ("(datetime.now() - timedelta(days=1)).strftime('%A')", "process date"),
        ("time.strftime('%X', time.gmtime(0))", "process other"),
        ("uuid.uuid4().hex[:8]", "call random"),
        ("random.randint(1, 9)", "call random"),
        ("input()", "call input"),
        ("os.environ['SHOP']", "process setting"),
        ("os.getenv('SHOP', 'Wheels')", "process setting"),
        ("settings.SHOP_NAME", "process setting"),
        ("sys.platform", "process setting"),
        ("greeting_for(datetime.now())", "unknown other"),
        ("database.opening_hours()", "unknown other"),
    ],
)
def test_by_where_a_value_comes_from(scratch, expression, expected):
    assert timing(scratch, f"def ask(database):\n    value = {expression}\n    SEND") == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("value = load()\ndef ask():\n    SEND", "process other"),
        ("value = datetime.now()\nfor line in sys.stdin:\n    SEND", "process clock"),
        ("value = datetime.now()\nSEND", "call clock"),
        ("def chat():\n    value = datetime.now()\n    while True:\n        SEND", "conversation clock"),
        ("for value in users():\n    for line in sys.stdin:\n        SEND", "conversation item"),
        ("for value in pages():\n    SEND", "call item"),
        ("for value in ['first page', 'second page']:\n    SEND", "call item"),
        ("for page in pages():\n    value = page['text'].strip()\n    SEND", "call item"),
        ("for page in pages():\n    value = search(page)\n    SEND", "call other"),
        ("for value in range(9):\n    SEND", "call counter"),
        ("value = 0\nwhile True:\n    SEND\n    value += 1", "call counter"),
        ("value = 0\nwhile True:\n    value += 1\n    SEND", "call counter"),
        ("[SEND for value in pages()]", "call item"),
        ("def ask(value):\n    SEND", "unknown other"),
        ("def ask(value):\n    SEND\nfor page in pages():\n    ask(page)", "call item"),
        ("def ask(value):\n    SEND\nfor page in pages():\n    ask(os.environ['SHOP'])", "process setting"),
        ("def ask(value):\n    SEND\npool.map(ask, pages())", "call item"),
        ("@app.post('/ask')\ndef ask(value):\n    SEND", "call input"),
        ("@app.post('/ask')\ndef ask(value=Depends(shop)):\n    SEND", "unknown other"),
        ("@app.post('/ask')\ndef ask(value):\n    while True:\n        SEND", "conversation input"),
        (
            "def ask():\n    value = datetime.now()\n    for attempt in range(3):\n        return SEND",
            "call clock",
        ),
        (
            "from functools import cache\n@cache\ndef started():\n    return f'at {datetime.now()}'\n"
            "def ask():\n    value = started()\n    SEND",
            "process clock",
        ),
        (
            "class Bot:\n    def __init__(self):\n        self.born = datetime.now()\n"
            "    def ask(self):\n        value = self.born\n        SEND",
            "conversation clock",
        ),
        (
            "class Bot:\n    def __init__(self):\n        self.turn = 0\n"
            "    def ask(self):\n        self.turn += 1\n        value = self.turn\n        SEND",
            "call counter",
        ),
    ],
)
def test_by_how_often_it_is_computed(scratch, code, expected):
    assert timing(scratch, code) == expected


def test_a_parameter_has_the_lifetime_of_what_another_file_passes(scratch):
    main = "from app import ask as put\nfor step in range(9):\n    put(step)"
    assert timing(scratch, "def ask(value):\n    SEND", main=main) == "call counter"


def test_a_clock_ahead_of_a_tool_loop_lasts_for_the_conversation(scratch):
    code = """
def work(task):
    value = datetime.now()
    messages = [{"role": "user", "content": task}]
    for _ in range(30):
        reply = client.messages.create(model="m", system=f"Be brief. {value}", messages=messages)
        if reply.stop_reason != "tool_use":
            break
        messages.append({"role": "assistant", "content": reply.content})
"""
    assert timing(scratch, code) == "conversation clock"


@pytest.mark.parametrize(("indent", "lifetime"), [("def build():\n    ", "call"), ("", "process")])
def test_a_clock_is_known_in_a_prompt_whose_request_is_not(scratch, indent, lifetime):
    text = "You are a careful assistant for a bicycle shop. It is {datetime.now()}. Always answer briefly."
    code = f'{IMPORTS}{indent}message = {{"role": "system", "content": f"{text}"}}'
    (prompt,) = inventory_of(scratch, {"app.py": code}).prompts
    assert [(hole.lifetime, hole.cause) for hole in prompt.text.holes] == [(lifetime, "clock")]


def test_an_item_of_a_list_that_is_computed_at_import_changes_on_each_call(scratch):
    code = "PAGES = [f'Page {read(number)}' for number in numbers()]\nfor value in PAGES:\n    SEND"
    assert timing(scratch, code) == "call item"


def test_instructions_that_a_framework_asks_for_on_each_run(scratch):
    code = "from agents import Agent\nAgent(name='clerk', instructions=lambda run, agent: f'It is {datetime.now()}')"
    assert timing(scratch, code) == "call clock"


def test_a_clock_that_a_template_reads_by_itself(scratch):
    text = "You are a careful assistant for a home. It is {{ now() }}. Always answer briefly, and never guess."
    (prompt,) = inventory_of(scratch, {"const.py": f"SYSTEM_PROMPT = {text!r}"}).prompts
    assert [(hole.lifetime, hole.cause) for hole in prompt.text.holes] == [("call", "clock")]
