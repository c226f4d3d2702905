"""Templates are read as jinja2 itself renders them."""

import re

import jinja2
import pytest
from discovering import CALL, inventory_of, request_of, shown, system_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

ARGUMENTS = {"who": "you", "yes": True, "no": False, "rules": ["one", "two"], "shop": {"city": "Oslo", "size": 3}}
OTHERS = {
    "base.j2": "Top.\n{% block a %}base a{% endblock %} {% block b %}b {% block c %}c{% endblock %}{% endblock %}\n",
    "middle.j2": '{% extends "base.j2" %}{% block a %}middle, {{ super() }}{% endblock %}',
    "part.j2": "part for {{ who }}\n",
    "macros.j2": '{% macro tag(name, text="none") %}<{{ name }}>{{ text }}{% endmacro %}{% set tone = "dry" %}',
}


def app(options="", arguments=f"**{ARGUMENTS}"):
    text = f'">" + env.get_template("main.j2").render({arguments})'
    return f"import jinja2\nenv = jinja2.Environment({options})\n{CALL.format(text)}\n"


def read(scratch, template, *code):
    files = {name: text.encode() for name, text in (OTHERS | {"main.j2": template, "app.py": app(*code)}).items()}
    return system_of(request_of(scratch, files)).removeprefix(">")


def rendered(template, arguments=ARGUMENTS, **options):
    loader = jinja2.DictLoader(OTHERS | {"main.j2": template})
    return jinja2.Environment(loader=loader, **options).get_template("main.j2").render(arguments)


@pytest.mark.parametrize(
    "template",
    [
        "Hi {{ who }}.\n",
        'before {% extends "base.j2" %}dropped{% block a %}mine{% endblock %}{% block other %}unused{% endblock %}',
        '{% extends "middle.j2" %}{% block a %}child, {{ super() }}{% endblock %}{% block c %}{% endblock %}',
        '{% extends "base.j2" %}{% set tone = "dry" %}{% block b %}be {{ tone }}{% endblock %}',
        '{% if yes %}{% extends "base.j2" %}{% endif %}{% block a %}mine{% endblock %}',
        '{% include "part.j2" %}|{% with who = "me" %}{% include ["none.j2", "part.j2"] %}{% endwith %}',
        "a{# {% if %} {{ who }} #}b {% raw %}{{ who }} {% if x %} {# kept #}{% endraw %}",
        "a \n {%- if yes -%} \n b {{- who -}} \n c {#- note -#} d {%- endif %} {%- raw -%} e {%- endraw %}",
        '{% if no %}a{% elif who == "you" and not no %}b{% else %}c{% endif %}{{ "d" if who in rules else "e" }}',
        '{% for rule in rules %}{{ loop.index }}. {{ rule }}{{ ", " if not loop.last }}{% else %}none{% endfor %}',
        '{% for key, value in shop.items() if key != "city" %}{{ key }}={{ value }}{% endfor %} {{ shop["city"] }}',
        '{% set a, b = "x", who ~ 1 %}{% for r in rules %}{% set a = r %}{% endfor %}{{ a }}{{ b }}',
        "{% set text | trim %} to {{ who }} {% endset %}{{ text }}{% filter upper %}loud{% endfilter %}",
        '{% import "macros.j2" as m %}{% from "macros.j2" import tag as t %}{{ m.tag(m.tone) }}{{ t("b", text=who) }}',
        "{% macro box() %}[{{ caller(1) }}]{% endmacro %}{% call(n) box() %}inside {{ n }}{% endcall %}",
        '{{ rules | join(", ") }} {{ rules | length }} {{ who | default("x") | upper }} {{ "{" }} 100%',
    ],
)
def test_agrees_with_jinja(scratch, template):
    assert read(scratch, template) == rendered(template)


def tagged(pattern):
    """Each `~` in the pattern is a position for whitespace control."""
    marks = st.lists(st.sampled_from(["", "-"]), min_size=pattern.count("~"), max_size=pattern.count("~"))
    return marks.map(lambda chosen: re.sub("~", lambda _: chosen.pop(), pattern))


def nested(bodies):
    shapes = [
        "{%~ if yes ~%}@{%~ else ~%}@{%~ endif ~%}",
        "{%~ if maybe ~%}@{%~ else ~%}@{%~ endif ~%}",
        "{%~ for who in rules ~%}@{%~ endfor ~%}@",
        "{%~ set note ~%}@{%~ endset ~%}{{ note }}@",
        "@@",
    ]
    return st.builds(
        lambda shape, first, second: shape.replace("@", first, 1).replace("@", second, 1),
        st.sampled_from(shapes).flatmap(tagged),
        bodies,
        bodies,
    )


