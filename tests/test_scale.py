import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from promptlint.cost.prices import price_of
from promptlint.cost.scale import Scale
from promptlint.model import CacheMarker, Hole, Inventory, Piece, Prompt, Request, Span, Text, Tool
from promptlint.output.money import describe_cost
from promptlint.project.cache import Cache
from promptlint.project.config import Config
from promptlint.project.settings import Settings
from promptlint.providers.target import resolve
from promptlint.providers.wire import read_body

HERE = Span("/project/app/agent.py")
MODELS = ("claude-sonnet-4-6", "gpt-4o", "gemini-2.0-flash", "gemini-2.5-pro", "gemini-3.5-flash")
ON_SYSTEM = (CacheMarker("system", 0, HERE),)


def scale_of(*requests, **settings):
    return Scale(Config(root="/project", settings=Settings(**settings)), Cache(), Inventory(requests=requests))


def words(number):
    return Text.of(" ".join(["word"] * number), HERE)


def call(model, **fields):
    return Request(kind="call", name="call", span=HERE, model=model, prompts=(HERE,), **fields)


def tool(schema, **fields):
    return Tool(name="search", description=words(5), input_schema=schema, span=HERE, **fields)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("bedrock/converse/anthropic.claude-3-5-haiku-20241022-v1:0", "claude-3-5-haiku-latest"),
        ("vertex_ai/claude-opus-4-5@20251101", "claude-opus-4-5"),
        ("openrouter/anthropic/claude-sonnet-4.6", "claude-sonnet-4-6"),
        ("claude-sonnet-4-20250514", "claude-sonnet-4-0"),
        ("openai:GPT-4o", "gpt-4o"),
        ("azure/gpt-35-turbo", "gpt-3.5-turbo"),
        ("models/gemini-2.5-flash", "gemini-2.5-flash"),
    ],
)
def test_a_hosts_spelling_has_the_models_facts_and_a_price(written, plain):
    assert resolve(written).facts == resolve(plain).facts
    assert resolve(written).facts.confirmed
    assert price_of(resolve(written), Cache())


@pytest.mark.parametrize(("model", "tokenizer"), [("claude-opus-9", "claude-4.8"), ("gpt-9", "o200k_base")])
def test_an_unlisted_model_is_an_estimate_from_the_latest_and_has_no_price(model, tokenizer):
    request = call(model, system=(words(10),))
    scale = scale_of(request)
    assert scale.target(request).facts.tokenizer == tokenizer
    assert scale.request(request).total.estimated
    assert scale.cost(10, request) is None


def test_the_model_is_the_call_sites_then_the_configured_one_then_the_providers_default():
    named, unnamed = call("gpt-4o"), call(None, api="gemini")
    assert scale_of(model="o3").target(named).model == "gpt-4o"
    assert scale_of(model="o3").target(unnamed).model == "o3"
    assert scale_of().on_model("o3").target(named).model == "o3"
    assert (scale_of().target(unnamed).provider.name, scale_of().target(unnamed).assumed) == ("gemini", True)


def test_a_call_that_only_tests_a_key_does_not_set_the_projects_model():
    unnamed, working = call(None), call("gpt-4o")
    ping = replace(working, prompts=(), options={"max_tokens": 1})
    assert scale_of(working, unnamed).target(unnamed).model == "gpt-4o"
    assert scale_of(ping, unnamed).target(unnamed).model == scale_of(unnamed).target(unnamed).model != "gpt-4o"


def test_124_tokens_at_1000_calls_and_15_dollars_a_million():
    request = call("claude-opus-4-1")
    assert describe_cost(scale_of(request, calls_per_day=1000).cost(124, request)) == (
        "$1.86 per 1,000 requests ($1.86 a day, $55.80 a month), uncached, on claude-opus-4-1"
    )


def test_819_tokens_at_500_calls_set_for_a_path():
    request = call("claude-opus-4-5")
    assert scale_of(request, calls_per_day={"*": 9, "app/": 500}).cost(819, request).tokens_per_day == 409_500
    assert scale_of(request, calls_per_day={"jobs/": 500}).cost(819, request).per_day is None


def test_prices_follow_the_date_and_the_size_of_the_request():
    flash = resolve("gemini-3.6-flash")
    before, after = (price_of(flash, Cache(), day=day).at().uncached for day in ("2026-12-31", "2027-01-01"))
    assert after == 2 * before
    haiku = price_of(resolve("claude-haiku-5-5"), Cache(), day="2027-01-01")
    assert (haiku.at(100_000).uncached, haiku.at(100_001).uncached) == (0.1, 0.5)


