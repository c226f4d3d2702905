"""The readers of prose and of references that everything else shares."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptlint.model import pointer, pointer_steps
from promptlint.schema.references import resolve
from promptlint.text.front_matter import body_start, read_front_matter
from promptlint.text.line_diff import hunks
from promptlint.text.markdown import code_blocks, marked_lines


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("a\n```py\nb\n```\nc", ["```py\nb\n```"]),
        ("````\n```\nb\n```\n````\nc", ["````\n```\nb\n```\n````"]),
        ("~~~\n```\n~~~\nc\n  ```\nd", ["~~~\n```\n~~~", "  ```\nd"]),
        ("```\n```py\n```</summary>\nc", ["```\n```py\n```</summary>"]),
        ("```inline```\nc", []),
    ],
)
def test_a_code_block_ends_at_its_own_fence(text, blocks):
    assert [text[start:end] for start, end in code_blocks(text)] == blocks
    assert "\n".join(line for line, is_code in marked_lines(text) if is_code) == "\n".join(blocks)


def test_front_matter_is_told_from_a_prompt_that_opens_with_a_rule():
    text = "---\nname: a\nabout: >\n  b\n---\nBody"
    assert text[body_start(text) :] == "Body"
    assert {
        name: text[field.value_start : field.end].strip() for name, field in read_front_matter(text).fields.items()
    } == {
        "name": "a",
        "about": ">\n  b",
    }
    assert body_start("---\nBe brief.\nNote: always.\n---\nBody") == 0


def test_a_pointer_leads_back_to_its_keys():
    path = pointer("a/b", 0, "~1")
    assert pointer_steps(path) == ["a/b", "0", "~1"]
    assert resolve({"a/b": [{"~1": {"type": "string"}}]}, f"#{path}") == {"type": "string"}
    assert resolve({"a b": {}}, "#/a%20b") == {}
    assert resolve({}, f"#{path}") is None


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from("aaabbcdefghijkl"), max_size=25)] * 2)
def test_a_diff_turns_the_old_lines_into_the_new(old, new):
    patched, done = [], 0
    for line in hunks(old, new, context=1):
        if header := re.fullmatch(r"@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@\n", line):
            start = int(header[1]) - (header[2] != ",0")
            patched, done = patched + old[done:start], start
            assert len(patched) == int(header[3]) - (header[4] != ",0")
            continue
        if line[0] != "+":
            assert old[done] == line[1:]
            done += 1
        patched += [] if line[0] == "-" else [line[1:]]
    assert patched + old[done:] == new
