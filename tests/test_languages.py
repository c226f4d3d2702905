"""A new language needs only a `Language` and its place in the registry."""

import re

import pytest
from discovering import CALL, PERSONA, inventory_of

from promptlint.errors import UnreadableError
from promptlint.languages.base import Language
from promptlint.languages.mentions import Mention
from promptlint.languages.registry import LANGUAGES
from promptlint.languages.triggers import Trigger
from promptlint.model import Piece, Prompt, Text
from promptlint.project.file_types import FileTypes
from promptlint.recognize.facts import FieldFollowUp, FileFacts


class Toy(Language):
    """`tell TEXT` is a system prompt, and `let NAME TEXT` is one if some code sends NAME."""

    name = "toy"
    suffixes = (".toy",)
    is_code = True

    def is_test(self, name):
        return name.endswith(".spec.toy")

    def encoding_of(self, data):
        return "latin-1"

    def triggers(self, discovery):
        return (Trigger("tell ", ""),)

    def mention_of(self, follow_up):
        return Mention(f"let {follow_up.name} ", "") if isinstance(follow_up, FieldFollowUp) else None

    def read(self, files, path, follow_ups, triggers):
        source = files.source(path)
        if "?!" in source.text:
            raise UnreadableError("not a sentence")
        opening = "|".join(f"let {follow_up.name}" for follow_up in follow_ups) or "tell"
        facts = FileFacts()
        for match in re.finditer(rf"(?:{opening}) (.*)", source.text):
            span = source.span(*match.span(1))
            text = Text((Piece(match[1], span),))
            facts.prompts.append(Prompt(name="toy", role="system", text=text, span=span, evidence="flow", reason=""))
        return facts


@pytest.fixture
def with_toy(monkeypatch):
    for name, value in vars(FileTypes((*LANGUAGES, Toy()), fallback=LANGUAGES.read_as(""))).items():
        monkeypatch.setattr(LANGUAGES, name, value)


def texts(inventory):
    return [prompt.text.literal for prompt in inventory.prompts]


def test_a_new_language_is_walked_scanned_decoded_and_read(scratch, with_toy):
    files = {
        "app.TOY": "tell Serve the café.".encode("latin-1"),
        "app.spec.toy": "tell A test.",
        "quiet.toy": "No trigger, so never parsed?!",
        "broken.toy": "tell What?!",
    }
    inventory = inventory_of(scratch, files)
    assert texts(inventory) == ["Serve the café."]
    assert [(file.span.path, file.reason) for file in inventory.unreadable] == [
        (str(scratch.path / "broken.toy"), "not a sentence")
    ]


def test_a_new_language_answers_the_follow_ups_of_another(scratch, with_toy):
    call = f"def ask(config):\n    {CALL.format('config.shop_rules')}"
    files = {"app.py": call, "texts.toy": f"let shop_rules {PERSONA}\nlet other_rules Unused."}
    assert texts(inventory_of(scratch, files)) == [PERSONA]


def test_a_file_of_no_known_language_is_not_walked(scratch):
    assert texts(inventory_of(scratch, {"prompts/app.toy": PERSONA, "prompts/app.txt": PERSONA})) == [PERSONA]


def test_no_suffix_belongs_to_two_languages():
    for language in LANGUAGES:
        assert {LANGUAGES.get(f"file{suffix.upper()}") for suffix in language.suffixes} == {language}
