"""New code is written as the file's author would have, whatever the layout around it."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.imports import add_imports
from promptlint.languages.python.edits.tree import Tree
from promptlint.languages.splice import NotEditableError, spliced
from promptlint.project.source import Source


def edited(source, edit, width=None):
    """`edit` gets the draft and the first call."""
    draft = Draft(Tree(Source("a.py", source)), width)
    edit(draft, next(node for node in ast.walk(draft.tree.module) if isinstance(node, ast.Call)))
    return spliced(source, draft.finished())


def add_option(draft, call):
    draft.add_entries(call, {"option": {"on": True}})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("send()\n", 'send(option={"on": True})\n'),
        ("send('é', **rest)\n", "send('é', option={'on': True}, **rest)\n"),
        ("send(\n    1,  # one\n)\n", 'send(\n    1,  # one\n    option={"on": True},\n)\n'),
        ("send(\n    1  # one\n)\n", 'send(\n    1,  # one\n    option={"on": True},\n)\n'),
        (
            "if ok:\n\tsend(first_argument, second_argument)\n",
            'if ok:\n\tsend(\n\t\tfirst_argument,\n\t\tsecond_argument,\n\t\toption={"on": True},\n\t)\n',
        ),
    ],
)
def test_a_keyword_is_added_in_the_style_of_its_call(before, after):
    assert edited(before, add_option, width=50) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"""Doc."""\n\n', '"""Doc."""\n\nfrom shop.cache import Keep\n\n'),
        ("import os\n\n", "import os\n\nfrom shop.cache import Keep\n\n"),
        (
            "from shop import A\nfrom shop.z import B\n",
            "from shop import A\nfrom shop.cache import Keep\nfrom shop.z import B\n",
        ),
        ("from shop.cache import Add, use\n", "from shop.cache import Add, Keep, use\n"),
        ("from shop.cache import (\n    Add,\n)\n", "from shop.cache import (\n    Add,\n    Keep,\n)\n"),
        (
            "import os\n\nimport shop\n\nimport mine\n",
            "import os\n\nimport shop\nfrom shop.cache import Keep\n\nimport mine\n",
        ),
        ("from shop import Keep\n",) * 2,
    ],
)
def test_an_import_goes_where_isort_would_put_it(before, after):
    assert (
        edited(before + "send()\n", lambda draft, call: add_imports(draft, [("shop.cache", "Keep")], call))
        == after + "send()\n"
    )


def test_an_import_never_takes_a_name_that_is_in_use():
    with pytest.raises(NotEditableError, match="`Keep`"):
        edited("from other import Keep\nsend()\n", lambda draft, call: add_imports(draft, [("shop", "Keep")], call))


ARGUMENTS = st.sampled_from(
    ["1", "(a)", '"x, )"', '"""two\n  lines"""', "[1,\n 2]", "f(b, c)", "'#'", "{'k': (1, 2)}", 'f"{a}é"']
)
GAPS = st.sampled_from([" ", "", "\n    ", "  # note, (\n    "])


@given(
    st.lists(st.tuples(GAPS, ARGUMENTS), min_size=1, max_size=5),
    st.sampled_from(["", ",", ",\n"]),
    st.integers(20, 100),
    st.data(),
)
def test_an_edit_changes_just_its_own_argument_and_keeps_every_comment(arguments, ending, width, data):
    source = "send(" + ",".join(gap + argument for gap, argument in arguments) + ending + ")\n"
    expected = ast.parse(source)
    expected.body[0].value.keywords = ast.parse("send(option={'on': True})").body[0].value.keywords
    added = edited(source, add_option, width)
    assert ast.dump(ast.parse(added)) == ast.dump(expected) and added.count("# note") == source.count("# note")

    index = data.draw(st.integers(0, len(arguments) - 1))
    expected = ast.parse(source)
    del expected.body[0].value.args[index]
    removed = edited(source, lambda draft, call: draft.remove_item(call, call.args[index]), width)
    assert ast.dump(ast.parse(removed)) == ast.dump(expected) and removed.count("# note") == source.count("# note")
