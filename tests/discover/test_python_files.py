"""Python as people save it and break it, and the statement index that reads it."""

import argparse
import ast
import inspect
import textwrap
import typing

import libcst
import pytest
from discovering import CALL, PERSONA, inventory_of, prompts_of
from libcst.metadata import MetadataWrapper, PositionProvider

from promptlint.languages.python.outline import Outline
from promptlint.languages.python.positions import offsets_in
from promptlint.languages.python.syntax import walk
from promptlint.project.source import Source

CODE = (
    "# café\nclass A:\n    def ask(self):\n"
    + f'        é = "é"; x = """{PERSONA}\nMerci, café."""\n        {CALL.format("x")}\n'
)


@pytest.mark.parametrize(
    "saved",
    [
        CODE.replace("\n", "\r\n").encode(),
        CODE.replace("\n", "\r").encode(),
        b"\xef\xbb\xbf" + CODE.encode(),
        CODE.replace("# café", "# coding: latin-1").encode("latin-1"),
        CODE.rstrip().encode(),
        CODE.replace("class A", "\fclass A").encode(),
    ],
    ids=["crlf", "cr", "bom", "latin-1", "no final newline", "form feed"],
)
def test_how_a_file_is_saved_changes_nothing(scratch, saved):
    (clean,) = inventory_of(scratch, {"app.py": CODE.encode()}).prompts
    assert (clean.text.literal, clean.span.line, clean.span.column) == (f"{PERSONA}\nMerci, café.", 4, 22)
    assert inventory_of(scratch, {"app.py": saved}).prompts == (clean,)


def test_tabs_indent_as_well_as_spaces(scratch):
    assert list(prompts_of(scratch, {"app.py": CODE.replace("    ", "\t").encode()})) == ["x"]


def test_reads_syntax_newer_than_the_interpreter(scratch):
    code = f'type Name = str\ndef f[T](x: T): return f"{{x["#("]}}" + t"{{x}}"\nSYSTEM_PROMPT = {PERSONA!r}'
    inventory = inventory_of(scratch, {"app.py": code})
    assert ([prompt.text.literal for prompt in inventory.prompts], inventory.unreadable) == ([PERSONA], ())


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ("def f(:", "syntax error"),
        ("x = = 1", "syntax error"),
        ('x = """never closed', "syntax error"),
        ("system_prompt = 'Always answer in one line.' + + ", "syntax error"),
        ("x = 1\0", "syntax error"),
        ("system_prompt = " + "(" * 5000 + "'Always answer in one line.'" + ")" * 5000, "nested"),
        ("system_prompt = 'Always answer in one line.'" + " + x" * 50000, "nested"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_named_and_the_others_are_read(scratch, broken, reason):
    good = f"SYSTEM_PROMPT = {PERSONA!r}\n"
    inventory = inventory_of(scratch, {"a.py": good + broken, "b.py": "from a import *\n" + good})
    (unreadable,) = inventory.unreadable
    assert unreadable.span.path.endswith("a.py")
    assert reason in unreadable.reason
    assert inventory.prompts[-1].span.path.endswith("b.py")


@pytest.mark.parametrize("broken", ['TEXT = """never closed', "TEXT = = 1"])
def test_a_broken_file_that_a_prompt_comes_from_is_named(scratch, broken):
    files = {"texts.py": broken, "app.py": f"from texts import TEXT\n{CALL.format('TEXT')}"}
    (unreadable,) = inventory_of(scratch, files).unreadable
    assert unreadable.span.path.endswith("texts.py")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [("a.ipynb", "{}", "notebook"), ("a.py", CALL.format('"Be brief, always. " ' * 5000), "limit")],
    ids=["notebook", "adjacent strings"],
)
def test_what_is_not_read_is_said_so(scratch, name, text, reason):
    (unreadable,) = inventory_of(scratch, {name: text}, name).unreadable
    assert reason in unreadable.reason


def test_a_prompt_built_in_a_thousand_steps_is_whole(scratch):
    code = 'text = ""\n' + 'text += "Be brief. "\n' * 1000 + CALL.format("text")
    (request,) = inventory_of(scratch, {"app.py": code}).requests
    assert request.system[0].literal == "Be brief. " * 1000


@pytest.mark.parametrize("data", ["x = 'é'".encode("latin-1"), "x = 1".encode("utf-16")])
def test_an_undecodable_file_is_never_passed_over(scratch, data):
    (unreadable,) = inventory_of(scratch, {"a.py": data}).unreadable
    assert "UTF-8" in unreadable.reason


@pytest.mark.parametrize("module", [argparse, inspect, textwrap, typing])
def test_the_index_finds_the_statements_that_python_does(module):
    source = Source("module.py", inspect.getsource(module))
    indexed = [
        statement
        for statement in Outline(source).module.descendants()
        if statement.keyword not in ("@", "else", "finally", "case")
    ]
    parsed = [node for node in ast.walk(ast.parse(source.text)) if isinstance(node, ast.stmt | ast.ExceptHandler)]
    assert sorted(source.position(statement.start)[0] for statement in indexed) == sorted(
        node.lineno for node in parsed
    )


def test_the_index_tells_each_kind_of_parameter():
    code = (
        "def f[T](a, /, b: Annotated[int, Field(ge=1)], c=lambda x, y: (x, y), *rest: int,\n"
        "      d: dict[str, int] = {'k': 1, 'l': 2}, e, lambda_=1 == 2, **more): pass\n"
        "def g(self, *, flag): pass\n"
    )
    f, g = Outline(Source("a.py", code)).module.children
    assert {name: (one.stars, one.is_keyword_only, bool(one.default)) for name, one in f.parameters.items()} == {
        "a": ("", False, False),
        "b": ("", False, False),
        "c": ("", False, True),
        "rest": ("*", False, False),
        "d": ("", True, True),
        "e": ("", True, False),
        "lambda_": ("", True, True),
        "more": ("**", True, False),
    }
    assert [(name, one.is_keyword_only) for name, one in g.parameters.items()] == [("self", False), ("flag", True)]


def test_offsets_are_those_that_libcst_gives():
    source = Source("a.py", inspect.getsource(textwrap) + '\nx = (f"é{a!r:>{b}}"\n  "c")  # d\n')
    module = libcst.parse_module(source.text)
    expected = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    found = offsets_in(module)
    for node, _ in walk(module):
        if isinstance(node, libcst.BaseExpression | libcst.Arg | libcst.Param | libcst.BaseSmallStatement):
            start, end = expected[node].start, expected[node].end
            assert found[node] == (source.offset(start.line, start.column + 1), source.offset(end.line, end.column + 1))
