import ast
import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import BLOATED, LEAN, LONG, agent_with, call, json_prompt, prose, tool, yaml_prompt

from promptlint.fix.write import RewriteError, apply_edits, write_edits
from promptlint.model import Edit, Span
from promptlint.project.source import Source

IGNORE = "promptlint: ignore[oversized-prompt] it is needed"
IGNORE_TOOL = "# promptlint: ignore[verbose-tool-description]"
SERVER = '''from mcp.server.fastmcp import FastMCP
mcp = FastMCP("x")
{}
@mcp.tool(){}
def find(a: str):{}
    """{}"""{}
'''
TOML = f'system_prompt = """\n{LONG}"""'
READS_MARKDOWN = call('system=open("system.md").read()')


def server(above="", decorator="", signature="", docstring=""):
    return SERVER.format(above, decorator, signature, prose(16), docstring)


SILENCED = {
    "above": {"a.py": f"# {IGNORE}\n{BLOATED}"},
    "above other comments": {"a.py": f"# {IGNORE}\n# Reviewed.\n\n{BLOATED}"},
    "after closing quotes": {"a.py": f"{BLOATED.rstrip()}  # {IGNORE}\n"},
    "after another pragma": {"a.py": f"{BLOATED.rstrip()}  # noqa: E501  # {IGNORE}\n"},
    "on the opening bracket": {"a.py": f'SYSTEM_PROMPT = (  # {IGNORE}\n    """{LONG}"""\n)\n'},
    "on the closing bracket": {"a.py": f'SYSTEM_PROMPT = (\n    """{LONG}"""\n)  # {IGNORE}\n'},
    "above a bracket": {"a.py": f'# {IGNORE}\nSYSTEM_PROMPT = (\n    """{LONG}"""\n)\n'},
    "above an argument": {"a.py": call(f'# {IGNORE}\n    system="""{LONG}"""')},
    "after an f-string": {"a.py": f'SYSTEM_PROMPT = f"""{LONG}{{x}}"""  # {IGNORE}\n'},
    "without a rule": {"a.py": f"# promptlint: ignore\n{BLOATED}"},
    "for the file": {"a.py": f"{BLOATED}\n\nx = 1\n#promptlint:file-ignore[oversized-prompt]"},
    "CRLF and BOM": {"a.py": f"\ufeff# {IGNORE}\n{BLOATED}".replace("\n", "\r\n").encode()},
    "above a decorator": {"a.py": server(above=IGNORE_TOOL)},
    "on a decorator": {"a.py": server(decorator=f"  {IGNORE_TOOL}")},
    "on a signature": {"a.py": server(signature=f"  {IGNORE_TOOL}")},
    "after a docstring": {"a.py": server(docstring=f"  {IGNORE_TOOL}")},
    "above a YAML key": {"a.yaml": f"# {IGNORE}\n{yaml_prompt()}"},
    "above a YAML parent": {"a.yaml": f"# {IGNORE}\nagent:\n  name: x\n{yaml_prompt(margin=2)}"},
    "on a YAML block header": {"a.yaml": yaml_prompt(f"|-  # {IGNORE}")},
    "above a TOML key": {"a.toml": f"# {IGNORE}\n{TOML}\n"},
    "after a TOML string": {"a.toml": f"{TOML}  # {IGNORE}\n"},
    "in Markdown": {"a.py": READS_MARKDOWN, "system.md": f"<!-- {IGNORE} -->\n{LONG}"},
}
NOT_COMMENTS = {
    "Python string": {"a.py": f'SYSTEM_PROMPT = """{LONG}# {IGNORE}\n"""\n'},
    "Python f-string": {"a.py": f'SYSTEM_PROMPT = f"""{LONG}{{x}} # {IGNORE}"""\n'},
    "YAML block": {"a.yaml": f"{yaml_prompt()}  # {IGNORE}\n"},
    "YAML quoted": {"a.yaml": f'note: "a\n  # {IGNORE}"\n{yaml_prompt()}'},
    "TOML string": {"a.toml": f'system_prompt = """\n{LONG}# {IGNORE}\n"""\n'},
    "Markdown fence": {"a.py": READS_MARKDOWN, "system.md": f"{LONG}```\n<!-- {IGNORE} -->\n```\n"},
    "mark for discovery": {"a.py": f"# promptlint: prompt\n{BLOATED}"},
}


