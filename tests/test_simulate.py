import pytest

# Dollars per token on claude-opus-4-5, and on claude-haiku-4-5 for the summary.
INPUT, WRITE, READ, OUTPUT = 5e-6, 6.25e-6, 0.5e-6, 25e-6
SMALL_INPUT, SMALL_OUTPUT = 1e-6, 5e-6
FIXED, USER, REPLY, TURNS, WINDOW, SUMMARY = 5000, 100, 300, 20, 4, 150
TURN = USER + REPLY


def simulate(scratch, *options, fixed=FIXED, model="claude-opus-4-5"):
    outcome = scratch.run("simulate", "--fixed", fixed, "--model", model, "--output-format", "json", *options)
    assert outcome.code == 0, outcome.err
    return outcome.json, {strategy["name"]: strategy for strategy in outcome.json["strategies"]}


def test_twenty_turns_match_their_closed_forms(scratch):
    _, strategies = simulate(scratch, "--summary-model", "claude-haiku-4-5")
    moves = TURNS - WINDOW - 1
    full = TURNS * (FIXED + USER) + TURN * TURNS * (TURNS - 1) // 2
    window = TURNS * (FIXED + USER) + TURN * (WINDOW * (WINDOW + 1) // 2 + moves * WINDOW)
    summary = window + moves * SUMMARY
    summarising = (moves * (50 + TURN) + (moves - 1) * SUMMARY) * SMALL_INPUT + moves * SUMMARY * SMALL_OUTPUT
    full_written = FIXED + USER + (TURNS - 1) * TURN
    window_written = FIXED + USER + WINDOW * TURN + moves * (WINDOW * TURN + USER)
    summary_written = window_written + moves * SUMMARY
    expected = {
        "full history, uncached": full * INPUT,
        "sliding window, uncached": window * INPUT,
        "window + summary, uncached": summary * INPUT + summarising,
        "full history, cached": full_written * WRITE + (full - full_written) * READ,
        "sliding window, cached": window_written * WRITE + (window - window_written) * READ,
        "window + summary, cached": summary_written * WRITE + (summary - summary_written) * READ + summarising,
    }
    costs = {name: strategy["total"]["cost_usd"] - TURNS * REPLY * OUTPUT for name, strategy in strategies.items()}
    assert costs == pytest.approx(expected)


def test_five_tool_calls_reread_a_40000_token_history_at_the_cache_rate(scratch):
    nothing_else = ("--user", 0, "--reply", 0, "--call", 0, "--result", 0)
    _, strategies = simulate(scratch, "--history", "40,000", "--tool-calls", 5, "--turns", 1, *nothing_else, fixed=0)
    total = strategies["full history, cached"]["total"]
    assert total["reread_tokens"] == total["cache_read_tokens"] == 200_000
    assert total["cost_usd"] == pytest.approx(200_000 * READ + 40_000 * WRITE)


def test_the_fewest_tokens_is_not_the_cheapest(scratch):
    document, strategies = simulate(scratch)
    assert (document["cheapest"], document["fewest_tokens"]) == ("full history, cached", "sliding window, cached")
    assert strategies["full history, cached"]["break_even_turn"] == 2
    assert strategies["sliding window, uncached"]["break_even_turn"] == WINDOW + 2


def test_an_expired_cache_is_paid_in_full_and_a_longer_one_is_not(scratch):
    document, strategies = simulate(scratch, "--pause", 10)
    assert strategies["full history, cached"]["total"]["cache_read_tokens"] == 0
    assert strategies["full history, cached"]["break_even_turn"] is None
    assert document["cheapest"] == "sliding window, uncached"
    first = simulate(scratch, "--pause", 10, "--ttl", "1h")[1]["full history, cached"]["turns"][0]
    assert first["cost_usd"] == pytest.approx((FIXED + USER) * 2 * INPUT + REPLY * OUTPUT)


def test_nothing_is_cached_below_the_minimum(scratch):
    total = simulate(scratch, fixed=500)[1]["sliding window, cached"]["total"]
    assert total["cache_read_tokens"] == total["cache_write_tokens"] == 0


def test_an_unknown_model_gets_tokens_and_no_price(scratch):
    document, _ = simulate(scratch, model="mystery")
    assert document["cheapest"] is None
    assert "$" not in scratch.run("simulate", "--fixed", 9, "--model", "mystery").out


def test_a_request_is_taken_from_the_project(scratch):
    assert "--fixed" in scratch.run("simulate").err
    call = 'client.messages.create(model="claude-haiku-4-5", system="{}", messages=[])\n'
    source = "import anthropic\nclient = anthropic.Anthropic()\n" + call.format("Hi") + call.format("Be kind to all")
    scratch.write({"agent.py": source})
    assert "(agent.py:4) on claude-haiku-4-5" in scratch.run("simulate").out
    assert "(agent.py:3)" in scratch.run("simulate", "--request", "agent.py:3").out
    assert "no request matches" in scratch.run("simulate", "--request", "other").err


def test_refuses_a_cache_lifetime_that_the_model_lacks(scratch):
    outcome = scratch.run("simulate", "--fixed", 5000, "--model", "claude-sonnet-4-6", "--ttl", "30m")
    assert (outcome.code, "5m or 1h" in outcome.err) == (2, True)