@pytest.mark.parametrize(
    ("model", "markers", "start", "rate"),
    [
        ("claude-opus-5", ON_SYSTEM, (), "cache read"),
        ("claude-opus-5", (), (), "uncached"),
        ("claude-haiku-4-5", ON_SYSTEM, (), "uncached"),
        ("claude-opus-5", ON_SYSTEM, (Hole("now()", HERE, "call", "clock"),), "cache write"),
        ("gpt-4o", (), (), "cache read"),
        ("gpt-4o", (), (Hole("name", HERE),), "uncached"),
        ("gemini-2.5-pro", (), (), "uncached"),
    ],
)
def test_only_a_working_cache_is_priced_as_cached(model, markers, start, rate):
    text = Text((*start, *words(2500).parts))
    request = call(model, system=(text,), cache_markers=markers)
    prompt = Prompt(name="P", role="system", text=text, span=HERE, evidence="flow")
    assert scale_of(request).cost(100, prompt).rate == scale_of(request).cost(100, request).rate == rate


def test_what_follows_the_last_marker_is_paid_in_full():
    tail = Text((Piece(words(1000).literal, Span(HERE.path, 9)),))
    request = call("claude-opus-4-6", system=(words(5000), tail), cache_markers=ON_SYSTEM)
    scale = scale_of(request)
    cost = scale.cost(scale.request(request).total.tokens, request)
    assert cost.rate == "partly cached"
    assert cost.per_1000_requests == pytest.approx((5000 * 0.5 + 1000 * 5) / 1000, rel=0.03)


def test_deferred_and_optional_tools_are_not_always_on():
    plain = call("claude-sonnet-4-6", tools=(tool({}),))
    more = replace(plain, tools=(tool({}), tool({}, deferred=True)), optional_tools=(tool({}),))
    assert scale_of().request(more).total.tokens == scale_of().request(plain).total.tokens


def test_doubts_about_a_tool_carry_into_its_count():
    count = scale_of(model="gpt-4o").tool(tool({}, partial=True, estimated=True))
    assert str(count).startswith("at least ~")


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (
            "# Agent\nHi.\n## Rules\nBe kind.\n```\n# code\n```\n### More\nx\n## Style\nShort.",
            ["Agent", "Rules", "Style"],
        ),
        ("Intro.\n<rules>\n<a>x</a>\n</rules>\n<examples>\ny\n</examples>", ["Intro.", "<rules>", "<examples>"]),
        ("Rules:\n- be kind\n\n- be brief\nOutput format:\nJSON only", ["Rules", "Output format"]),
        ("**Outcomes** (pick one):\n- done\n- open\n**Style:**\nShort and plain.", ["Outcomes (pick one)", "Style"]),
        ("\nFirst thought.\n\nSecond thought.", ["First thought.", "Second thought."]),
    ],
)
def test_sections_cover_the_text(text, titles):
    sections = scale_of().sections(text, resolve("gpt-4o"))
    assert [section.title for section in sections] == titles
    assert "".join(text[section.start : section.end] for section in sections) == text


@pytest.mark.parametrize("model", MODELS)
def test_a_parameter_carries_the_definitions_that_it_uses(model):
    big = {"type": "object", "properties": {"x": {"type": "string", "description": words(200).literal}}}
    schema = {"properties": {"small": {"type": "string"}, "big": {"$ref": "#/$defs/Big"}}, "$defs": {"Big": big}}
    small, large = scale_of(model=model).parameters(tool(schema))
    assert 0 < small.count.tokens < 25
    assert 200 <= large.count.tokens < scale_of(model=model).tool(tool(schema)).tokens


KEYS = "type properties items anyOf required enum $ref $defs description title default const a".split()  # noqa: SIM905
BODY_KEYS = "messages input contents tools role content parts name function text type tool_choice system".split()  # noqa: SIM905
LEAVES = st.none() | st.booleans() | st.floats() | st.sampled_from(["object", "array", "#", "#/$defs/a", "\ud800", ""])


def objects(keys):
    values = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12)
    return st.dictionaries(keys, values)


@given(objects(st.sampled_from([*KEYS, 1, None])))
def test_any_schema_can_be_weighed(schema):
    for model in MODELS:
        scale = scale_of(model=model)
        assert scale.tool(tool(schema)).tokens >= 5
        assert all(each.count.tokens > 0 for each in scale.parameters(tool(schema)))


@given(objects(st.sampled_from(BODY_KEYS)))
def test_any_body_can_be_weighed(data):
    body = read_body({"input": "Hello", **data} | {"system": "Hi"})
    for target in map(resolve, MODELS):
        assert target.weigh_request(body.payload, scale_of().counter(target)).total.tokens > 0


def test_references_that_explode_are_cut_short():
    levels = {f"L{n}": {"properties": {key: {"$ref": f"#/$defs/L{n + 1}"} for key in "abcd"}} for n in range(30)}
    count = scale_of(model="gpt-4o").tool(tool({"$ref": "#/$defs/L0", "$defs": levels}))
    assert 10_000 < count.tokens < 1_000_000