@pytest.mark.parametrize("files", SILENCED.values(), ids=SILENCED)
def test_comment_silences(scratch, files):
    document = scratch.write(files).run("--output-format", "json").json
    assert (document["findings"], document["summary"]["suppressed"]) == ([], 1)


@pytest.mark.parametrize("files", NOT_COMMENTS.values(), ids=NOT_COMMENTS)
def test_lookalike_is_not_a_suppression(scratch, files):
    assert scratch.write(files).rules() == ["oversized-prompt"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": f"x = 1  # {IGNORE}\n{BLOATED}"},
        {"a.py": f"# {IGNORE}\nx = 1\n{BLOATED}"},
        {"a.py": f"{BLOATED}# {IGNORE}\n"},
        {"a.yaml": f"agent:\n{yaml_prompt(margin=2)}  name: x  # {IGNORE}\n"},
    ],
)
def test_comment_does_not_reach_its_neighbours(scratch, files):
    assert sorted(scratch.write(files).rules()) == ["oversized-prompt", "unused-suppression"]


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("ignore[oversized-prompt]", "`oversized-prompt` finds nothing here"),
        ("ignore", "nothing here to suppress"),
        ("ignore[oversize-prompt]", "did you mean `oversized-prompt`?"),
        ("ignore[oversized-prompt", "malformed"),
        ("ignore[]", "malformed"),
        ("disable=oversized-prompt", "malformed"),
    ],
)
def test_idle_comment(scratch, comment, message):
    [finding] = scratch.write({"a.py": f"# promptlint: {comment}\n{LEAN}"}).findings()
    assert (finding["rule"], finding["line"]) == ("unused-suppression", 1)
    assert message in finding["message"]


def test_comment_for_a_rule_that_did_not_run_is_left_alone(scratch):
    scratch.write({"a.py": f"# {IGNORE}\n{BLOATED}", "b.py": f"# promptlint: ignore\n{BLOATED}"})
    assert scratch.findings("--ignore", "oversized-prompt") == []


def test_comment_above_a_tool_list_covers_the_request(scratch):
    source = agent_with([tool(f"find_{n}") for n in range(7)])
    scratch.write({"a.py": source.replace("TOOLS = ", "# promptlint: ignore[always-on-tools]\nTOOLS = ")})
    assert scratch.findings() == []


AWKWARD = {
    "plain.py": BLOATED.encode(),
    "windows.py": f"\ufeff{BLOATED}".replace("\n", "\r\n").encode(),
    "latin.py": f'#!/usr/bin/env python\n# coding: latin-1\nSYSTEM_PROMPT = """{LONG}café"""'.encode("latin-1"),
    "tabs.py": f'class A:\n\tSYSTEM_PROMPT = """{LONG}"""\n'.encode(),
    "backslash.py": f'SYSTEM_PROMPT = \\\n    """{LONG}"""\n'.encode(),
    "after_string.py": f'A = dict(note="""one\ntwo""", system_prompt="""{LONG}""")\n'.encode(),
    "marked.py": f'# promptlint: prompt\nTEXT = """{prose(40)}"""\n'.encode(),
    "decorated.py": server().encode(),
    "blocks.yaml": f"agent:\n  note: |+\n    keep\n\n{yaml_prompt(margin=2)}".replace("\n", "\r\n").encode(),
    "list.yml": f"- role: system\n{yaml_prompt(key='content', margin=2)}".encode(),
    "agent.toml": f"{TOML}\n".encode(),
}


def meaning(name, data):
    from ruamel.yaml import YAML

    if name.endswith(".py"):
        return ast.dump(ast.parse(data))
    return tomllib.loads(data.decode()) if name.endswith(".toml") else YAML(typ="safe").load(data)


