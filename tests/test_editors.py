"""A file in a syntax that has no editor is never changed."""

import pytest

import promptlint
from promptlint.fix.verify import verified
from promptlint.languages.base import Language
from promptlint.languages.python.language import Python
from promptlint.lint.add_ignores import add_ignores, takes_comments
from promptlint.lint.apply_fixes import fix_all, replace_text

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
    assert verified(result.project, result.inventory, [fix]) == []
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
        with pytest.raises(promptlint.PromptlintError, match="not written in a way that can be edited"):
            replace_text(result, prompt, shorter)
