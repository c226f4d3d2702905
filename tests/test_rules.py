"""Each rule's own examples, and what they cannot show: severity, wording and savings."""

import pytest
from samples import BLOATED, CHECKOUT, LONG, agent_with, call, listed, prose, tool

import promptlint

RULES = promptlint.rules()
EXAMPLES = [(rule.name, example) for rule in RULES.values() for example in rule.examples()]
ONE_BRANCH = 'for block in reply.content:\n    if block.type == "tool_use" and block.name == "find":\n        print(1)'


@pytest.mark.parametrize(("rule", "example"), EXAMPLES, ids=[f"{rule}: {example.title}" for rule, example in EXAMPLES])
def test_example(scratch, rule, example):
    if example.committed:
        for command in (["init"], ["add", "."], ["commit", "-m", "before"]):
            scratch.write(example.committed).git(*command, check=True)
    since = ["--since", "HEAD"] if example.committed else []
    findings = scratch.write(example.files).findings(*since)
    assert [finding["rule"] for finding in findings].count(rule) == example.flagged
    # A near miss proves nothing if its file did not even parse.
    assert rule == "unreadable-file" or "unreadable-file" not in [finding["rule"] for finding in findings]


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_rule_has_both_kinds_of_example(rule):
    assert {example.flagged for example in rule.examples()} == {True, False}


def test_docs_page_is_current(scratch):
    page = (CHECKOUT / "docs" / "rules.md").read_text(encoding="utf-8")
    assert page == scratch.run("rule", "--all").out, "run: promptlint rule --all > docs/rules.md"


def test_prompt_that_reaches_a_request(scratch):
    [finding] = scratch.write({"a.py": call("system=P", f'P = """# Role\nBe kind.\n# Regions\n{LONG}"""')}).findings()
    assert finding["severity"] == "warning"
    assert "on every request" in finding["message"] and "per 1,000 requests" in finding["message"]
    assert finding["saving"] == 0
    assert finding["notes"][0].startswith("heaviest sections: Regions ")


def test_prompt_that_reaches_no_request_makes_no_such_claim(scratch):
    [finding] = scratch.write({"a.py": BLOATED}).findings()
    assert finding["severity"] == "warning"
    assert "every request" not in finding["message"]


def test_prompt_known_by_wording_alone_is_a_hint(scratch):
    scratch.write({"a.py": f'PROMPT = """{LONG}Never guess. Always answer briefly."""\n'})
    assert [finding["severity"] for finding in scratch.findings()] == ["hint"]
    assert scratch.run().code == 0


def test_cached_prompt_is_a_hint_at_the_cache_rate(scratch):
    blocks = 'system=[{"type": "text", "text": P, "cache_control": {"type": "ephemeral"}}]'
    [finding] = scratch.write({"a.py": call(blocks, f'P = """{LONG}{prose(60)}"""')}).findings(
        "--ignore", "repeated-text"
    )
    assert (finding["severity"], finding["cost"]["rate"]) == ("hint", "cache read")


def test_composed_prompt_is_judged_once_at_its_heaviest_part(scratch):
    parts = f'HEAVY = """{LONG}"""\nLIGHT = """{prose(30)}"""\n'
    scratch.write({"parts.py": parts, "a.py": call("system=LIGHT + HEAVY", "from parts import HEAVY, LIGHT")})
    [finding] = scratch.findings("--select", "oversized-prompt")
    assert (finding["path"], finding["subject"]) == ("parts.py", "HEAVY")
    assert finding["tokens"] > 1200


def test_estimate_warns_only_beyond_its_error(scratch):
    scratch.write({"a.py": BLOATED, "promptlint.toml": "limits.prompt = 500"})
    [finding] = scratch.findings("--model", "some-local-model")
    assert (finding["severity"], finding["estimated"], finding["cost"]) == ("warning", True, None)
    scratch.write({"promptlint.toml": f"limits.prompt = {finding['tokens'] - 1}"})
    assert [finding["severity"] for finding in scratch.findings("--model", "some-local-model")] == ["hint"]


def test_exact_count_warns_from_one_token_over(scratch):
    [finding] = scratch.write({"a.py": BLOATED}).findings("--model", "gpt-4o")
    scratch.write({"promptlint.toml": f"limits.prompt = {finding['tokens'] - 1}"})
    assert scratch.run("--model", "gpt-4o").code == 1
    scratch.write({"promptlint.toml": f"limits.prompt = {finding['tokens']}"})
    assert scratch.findings("--model", "gpt-4o") == []


