"""What each turn of a conversation appends and drops."""

import textwrap

import pytest
from discovering import PERSONA, request_of

SEND = 'reply = client.messages.create(model="claude-sonnet-4-6", system="Be brief.", messages={})'
TURN = '{"role": "user", "content": input()}'


def history_of(scratch, code):
    code = textwrap.dedent(code).replace("TURN", TURN).replace("SEND", SEND.format("turns"))
    return request_of(scratch, {"app.py": code}).history


def chat(scratch, after="pass", sent="turns", before="", start="[]"):
    body = textwrap.indent(f"turns.append(TURN)\n{SEND.format(sent)}\n{after}", "    ")
    return history_of(scratch, f"{before}\nturns = {start}\nwhile True:\n{body}")


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("print(turns)\nWINDOW = trim_spaces(reply)", ("nothing", None, None)),
        ("if input() == '/clear':\n    turns = []", ("nothing", None, None)),
        ("if failed:\n    turns.pop()", ("nothing", None, None)),
        ("turns = turns[-20:]", ("window", 20, None)),
        ("turns[:] = turns[:1] + turns[-20:]", ("window", 20, None)),
        ("del turns[:-20]", ("window", 20, None)),
        ("if len(turns) > 20:\n    turns = turns[-20:]", ("window", 20, None)),
        ("if len(turns) > limit:\n    turns = turns[-limit:]", ("window", None, None)),
        ("while len(turns) > 20:\n    turns.pop(0)", ("window", 20, None)),
        ("if len(turns) > 20:\n    del turns[1:3]", ("window", 20, None)),
        ("if len(turns) > 40:\n    turns = turns[-10:]", ("steps", 40, 10)),
        ("if len(turns) > 40:\n    del turns[:20]", ("steps", 40, 20)),
        ("if len(turns) > 40:\n    turns = turns[len(turns) // 2 :]", ("steps", 40, None)),
        ("is_full = len(turns) > 40\nif is_full:\n    turns.clear()", ("steps", 40, 0)),
        ("if reply.usage.input_tokens > 90000:\n    turns = turns[-6:]", ("steps", None, 6)),
        ("if len(turns) > 40:\n    turns = [{'role': 'user', 'content': digest(turns)}]", ("summary", 40, None)),
        ("turns = elsewhere(turns)", ("unknown", None, None)),
    ],
)
def test_what_is_dropped(scratch, after, expected):
    history = chat(scratch, after)
    assert (history.drops, history.size, history.kept) == expected


@pytest.mark.parametrize(
    ("before", "sent", "after", "drops"),
    [
        ("", "turns[1:]", "pass", "nothing"),
        ("", "[dict(turn) for turn in turns]", "pass", "nothing"),
        ("KEEP = 5", "turns[-KEEP * 2 :]", "pass", "window"),
        ("", "turns[len(turns) // 20 * 20 :]", "pass", "steps"),
        ("from langchain_core.messages import trim_messages", "trim_messages(turns)", "pass", "window"),
        (
            "def fit(old):\n    if len(old) < 9:\n        return old\n    return old[-9:]",
            "fit(turns)",
            "pass",
            "window",
        ),
        ("def fit(old):\n    old = old[-9:]\n    return old", "fit(turns)", "pass", "window"),
        ("def fit(old):\n    del old[:-9]", "turns", "fit(turns)", "window"),
        ("def fit(old):\n    return old[-9:] if len(old) > 30 else old", "turns", "turns = fit(turns)", "steps"),
        ("def summarize(old):\n    print(len(old))", "turns", "summarize(turns)", "nothing"),
    ],
)
def test_a_cut_on_the_way_or_in_a_helper(scratch, before, sent, after, drops):
    assert chat(scratch, after, sent, before).drops == drops


def test_a_deque_slides(scratch):
    history = chat(scratch, sent="list(turns)", before="from collections import deque", start="deque(maxlen=12)")
    assert (history.drops, history.size) == ("window", 12)


def test_a_loop_s_own_bound_is_no_test_of_size(scratch):
    code = "turns = []\nstep = 0\nwhile step < 50:\n"
    code += "    step += 1\n    turns.append(TURN)\n    turns = turns[-9:]\n    SEND"
    history = history_of(scratch, code)
    assert (history.drops, history.max_turns) == ("window", 50)


