"""Each editor writes what its syntax's real parser reads back, and a syntax with no editor is never changed."""

import ast
import json
import random
import tomllib

import pytest
from ruamel.yaml import YAML

import promptlint
from promptlint.fix.editors import editor_for
from promptlint.fix.verify import verify
from promptlint.languages.base import Language
from promptlint.languages.python.language import Python
from promptlint.languages.splice import NotEditableError, Splice, spliced
from promptlint.lint.add_ignores import add_ignores, takes_comments
from promptlint.lint.apply_fixes import fix_all, replace_text
from promptlint.project.source import Source

TOOLS = """\
TOOLS = [
    {
        "name": "find",
        "description": "Find a shop.",
        "input_schema": {"type": "object", "properties": {"city": {"title": "City", "type": "string"}}},
    }
]
"""
PROMPT = 'You are the support agent of a shop. Always answer "briefly", and never guess a price.\n'


def test_a_language_without_an_editor_is_read_but_not_changed(scratch, monkeypatch):
    file = scratch.write({"a.py": TOOLS}).path / "a.py"
    options = {"cache": False, "select": "redundant-schema"}
    editable = promptlint.check(scratch.path, **options)
    [fix] = editable.findings[0].fixes
    assert takes_comments(editable.project, str(file))

    monkeypatch.setattr(Python, "editor", Language.editor)
    result = promptlint.check(scratch.path, **options)
    assert [(finding.rule, finding.fixes) for finding in result.findings] == [("redundant-schema", ())]
    assert fix_all(result, unsafe=True).edits == {}
    assert verify(result.project, result.inventory, [fix]).sound == []
    assert not takes_comments(result.project, str(file))
    assert add_ignores(result).left[str(file)][0] == "this kind of file cannot take a comment"
    assert file.read_text() == TOOLS

    file.write_text(f"# promptlint: ignore[redundant-schema]\n{TOOLS}")
    assert promptlint.check(scratch.path, **options).suppressed == 1


@pytest.mark.parametrize(("name", "is_editable"), [("system.txt", True), ("SYSTEM.TXT", True), ("system.rb", False)])
def test_a_file_of_unknown_syntax_is_not_edited_as_if_it_were_text(scratch, name, is_editable):
    call = f'client.messages.create(model="claude-sonnet-4-6", system=open("{name}").read(), messages=[])\n'
    scratch.write({name: PROMPT, "a.py": call})
    result = promptlint.check(scratch.path, cache=False)
    [prompt] = result.inventory.prompts
    assert {piece.span.path for piece in prompt.text.pieces} == {str(scratch.path / name)}
    shorter = "You are the support agent of a shop.\n"
    if is_editable:
        assert replace_text(result, prompt, shorter).edits
    else:
        with pytest.raises(promptlint.PromptlintError, match="was left as it is"):
            replace_text(result, prompt, shorter)


# By suffix: what stands before a string, and the parser.
PARSERS = {
    "py": ("", ast.literal_eval),
    "json": ("", json.loads),
    "toml": ("key = ", lambda text: tomllib.loads(text)["key"]),
    "yaml": ("key: ", lambda text: YAML(typ="safe", pure=True).load(f"{text}\n")["key"]),
    "txt": ("", str),
}
STRINGS = {
    "py": [r'"Say \"hi\"\tto \u00e9."', r"'Say \'hi\'.'", '"""Say \\\n  hi."""', "'''Say\nhi.'''", r'r"Say \d."'],
    "json": [r'"Say \"hi\"\tto \u00e9."', '"Say é."'],
    "toml": [r'"Say \"hi\"."', r"'Say \ hi.'", '"""Say \\\n   hi."""', "'''Say hi.'''"],
    "yaml": ["Say hi.", "'Say ''hi''.'", r'"Say\thi."', "|-\n  Say\n  hi.", ">-\n  Say\n  hi."],
    "txt": ["Say hi."],
}


@pytest.mark.parametrize(("suffix", "written"), [(suffix, text) for suffix in STRINGS for text in STRINGS[suffix]])
def test_an_edited_string_reads_back_as_asked_or_is_refused(suffix, written):
    before, parse = PARSERS[suffix]
    source = Source(f"a.{suffix}", before + written)
    literal = editor_for(source).literal_at(source.span(len(before), len(source.text)))
    assert literal.value == parse(source.text)
    chance, accepted = random.Random(0), 0
    for _ in range(40):
        start, end = sorted(chance.choices(range(len(literal.value) + 1), k=2))
        change = [Splice(start, end, "".join(chance.choices("ab \"'\\\n#:é", k=chance.randrange(4))))]
        try:
            edited = spliced(source.text, literal.write(change))
        except NotEditableError:
            continue
        accepted += 1
        assert parse(edited) == spliced(literal.value, change), edited
    assert accepted >= 20
