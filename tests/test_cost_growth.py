"""`cost-growth` and `diff`, where a request's cost changes and its text does not."""

import pytest
from samples import prose, tool
from test_versions import commit

MARKER = ', "cache_control": {"type": "ephemeral"}'
CHAT = f'''
import anthropic
from datetime import datetime

POLICY = """{prose(70)}"""
history = []
while question := input():
    history.append({{"role": "user", "content": question}})
    reply = anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        system=[{{"type": "text", "text": POLICY{MARKER}}}],
        messages=history[-7:],
    )
    history.append({{"role": "assistant", "content": reply.content}})
'''
CACHED_CHAT = CHAT.replace("history[-7:],", 'history, cache_control={"type": "ephemeral"},')
SEARCH = {"type": "tool_search_tool_regex_20251119", "name": "tool_search_tool_regex"}
DEFERRED = [SEARCH, *(tool(f"find_{index}", parameters=6) | {"defer_loading": True} for index in range(9))]
TOOLS = f"""
import anthropic

messages = [{{"role": "user", "content": input()}}]
anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", tools={DEFERRED}, messages=messages)
"""


def growth(scratch, before, after):
    commit(scratch, {"agent.py": before})
    assert after != before
    findings = scratch.write({"agent.py": after}).findings("--since", "HEAD")
    return [finding for finding in findings if finding["rule"] == "cost-growth"]


@pytest.mark.parametrize(
    ("before", "old", "new", "reason"),
    [
        (CHAT, MARKER, "", "were read from the cache, and now none are"),
        (CHAT, '"text": POLICY', '"text": f"{datetime.now()} {POLICY}"', "were read from the cache, and now none are"),
        (CHAT, "sonnet-4-6", "opus-5", "it was on claude-sonnet-4-6, and is now on claude-opus-5"),
        (CHAT, "history[-7:]", "history", "it sent the last 7 messages, and now sends the whole history"),
        (CACHED_CHAT, ' cache_control={"type": "ephemeral"},', "", "its history is no longer read from the cache"),
        (CACHED_CHAT, "messages=history,", "messages=history[-30:],", "now sends the last 30 messages"),
        (TOOLS, ", 'defer_loading': True", "", "9 tools are no longer deferred"),
    ],
    ids=["marker", "clock", "model", "bound", "history marker", "window", "deferral"],
)
def test_a_dearer_request_fails_the_commit(scratch, before, old, new, reason):
    [finding] = growth(scratch, before, before.replace(old, new))
    assert finding["severity"] == "warning" and reason in finding["notes"][0]
    [change] = [change for change in scratch.run("diff", "--output-format", "json").json["changes"] if change["reason"]]
    assert (change["kind"], change["status"]) == ("request", "changed") and reason in change["reason"]
    assert reason in scratch.run("diff").out


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import anthropic", "# A remark.\nimport anthropic"),
        ("sonnet-4-6", "sonnet-4-5"),
        ('POLICY = """', f'POLICY = """{"More words here. " * 900}'),
        (f"{MARKER}}}]", f'{MARKER}}}, {{"type": "text", "text": "{"More words here. " * 400}"}}]'),
    ],
    ids=["comment", "same price", "text in the cached block", "text after it"],
)
def test_text_and_harmless_edits_are_not_its_business(scratch, old, new):
    assert growth(scratch, CHAT, CHAT.replace(old, new)) == []


def test_a_saving_is_listed_and_passes(scratch):
    assert growth(scratch, CHAT.replace(MARKER, ""), CHAT) == []
    assert "are now read from the cache" in scratch.run("diff").out


def test_a_value_that_may_never_change_is_only_a_hint(scratch):
    after = CHAT.replace('"text": POLICY', '"text": f"{elsewhere.greeting()} {POLICY}"')
    assert "warning" not in [finding["severity"] for finding in growth(scratch, CHAT, after)]


def test_the_allowance_can_be_raised_and_a_cost_accepted(scratch):
    dearer = CHAT.replace("sonnet-4-6", "opus-5")
    assert growth(scratch, CHAT, dearer)
    scratch.write({"promptlint.toml": "limits.cost-growth-percent = 200"})
    assert "cost-growth" not in scratch.rules("--since", "HEAD")
    accepted = dearer.replace("    reply =", "    # promptlint: ignore[cost-growth] better answers\n    reply =")
    scratch.write({"promptlint.toml": "", "agent.py": accepted})
    assert not {"cost-growth", "unused-suppression"} & set(scratch.rules("--since", "HEAD"))
