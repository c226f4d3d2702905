"""`check --since`, and the `token-growth` rule beyond its examples."""

import subprocess
import sys

import pytest
from samples import BLOATED, LONG, agent_with, call, prose, tool
from test_pre_commit import commit_with  # noqa: F401
from test_versions import AGENT, commit, every_file, texts


def news(scratch, *arguments):
    findings = scratch.findings("--since", "HEAD", *arguments)
    return [(each["rule"], each["path"]) for each in findings if each["severity"] != "hint"]


@pytest.fixture
def legacy(scratch):
    """A project that already has findings."""
    commit(scratch, {"a.py": BLOATED, "broken.py": b'SYSTEM_PROMPT = "You are a caf\xe9 agent."\n'})
    assert scratch.run().code == 1
    return scratch


def test_old_findings_pass_and_new_ones_fail(legacy):
    outcome = legacy.run("--since", "HEAD")
    assert outcome.code == 0 and "2 no worse than in HEAD" in outcome.out
    legacy.write({"b.py": BLOATED})
    before = every_file(legacy.path)
    assert news(legacy) == news(legacy, "--no-cache") == [("oversized-prompt", "b.py")]
    assert news(legacy, "a.py") == [] and every_file(legacy.path) == before


def test_a_worse_finding_fails_and_a_better_one_passes(legacy):
    [finding] = legacy.write({"a.py": BLOATED.replace("agent.", "agent. Be kind.")}).findings("--since", "HEAD")
    assert finding["notes"][-1].startswith("worse than before, when it was ")
    assert news(legacy.write({"a.py": BLOATED.replace("You are a support agent.", "You help.")})) == []


def test_a_finding_is_followed_through_a_move_and_a_rename(legacy):
    (legacy.path / "a.py").unlink()
    assert news(legacy.write({"lib/b.py": f'\n\nMY_SYSTEM_PROMPT = """{LONG[:-30]}"""\n'})) == []


def test_a_new_importer_makes_an_untouched_constant_a_finding(scratch):
    commit(scratch, {"texts.py": f'TEXT = """{prose(40)}"""\n'})
    assert news(scratch.write({"agent.py": AGENT})) == [("oversized-prompt", "texts.py")]


def test_a_new_limit_applies_to_both_sides(scratch):
    commit(scratch, {"agent.py": AGENT, "texts.py": texts(9)})
    assert news(scratch) == news(scratch.write({"promptlint.toml": "limits.prompt = 50"})) == []


def test_growth_is_reported_once_and_past_the_allowance(scratch):
    commit(scratch, {"one.py": AGENT, "two.py": AGENT, "texts.py": texts(5)})
    assert news(scratch.write({"texts.py": texts(15)})) == [("token-growth", "texts.py")]
    assert "token-growth" not in scratch.rules()
    assert news(scratch.write({"promptlint.toml": "limits.growth = 400"})) == []
    assert news(scratch.write({"promptlint.toml": "limits.growth-percent = 300"})) == []


def test_a_tool_that_is_newly_sent_is_growth_of_the_request(scratch):
    spare = f"SPARE = {tool('refund', prose(3), parameters=5)!r}\n"
    commit(scratch, {"a.py": spare + agent_with([tool("find")])})
    scratch.write({"a.py": spare + agent_with([tool("find")]).replace("tools=TOOLS", "tools=[*TOOLS, SPARE]")})
    [finding] = scratch.findings("--since", "HEAD", "--select", "token-growth")
    assert finding["notes"][0].startswith("added the most: refund ")


def test_accepted_growth_stays_accepted(scratch):
    commit(scratch, {"agent.py": AGENT, "texts.py": texts(5)})
    assert news(scratch.write({"texts.py": "# promptlint: ignore[token-growth] new regions\n" + texts(15)})) == []
    commit(scratch)
    assert scratch.run().code == 0


def test_only_new_findings_are_fixed(scratch):
    padded = call("system=P", f'P = """\n{prose(12, margin=24)}\n"""')
    commit(scratch, {"old.py": padded})
    scratch.write({"new.py": padded}).run("--since", "HEAD", "--fix", "--unsafe-fixes")
    assert (scratch.path / "old.py").read_text() == padded != (scratch.path / "new.py").read_text()


def test_as_a_git_hook_from_the_first_commit_on(scratch):
    scratch.git("init", check=True)
    hook = scratch.write({".git/hooks/pre-commit": f"#!/bin/sh\nexec '{sys.executable}' -m promptlint --since HEAD\n"})
    (hook.path / ".git/hooks/pre-commit").chmod(0o755)
    commit(scratch, {"agent.py": AGENT, "texts.py": texts(5)})
    blocked = scratch.write({"texts.py": texts(15)}).git("commit", "-am", "grow")
    assert blocked.returncode == 1 and "token-growth" in blocked.stderr


def test_a_warm_run_loads_no_parser(legacy):
    legacy.write({"a.py": BLOATED + "\n"})
    script = "import sys; from promptlint.cli.main import run; run(['--since', 'HEAD']); print('libcst' in sys.modules)"
    runs = [subprocess.run([sys.executable, "-c", script], capture_output=True, text=True) for _ in range(2)]
    assert [each.stdout.split()[-1] for each in runs] == ["True", "False"]


def test_a_pull_requests_merge_in_a_clone_of_depth_two(legacy, tmp_path, monkeypatch):
    legacy.git("checkout", "-b", "topic", check=True)
    commit(legacy, {"b.py": BLOATED})
    commit(legacy, {"notes.md": "Hello"})
    legacy.git("checkout", "main", check=True)
    commit(legacy, {"c.py": BLOATED})
    legacy.git("merge", "topic", "-m", "merge", check=True)
    legacy.git("clone", "--depth=2", legacy.path.as_uri(), tmp_path / "clone", check=True)
    monkeypatch.chdir(tmp_path / "clone")
    assert news(legacy, "--since", "HEAD^1") == [("oversized-prompt", "b.py")]


def test_a_file_over_the_size_limit_is_no_news(scratch):
    commit(scratch, {"huge.py": b"#" * (16 * 2**20 + 1)})
    assert scratch.rules() == ["unreadable-file"] and news(scratch) == []


def test_with_pre_commit(scratch, commit_with):  # noqa: F811
    commit(scratch, {"old.py": BLOATED})
    try_commit = commit_with("promptlint, args: [--since, HEAD]")
    assert try_commit({"lean.py": "x = 1\n"}).returncode == 0
    blocked = try_commit({"new.py": BLOATED})
    assert blocked.returncode == 1 and "new.py" in blocked.stderr and "old.py" not in blocked.stderr