leaves = st.text(st.sampled_from("ab \n\té"), max_size=5) | st.sampled_from(
    ["{{~ who ~}}", "{#~ a ~#}", "{%~ raw ~%} {{ a }} {%~ endraw ~%}", '{%~ include "part.j2" ~%}']
).flatmap(tagged)
whitespace = st.fixed_dictionaries(
    dict.fromkeys(["trim_blocks", "lstrip_blocks", "keep_trailing_newline"], st.booleans())
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.recursive(leaves, nested, max_leaves=6), whitespace, st.booleans())
def test_any_template_agrees_with_jinja(scratch, template, options, maybe):
    arguments = ARGUMENTS | {"maybe": maybe}
    assert read(scratch, template, f"**{options}", f"**{arguments}") == rendered(template, arguments, **options)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("a{% if x %} long one{% else %} short{% endif %}", "a short?"),
        ("a{% for who in people %} {{ who }}{% endfor %} b", "a? b"),
        ('{% set t = "long one" %}{% if x %}{% set t = "short" %}{% endif %}{{ t }}', "short?"),
        ("{% extends layout %}dropped{% block a %}mine{% endblock %}", "??"),
        ('{% extends "main.j2" %}', "?"),
        ("{% macro down(n) %}a{{ down(n) }}{% endmacro %}{{ down(1) }}", "a?"),
        ('{% set _ = rules.append("x") %}a{% for r in rules %}{{ r }}{% endfor %}', "a??"),
        ("{% for r in rules %}{{ r }}{% break %}{% endfor %}", "??"),
        ("{{ who | truncate(2) }} {{ shop.owner }}", "? ?"),
        ("{% assign a = 1 %}Hi {{ who }}, {{#if b}}c{{/if}}", "?Hi you, ?c?"),
        ("a {% if x %}{{ b", "a ?{{ b"),
    ],
)
def test_what_is_not_certain_is_a_hole(scratch, template, expected):
    assert read(scratch, template) == expected


def test_a_block_may_span_literals_and_each_piece_keeps_its_own(scratch):
    code = f"""
        import jinja2
        source = (
            "first {{% if yes %}}kept "
            f"{{user}} second {{{{% else %}}}}dropped"
            "{{% endif %}} third"
        )
        {CALL.format("jinja2.Template(source).render(yes=True)")}
    """
    (text,) = request_of(scratch, {"app.py": code}).system
    assert shown(text) == "first kept ? second  third"
    first = text.pieces[0].span.line
    assert [piece.span.line - first for piece in text.pieces] == [0, 0, 1, 2]


def test_a_hole_shows_its_placeholder(scratch):
    (prompt,) = inventory_of(
        scratch, {"prompts/system.j2": "You are a support agent.{# a #} Always help {{ user.name | e -}}  kindly."}
    ).prompts
    assert [hole.source for hole in prompt.text.holes] == ["{{ user.name | e -}}"]


def test_macros_that_multiply_are_not_followed_for_ever(scratch):
    macros = "".join(f"{{% macro m{n + 1}() %}}{{{{ m{n}() }}}}{{{{ m{n}() }}}}{{% endmacro %}}" for n in range(40))
    assert set(read(scratch, "{% macro m0() %}a{% endmacro %}" + macros + "{{ m40() }}")) == {"a", "?"}


FILLER = "It is important to note that refunds take a week. I would like you to ask in order to be sure."
LEAN = "Refunds take a week. Ask to be sure."


@pytest.mark.parametrize(
    "template",
    [
        '{% extends "base.j2" %}{% block a %}\n@\n{% endblock %}',
        '{% extends "base.j2" %}{% block b %}\n@\n{% endblock %}{% block a %}First.{% endblock %}',
        "You help{% if yes %} kindly{% endif %}. @\n",
        "You help.{# It is a note. #}\n{% if yes -%}\n@\n{%- endif %}\n",
        "{% if no %}It is important to note nothing.{% endif %}You help.\n@\n",
        "{% macro rule() %}\n@\n{% endmacro %}You help.\n{{ rule() }}",
        "You help.\n{% for rule in unknown %}\n@\n{% endfor %}",
    ],
)
def test_a_fix_changes_only_the_text_that_is_sent(scratch, template):
    scratch.write(OTHERS | {"main.j2": template.replace("@", FILLER), "app.py": app()})
    scratch.run("--fix", "--unsafe-fixes", "--select", "filler-text")
    assert (scratch.path / "main.j2").read_text() == template.replace("@", LEAN)