@pytest.mark.parametrize(
    "code",
    [
        "turns = []\ndef ask():\n    turns.append(TURN)\n    SEND",
        "chats = {}\ndef ask(user):\n    turns = chats.setdefault(user, [])\n    turns.append(TURN)\n    SEND",
        "def ask(turns):\n    SEND\nlog = []\nwhile True:\n    log = log + [TURN]\n    ask(log)",
        "def ask(turns):\n    turns.append(TURN)\n    SEND\nlog = []\nwhile True:\n    ask(log)",
        "def add(log):\n    log.append(TURN)\nturns = []\nwhile True:\n    add(turns)\n    SEND",
        "def add(log):\n    log.append(TURN)\n    return log\n"
        "turns = []\nwhile True:\n    turns = add(turns)\n    SEND",
        "def ask(turns):\n    SEND\n    turns.append(reply)\n    if reply.more:\n        ask(turns)\nask([TURN])",
        """
        class Memory:
            def __init__(self):
                self._items = []
            def add(self, item):
                self._items.append(item)
            @property
            def items(self):
                return list(self._items)
        def ask(memory: Memory):
            turns = [TURN, *memory.items]
            SEND
        """,
    ],
    ids=["global", "by user", "caller's", "callee adds", "helper adds", "helper returns", "recursion", "object"],
)
def test_wherever_it_is_kept(scratch, code):
    assert history_of(scratch, code).drops == "nothing"


@pytest.mark.parametrize(
    "code",
    [
        "def ask():\n    turns = []\n    for example in examples:\n        turns.append(example)\n    SEND",
        "turns = []\nfor example in examples:\n    turns.append(example)\nfor page in pages:\n    SEND",
        "turns = []\nfor page in pages:\n    turns.append(TURN)\n    SEND\n    turns.pop()",
        "turns = []\nfor page in pages:\n    turns.clear()\n    turns.append(TURN)\n    SEND",
        "base = []\nfor page in pages:\n    turns = base.copy()\n    turns.append(TURN)\n    SEND",
        "base = []\ndef ask():\n    turns = base + [TURN]\n    SEND",
        "turns = [TURN]\nwhile True:\n    SEND\n    turns = [{'role': 'user', 'content': reply.text}]",
        """
        class Bot:
            def ask(self):
                self.turns = []
                self.turns.append(TURN)
                turns = self.turns
                SEND
        """,
    ],
)
def test_a_list_that_does_not_outlive_a_call_is_no_history(scratch, code):
    assert history_of(scratch, code) is None


SYSTEM = f'{{"role": "system", "content": {PERSONA!r}}}'


@pytest.mark.parametrize(
    ("after", "is_repeated"),
    [
        (f"turns.append({SYSTEM})", True),
        (f"turns.insert(0, {SYSTEM})", True),
        (f"turns = [{SYSTEM}] + turns", True),
        (f"if not turns:\n    turns.append({SYSTEM})", False),
        ('turns.append({"role": "system", "content": f"Found: {search()}"})', False),
        (f"turns = [turn for turn in turns if turn['role'] != 'system']\nturns.append({SYSTEM})", False),
    ],
)
def test_a_system_prompt_added_again(scratch, after, is_repeated):
    assert (chat(scratch, after).repeats_system is not None) is is_repeated


@pytest.mark.parametrize(
    ("content", "is_embedded"),
    [
        ('f"So far: {turns}"', True),
        ("json.dumps(turns)", True),
        ("recap(turns)", True),
        ('f"Turn {len(turns)}"', False),
        ("f\"You said: {turns[-1]['content']}\"", False),
        ("reply.content", False),
        ("shown(turns)", True),
        ("shown(mail())", False),
        ("json.dumps(mail())", False),
    ],
)
def test_a_history_inside_itself(scratch, content, is_embedded):
    before = "def recap(old):\n    text = ''\n    for turn in old:\n        text += turn['content']\n    return text"
    before += "\ndef shown(turns):\n    return str(turns)"
    before += "\ndef mail():\n    turns = []\n    turns.append(input())\n    return turns"
    after = f'turns.append({{"role": "user", "content": {content}}})'
    assert (chat(scratch, after, before=before).embeds_itself is not None) is is_embedded


@pytest.mark.parametrize(("maker", "is_embedded"), [("self", True), ("Inbox()", False)])
def test_an_attribute_inside_itself(scratch, maker, is_embedded):
    code = f"""
    class Inbox:
        def __init__(self):
            self.turns = []
        def recap(self):
            return str(self.turns)
    class Base:
        def __init__(self):
            self.turns = []
        def recap(self):
            return str(self.turns)
    class Bot(Base):
        def ask(self):
            self.turns.append({{"role": "user", "content": {maker}.recap()}})
            {SEND.format("self.turns")}
    """
    assert (history_of(scratch, code).embeds_itself is not None) is is_embedded
