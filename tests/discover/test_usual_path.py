"""A request holds the text that is sent when the user sets nothing and nothing fails."""

from textwrap import indent

import pytest
from discovering import CALL, PERSONA, request_of, system_of

LONG = f"{PERSONA} {PERSONA}"
SETTINGS = f"""
import os
from pathlib import Path
LONG, SHORT, ON, OFF = {LONG!r}, "You help in a shop.", True, False

class Settings:
    is_thorough: bool = True

settings = Settings()
"""


def sent(scratch, body):
    source = f"{SETTINGS}\ndef text():\n{indent(body, '    ')}\n\n{CALL.format('text()')}"
    return system_of(request_of(scratch, {"main.py": source, "rules.md": LONG}))


@pytest.mark.parametrize(
    "body",
    [
        "return LONG if ON else SHORT",
        "return SHORT if OFF else LONG",
        "words = ''\nif settings.is_thorough:\n    words += LONG\nreturn words",
        "words = LONG\nif os.getenv('BRIEF', 'no') == 'yes':\n    words = SHORT\nreturn words.strip()",
        "if settings.is_thorough:\n    return LONG\nreturn SHORT",
        "try:\n    return LONG\nexcept OSError:\n    return SHORT",
        "try:\n    words = LONG\nexcept OSError:\n    words = SHORT\nreturn words.format()",
        "if Path('rules.md').exists():\n    return Path('rules.md').read_text()\nreturn SHORT",
    ],
)
def test_the_usual_text_counts(scratch, body):
    assert sent(scratch, body).strip("?") == LONG


@pytest.mark.parametrize(
    "body",
    [
        "return LONG if OFF else SHORT",
        "return LONG if input() else SHORT",
        "if input():\n    return LONG\nreturn SHORT",
        "try:\n    return SHORT\nexcept OSError:\n    return LONG",
        "if Path('other.md').exists():\n    return LONG\nreturn SHORT",
    ],
)
def test_otherwise_the_lighter_counts(scratch, body):
    assert sent(scratch, body) == "You help in a shop.?"


def test_a_setting_can_change_so_the_text_stays_open(scratch):
    assert sent(scratch, "return LONG if settings.is_thorough else SHORT") == LONG + "?"


def test_a_message_is_not_sent_without_content(scratch):
    source = f"""
def text():
    return {PERSONA!r} if input() else None
client.chat.completions.create(model="gpt-x", messages=[{{"role": "system", "content": text()}}])
"""
    assert system_of(request_of(scratch, {"main.py": source})) == PERSONA


@pytest.mark.parametrize(
    "model",
    ["'a/claude-x'.split('/', maxsplit=1)[1]", "'a:b:claude-x'.rsplit(':', 1)[1]", "'a:claude-x'.partition(':')[2]"],
)
def test_a_model_is_split_from_its_provider(scratch, model):
    source = f"client.messages.create(model={model}, messages=[], system={PERSONA!r})"
    assert request_of(scratch, {"main.py": source}).model == "claude-x"
