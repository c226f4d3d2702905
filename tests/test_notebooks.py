"""Jupyter notebooks: read as the script that their cells make, reported by cell, and fixed inside a cell's source."""

import ast
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import BLOATED, CHECKOUT, LEAN, notebook, prose

from promptlint.discover.run import discover
from promptlint.fix.write import edited_file
from promptlint.languages.python.notebook.magics import as_python
from promptlint.languages.registry import LANGUAGES
from promptlint.model import Edit
from promptlint.project.project import Project

AGENT, TRIMMED = (
    (CHECKOUT / "tests/editors" / name).read_text(encoding="utf-8").rstrip().split("\n\n")
    for name in ("agent.py", "trimmed.py")
)
SETUP = ["%%capture\n%pip install anthropic\npip install -q rich", "%%bash\necho 'it is", "files = !ls\nlen?"]
CHAT = """\
import anthropic
history = []
while True:
    history.append({"role": "user", "content": input()})
    reply = anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        system=RULES,
        messages=history,
    )
    history.append({"role": "assistant", "content": reply.content})"""


def test_a_notebook_gives_the_findings_of_its_script(scratch):
    scratch.write({"script/agent.py": "\n".join(AGENT), "book/agent.ipynb": notebook(*SETUP, *AGENT)})
    script, book = scratch.findings("script"), scratch.findings("book")
    assert [(found["rule"], found["message"]) for found in book] == [
        (found["rule"], found["message"]) for found in script
    ]
    assert [(found["rule"], found["cell"], found["line"]) for found in book] == [
        ("filler-text", 6, 1),
        ("redundant-schema", 7, 2),
    ]
    assert {(edit["cell"], edit["line"] <= 13) for edit in book[1]["fix"]["edits"]} == {(7, True)}
    assert not any("cell" in found for found in script)


def test_every_format_names_the_cell_and_line(scratch):
    scratch.write({"agent.ipynb": notebook(*AGENT)})
    lines = Path("agent.ipynb").read_text(encoding="utf-8").split("\n")
    (in_file,) = [number for number, line in enumerate(lines, 1) if "find_orders" in line]

    full = scratch.run().out
    assert "agent.ipynb:cell 4:2:13" in full and '\n2 │ "name": "find_orders",' in full
    assert "agent.ipynb:cell 5:3 " in full
    assert scratch.run("--output-format", "concise").out.startswith("agent.ipynb:cell 4:2:13: warning")
    github = scratch.run("--output-format", "github").out
    assert f"line={in_file}," in github and "::agent.ipynb:cell 4:2:13: " in github
    (result,) = scratch.run("--output-format", "sarif").json["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    assert lines[region["startLine"] - 1][region["startColumn"] - 1 : region["endColumn"] - 1] == r"\"find_orders\""
    assert "in cell 4:2" in result["message"]["text"]
    (request,) = scratch.run("report", "--output-format", "json").json["requests"]
    assert (request["cell"], request["line"], request["end_line"]) == (5, 3, 5)
    assert "agent.ipynb:cell 5:3" in scratch.run("report").out
    assert 'data-line="3" data-cell="5"' in scratch.run("report", "--output-format", "html").out
    assert scratch.run("simulate", "--request", "agent.ipynb:cell 5:3").code == 0


def test_outputs_markdown_and_other_languages_are_passed_over(scratch):
    book = json.loads(notebook("%%writefile old.py\n" + BLOATED, LEAN))
    book["cells"][0]["source"] = [BLOATED]
    book["cells"][2]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": [BLOATED, "x" * 17 * 2**20]}]
    other = {**json.loads(notebook(BLOATED)), "metadata": {"kernelspec": {"language": "R"}}}
    scratch.write({"a.ipynb": json.dumps(book).encode(), "r.ipynb": json.dumps(other), "empty.ipynb": ""})
    scratch.write({"pointer.ipynb": "version https://git-lfs", ".ipynb_checkpoints/a.ipynb": notebook(BLOATED)})
    checked = scratch.run("--output-format", "json").json
    assert (checked["findings"], checked["summary"]["prompts"]["count"]) == ([], 1)


@pytest.mark.parametrize(
    "code",
    [
        'text = """\n%time is money\n!important\nwhy?\n"""',
        "x = (1\n% 2\n!= 3)",
        "cat = 1\nrun in runs",
        "x = 1 \\\n% 2",
    ],
)
def test_what_only_looks_like_a_magic_is_kept(code):
    ast.parse(code)
    assert as_python(code) == code


def test_a_syntax_error_and_a_damaged_notebook_are_reported(scratch):
    scratch.write({"a.ipynb": notebook(LEAN, "x = 1\ny = = 2"), "b.ipynb": notebook(BLOATED)[:-20]})
    broken, damaged = scratch.findings()
    assert (broken["rule"], broken["cell"], broken["line"]) == ("unreadable-file", 3, 2)
    assert "invalid JSON" in damaged["message"]
    assert scratch.run("--output-format", "sarif").code == 1


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"indent": 2, "ensure_ascii": True},
        {"indent": None, "as_lists": False},
        {"ending": "\r\n", "mark": "\ufeff"},
    ],
    ids=["jupyter", "escaped", "one line", "windows"],
)
def test_a_fix_changes_only_the_cells_source(scratch, style):
    before, after = notebook(*SETUP, *AGENT, **style), notebook(*SETUP, *TRIMMED, **style)
    scratch.write({"agent.ipynb": before})
    scratch.git("init")
    scratch.git("apply", input=scratch.run("--diff").out.encode(), text=False, check=True)
    assert Path("agent.ipynb").read_bytes() == after
    scratch.write({"agent.ipynb": before})
    assert scratch.run("--fix").code == 0
    assert Path("agent.ipynb").read_bytes() == after