def test_long_description_is_one_finding_whichever_rule_runs(scratch):
    scratch.write({"tools.json": listed([tool("find", prose(60))])})
    assert scratch.rules("--ignore", "always-on-tools") == ["verbose-tool-description"]
    assert scratch.rules("--select", "oversized-tool") == ["oversized-tool"]


def test_tokens_over_a_limit_are_no_saving(scratch):
    scratch.write({"tools.json": listed([tool("find", prose(30), parameters=60)])})
    findings = {
        finding["rule"]: finding for finding in scratch.findings("--select", "oversized-tool,verbose-tool-description")
    }
    assert len(findings) == 2
    assert findings["oversized-tool"]["saving"] == 0


@pytest.mark.parametrize(("words", "severity"), [(501, "hint"), (749, "hint"), (750, "warning")])
def test_a_default_limit_warns_from_one_and_a_half_times(scratch, words, severity):
    [finding] = scratch.write({"a.py": call(f'system="{" word" * words}"')}).findings(
        "--model", "gpt-4o", "--select", "oversized-prompt"
    )
    assert (finding["tokens"], finding["severity"]) == (words, severity)
    assert scratch.write({"promptlint.toml": "limits.prompt = 500"}).run("--model", "gpt-4o").code == 1


def test_trimming_an_unused_tool_saves_nothing_more(scratch):
    scratch.write({"a.py": agent_with([tool("find"), tool("refund", prose(20))], after=ONE_BRANCH)})
    findings = {finding["rule"]: finding for finding in scratch.findings()}
    assert findings["unused-tool"]["saving"] == findings["unused-tool"]["tokens"]
    assert findings["verbose-tool-description"]["saving"] == 0


def test_forced_tool_is_structured_output(scratch):
    forced = ', tool_choice={"type": "tool", "name": "invoice"}'
    assert scratch.write({"a.py": agent_with([tool("invoice")], forced, "print(reply.usage)")}).findings() == []


def test_last_turn_may_forbid_the_tools_that_earlier_turns_use(scratch):
    last = 'anthropic.Anthropic().messages.create(model="m", messages=[], tools=TOOLS, tool_choice={"type": "none"})'
    assert scratch.write({"a.py": agent_with([tool("find")], after=f"{ONE_BRANCH}\n{last}")}).findings() == []
    scratch.write({"a.py": agent_with([tool("find")], ', tool_choice={"type": "none"}')})
    assert scratch.rules() == ["unused-tool"]


def test_many_tools_are_a_hint_and_very_heavy_ones_a_warning(scratch):
    [finding] = scratch.write({"a.py": agent_with([tool(f"find_{n}") for n in range(7)])}).findings()
    assert (finding["rule"], finding["severity"]) == ("always-on-tools", "hint")
    scratch.write({"a.py": agent_with([tool(f"find_{n}", parameters=20) for n in range(40)])})
    assert [(finding["rule"], finding["severity"]) for finding in scratch.findings("--ignore", "uncached-prefix")] == [
        ("always-on-tools", "warning")
    ]


def test_one_list_in_two_requests_is_one_finding(scratch):
    again = 'handle(reply, anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", messages=[], tools=TOOLS))'
    scratch.write({"a.py": agent_with([tool(f"find_{n}") for n in range(7)], after=again)})
    assert scratch.rules() == ["always-on-tools"]


def test_unreadable_files_do_not_stop_the_others(scratch):
    scratch.write(
        {
            "syntax.py": 'SYSTEM_PROMPT = ("You are a support agent."\n',
            "bytes.py": b'SYSTEM_PROMPT = "You are a caf\xe9 agent."\n',
            "broken.yaml": 'system_prompt: "You are a support agent.\n',
            "special.py": f'SYSTEM_PROMPT = """{LONG}<|endoftext|>"""\n',
        }
    )
    assert {
        finding["path"]: (finding["rule"], finding["severity"]) for finding in scratch.findings("--model", "gpt-4o")
    } == {
        "syntax.py": ("unreadable-file", "warning"),
        "bytes.py": ("unreadable-file", "warning"),
        "broken.yaml": ("unreadable-file", "hint"),
        "special.py": ("oversized-prompt", "warning"),
    }
    assert scratch.run("broken.yaml").code == 1
    assert scratch.run("--force-exclude", "broken.yaml").code == 0