@pytest.mark.parametrize("name", AWKWARD)
def test_add_ignores_adds_one_line_and_nothing_else(scratch, name):
    before, file = AWKWARD[name], scratch.path / name
    scratch.write({name: before})
    file.chmod(0o750)
    assert scratch.run().code == 1
    assert scratch.run("--add-ignores", "--reason", "from before\nthe linter").code == 0
    after = file.read_bytes()
    assert meaning(name, after) == meaning(name, before)
    [comment] = [line for line in after.splitlines(keepends=True) if b"promptlint: ignore" in line]
    assert comment.endswith(b"] from before the linter" + (b"\r\n" if b"\r" in before else b"\n"))
    assert after.replace(comment.removeprefix(b"\xef\xbb\xbf"), b"") == before
    assert file.stat().st_mode & 0o777 == 0o750
    assert scratch.findings() == []
    scratch.run("--add-ignores")
    assert file.read_bytes() == after


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("a[1].json", {"a[1].json": json_prompt()}),
        ("system.md", {"a.py": READS_MARKDOWN, "system.md": LONG}),
        ("rules.yaml", {"a.py": call('system=open("rules.yaml").read()'), "rules.yaml": yaml_prompt(key="regions")}),
    ],
)
def test_add_ignores_offers_config_where_a_comment_would_do_harm(scratch, name, files):
    before = (scratch.write(files).path / name).read_bytes()
    outcome = scratch.run("--add-ignores")
    assert (outcome.code, (scratch.path / name).read_bytes()) == (1, before)
    scratch.write({"pyproject.toml": outcome.out[outcome.out.index("[tool.promptlint") :]})
    assert scratch.findings() == []


def test_a_comment_records_the_size_that_it_accepted(scratch):
    def grow(sentences):
        text = (scratch.path / "a.py").read_text()
        scratch.write({"a.py": text.replace("support agent.", f"support agent. {sentences}")})

    [finding] = scratch.write({"a.py": BLOATED}).findings()
    scratch.run("--add-ignores", "--reason", "agreed with legal")
    comment = "# promptlint: ignore[oversized-prompt<={}] agreed with legal\n"
    assert (scratch.path / "a.py").read_text() == comment.format(finding["tokens"]) + BLOATED
    grow("Be kind.")
    assert scratch.findings() == []
    grow(" ".join(f"Rule {number} holds too." for number in range(30)))
    [grown] = scratch.findings()
    assert grown["severity"] == "warning" and f"grown from the {finding['tokens']} tokens" in grown["notes"][-1]
    assert scratch.run("--add-ignores").code == 0
    text = (scratch.path / "a.py").read_text()
    assert text.startswith(comment.format(grown["tokens"]) + "SYSTEM_PROMPT") and scratch.findings() == []


@pytest.mark.parametrize(
    ("listed", "rules"),
    [
        ("[oversized-prompt] up to 10 tokens", []),
        ("[oversized-prompt <= 5000]", []),
        ("[oversized-prompt<=10]", ["oversized-prompt"]),
        ("[oversized-prompt<=many]", ["unused-suppression", "oversized-prompt"]),
    ],
)
def test_only_a_size_in_the_brackets_counts(scratch, listed, rules):
    assert scratch.write({"a.py": f"# promptlint: ignore{listed}\n{BLOATED}"}).rules() == rules


def edit_at(path, line, text):
    return Edit(Span(str(path), line, 1, line, 1), text)


def test_file_that_changed_meanwhile_is_left_alone(tmp_path):
    file = tmp_path / "a.py"
    file.write_text("newer = 1\n")
    with pytest.raises(RewriteError, match="changed"):
        write_edits(Source(str(file), "older = 1\n"), [edit_at(file, 1, "# x\n")])
    assert (file.read_text(), os.listdir(tmp_path)) == ("newer = 1\n", ["a.py"])


def test_link_stays_a_link_and_read_only_stays_unwritten(tmp_path):
    file, link = tmp_path / "a.py", tmp_path / "link.py"
    file.write_text("a = 1\n")
    link.symlink_to(file)
    write_edits(Source(str(link), "a = 1\n"), [edit_at(link, 1, "# x\n")])
    assert link.is_symlink() and file.read_text() == "# x\na = 1\n"
    file.chmod(0o444)
    with pytest.raises(RewriteError, match="read-only"):
        write_edits(Source(str(file), "# x\na = 1\n"), [edit_at(file, 1, "# y\n")])


@given(
    st.lists(st.tuples(st.text("aé😀\t\x0c", min_size=1), st.sampled_from(["\n", "\r\n", "\r"])), min_size=1), st.data()
)
def test_edits_keep_mixed_line_endings(lines, data):
    raw = "".join(map("".join, lines))
    source = Source("a", raw)
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(source.text))] * 2)))
    edited = apply_edits(raw, [Edit(source.span(start, end), "X\nY")])
    assert Source("a", edited).text == f"{source.text[:start]}X\nY{source.text[end:]}"
    assert raw.startswith(edited.partition("X")[0]) and raw.endswith(edited.partition("Y")[2])