def test_a_piped_notebook_is_fixed(scratch):
    fixed = scratch.spawn("--fix", "--stdin-filename", "a.ipynb", input=notebook(*AGENT).decode(), encoding="utf-8")
    assert fixed.out == notebook(*TRIMMED).decode()


@pytest.mark.parametrize("name", ["chat.ipynb", "CHAT.IPYNB"])
def test_caching_is_turned_on_as_in_a_script(scratch, name):
    cells = [f'RULES = """You are a support agent.\n{prose(90)}"""', CHAT]
    scratch.write({f"book/{name}": notebook(*cells), "script/chat.py": "\n".join(cells)})
    for folder in ("book", "script"):
        scratch.run("--fix", "--keep-words", folder)
    fixed = Path("script/chat.py").read_text().removeprefix(cells[0] + "\n")
    assert "cache_control" in fixed
    assert Path("book", name).read_bytes() == notebook(cells[0], fixed)


@pytest.mark.parametrize("reader", ["%store FIND_ORDERS", "!echo {FIND_ORDERS}", "%%time\nsave(FIND_ORDERS)"])
def test_a_value_that_a_magic_reads_gets_no_safe_fix(scratch, reader):
    scratch.write({"agent.ipynb": notebook(*AGENT, reader)})
    scratch.run("--fix")
    assert Path("agent.ipynb").read_bytes() == notebook(*AGENT, reader)


def test_a_notebook_counts_as_a_reader_of_a_module(scratch):
    reader = "from agent import FIND_ORDERS\nprint(FIND_ORDERS['input_schema']['title'])"
    scratch.write({"agent.py": "\n".join(AGENT), "look.ipynb": notebook(reader)})
    scratch.run("--fix", "--unsafe-fixes")
    assert '"title": "FindOrders"' in Path("agent.py").read_text(encoding="utf-8")


def test_suppressions_are_added_and_read(scratch):
    scratch.write({"a.ipynb": notebook("%%time\n" + BLOATED, BLOATED.replace("SYSTEM", "OTHER_SYSTEM"))})
    assert scratch.run().code == 1
    assert scratch.run("--add-ignores").code == scratch.run().code == 0
    _, timed, plain = json.loads(Path("a.ipynb").read_text())["cells"]
    assert timed["source"][0] == "%%time\n"
    assert all(line.startswith("# promptlint: ignore[") for line in (timed["source"][1], plain["source"][0]))


def test_hooks_diff_and_exclusion(scratch):
    scratch.write({"a.ipynb": notebook(LEAN), "promptlint.toml": ""})
    scratch.git("init")
    scratch.git("add", ".")
    scratch.git("commit", "-m", "Start")
    scratch.write({"a.ipynb": notebook("import os", LEAN)})
    assert scratch.run("diff", "HEAD", "--output-format", "json").json["changes"] == []
    scratch.write({"a.ipynb": notebook("import os", BLOATED)})
    (change,) = scratch.run("diff", "HEAD", "--output-format", "json").json["changes"]
    assert (change["cell"], change["line"]) == (3, 1)
    assert scratch.run(".", "--since", "HEAD").code == scratch.run("check", "--force-exclude", "a.ipynb").code == 1
    scratch.git("commit", "-am", "Grow")
    scratch.write({"a.ipynb": notebook(BLOATED)})
    assert scratch.run(".", "--since", "HEAD").code == 0
    scratch.write({"promptlint.toml": 'exclude = ["*.ipynb"]'})
    assert scratch.run().code == scratch.run("check", "--force-exclude", "a.ipynb").code == 0


words = st.text('ab "\\é🙂\t\n', max_size=12)


@given(words, words, words, words, st.booleans(), st.booleans())
def test_any_edit_of_a_cell_lands_on_its_characters(head, old, new, tail, as_lists, ensure_ascii):
    style = {"as_lists": as_lists, "ensure_ascii": ensure_ascii}
    text = notebook("first", f"<{head}{old}{tail}>", "last", **style).decode()
    source = LANGUAGES.read_as("a.ipynb").source_of("a.ipynb", text)
    start = source.text.index("<") + 1 + len(head)
    edited = edited_file("a.ipynb", text, [Edit(source.span(start, start + len(old)), new)])
    expected = notebook("first", f"<{head}{new}{tail}>", "last", **style).decode()
    assert json.loads(edited) == json.loads(expected)
    assert edited == expected or text.isascii()


@pytest.mark.parametrize("magic", ["%%capture\n!pip install graphviz", "%%bash\necho 'it is"])
def test_comments_may_stand_above_a_cell_magic(scratch, magic):
    scratch.write({"agent.ipynb": notebook(f"#@title Set up\n\n## 100%% needed\n{magic}", *AGENT)})
    assert scratch.rules() == ["filler-text", "redundant-schema"]


@pytest.mark.parametrize(
    ("suffix", "between", "sent"),
    [("ipynb", "ask()", "first"), ("ipynb", "pass", "first"), ("py", "print(ask())", "first"), ("py", "pass", "last")],
)
def test_a_function_sees_a_global_as_it_is_when_it_is_first_called(scratch, suffix, between, sent):
    ask = 'def ask():\n    client.messages.create(model="claude-sonnet-4-6", messages=[], tools=tools)'
    first, last = (
        f"tools = [dict(name={name!r}, description='Find it.', input_schema={{}})]" for name in ("first", "last")
    )
    cells = [first, ask, between, last]
    scratch.write({f"agent.{suffix}": notebook(*cells) if suffix == "ipynb" else "\n".join(cells)})
    (request,) = discover(Project.open(file_types=LANGUAGES)).requests
    assert [tool.name for tool in request.tools] == [sent]
