"""Odd and hostile repositories: what they hold stays text, stays inside them, and ends in good time."""

import json
import os
import re
import signal
import subprocess
import sys

import logs
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec
from samples import BLOATED, LONG, json_prompt, prose

from promptlint.project.globs import Globs, is_glob

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and signals")

# Clears the screen, opens an element, links, mentions, and gives GitHub's runner a command in both its syntaxes.
NASTY = "\x1b[2J\x9b\u202e<img>[a](b)@all\r\n::error::##[error]"


@pytest.fixture
def nasty(scratch):
    """Every name that can reach the output is `NASTY`."""
    odd_tool = {
        "name": NASTY,
        "description": NASTY + prose(30),
        "input_schema": {"properties": {NASTY: {"type": NASTY}}},
    }
    system = f"# {NASTY}\n{LONG}\n# b{NASTY}\n{LONG}"
    body = {"name": NASTY, "model": NASTY, "system": system, "messages": [], "tools": [odd_tool, odd_tool]}
    turns = [
        logs.turn(n, at=n, session=NASTY, model=model, calls=[NASTY], write=9000, line={"cwd": NASTY})
        for n, model in enumerate([logs.SONNET, NASTY, logs.SONNET + NASTY])
    ]
    scratch.git("init")
    scratch.git("commit", "--allow-empty", "-m", "start")
    scratch.write(
        {
            "body.json": json.dumps(body),
            f"{NASTY}.json": json.dumps(body | {"model": logs.SONNET}),
            "::error::a.py": f"# promptlint: ignore[\x1b<img>]\nx = 1\n{BLOATED}".encode(),
            f"{NASTY}/CLAUDE.md": "A sentence of advice. " * 600,
            "CLAUDE.md": f"# {NASTY}\n@../\x1b<img>.md\n{'A sentence of advice. ' * 600}".encode(),
            ".mcp.json": json.dumps({"mcpServers": {NASTY: {"command": "none"}}}),
            ".claude/skills/a/SKILL.md": f"---\nname: {json.dumps(NASTY)}\ndescription: {'Word. ' * 400}\n---\nHi.",
            "log.jsonl": logs.lines([*turns, logs.exchange(9, [odd_tool], uncached=5)]),
        }
    )
    scratch.git("add", ".")
    scratch.git("commit", "-m", NASTY, "--author", "\x1b[2J <a@example.com>")
    return scratch


@posix_only
def test_what_a_repository_says_stays_text(nasty):
    formats = {
        "check --show-hints --usage log.jsonl": ("full", "concise", "github", "json", "sarif"),
        "report --all --usage log.jsonl": ("text", "markdown", "html", "json"),
        "usage log.jsonl --all": ("text", "markdown", "html", "json"),
        "count body.json": ("text", "json"),
        "count body.json ::error::a.py": ("text",),
        "diff HEAD~": ("text", "markdown", "json"),
        "history body.json -p": ("text",),
        "simulate body.json": ("text",),
        "check --show-files": ("full",),
        "check --add-ignores": ("full",),
    }
    faults = []
    for command, format_ in [(command, each) for command, listed in formats.items() for each in listed]:
        outcome = nasty.run(*command.split(), "--output-format", format_)
        output = outcome.out + outcome.err
        assert "error" in output, command
        active = "[\x1b\x9b\u202e\r]" + {
            "markdown": r"|<img|\]\(b|@all|##\[|^\s*::",
            "html": "|<img",
            "github": r"|^(?!::\w+ title=promptlint ).",
        }.get(format_, r"|^\s*::|##\[")
        faults += [(command, format_, found) for found in re.findall(f".{{0,40}}(?:{active})", output, re.M)[:1]]
    assert not faults, "\n".join(map(repr, faults))


@posix_only
def test_nothing_outside_the_repository_is_read(scratch):
    outside = scratch.path.parent / "outside"
    secret = f"You are private. {LONG}"
    scratch.write(
        {
            "../outside/system_prompt.md": secret,
            "../outside/texts.py": f"TEXT = {secret!r}",
            "../outside/ignore": "*",
            ".git/HEAD": "",
            "a.py": "from texts import TEXT\n"
            + "".join(
                f"client.messages.create(model='m', messages=m, system={text})\n"
                for text in ("TEXT", "open('../outside/system_prompt.md').read()", "open('link.md').read()")
            ),
            "prompts/system.j2": "You are a support agent. {% include '../../outside/system_prompt.md' %}",
            "CLAUDE.md": f"@link.md @out/system_prompt.md @{outside}/system_prompt.md",
            ".gemini/settings.json": '{"context": {"fileName": "../outside/system_prompt.md"}}',
            "memory/MEMORY.md": "Hi.",
        }
    )
    for link in ("link.md", "AGENTS.md", "prompts/system_prompt.md", "memory/note.md"):
        os.symlink(outside / "system_prompt.md", link)
    for link, target in {"out": "", ".claude": "", "texts.py": "texts.py", ".gitignore": "ignore"}.items():
        os.symlink(outside / target, link)
    report = scratch.run("report", ".", "memory", "--output-format", "json").json
    assert len(report["requests"]) == 3
    assert max(each["tokens"] for kind in ("prompts", "context", "requests") for each in report[kind]) < 200


@posix_only
@pytest.mark.parametrize("log", ["../log.jsonl", "{outside}/log.jsonl", "link.jsonl", "*.jsonl", "out", "pipe"])
def test_a_config_names_no_log_outside_the_repository(scratch, log):
    outside = scratch.path.parent
    config = f'usage = ["{log.format(outside=outside)}"]'
    scratch.write({"../log.jsonl": logs.lines([logs.turn(1, uncached=5)]), "promptlint.toml": config})
    os.symlink(outside / "log.jsonl", "link.jsonl")
    os.symlink(outside, "out")
    os.mkfifo("pipe")
    outcome = scratch.run()
    assert outcome.code == 2 and "--usage" in outcome.err
    assert scratch.run("--isolated", "--usage", "../log.jsonl").code == 0


@posix_only
def test_a_config_that_links_out_of_the_repository_is_refused(scratch):
    scratch.write({".git/HEAD": "", "../other.toml": "private = 1"})
    os.symlink("../other.toml", "promptlint.toml")
    outcome = scratch.run()
    assert outcome.code == 2 and "link out of" in outcome.err and "private =" not in outcome.err


@posix_only
def test_pipes_and_loops_of_links_are_passed_by(scratch):
    log = logs.lines([logs.turn(1, uncached=5)])
    scratch.write({".git/HEAD": "", "a.py": BLOATED, "promptlint.toml": 'usage = ["**/*.log"]', "x/y/a.log": log})
    for name in ("x.py", "CLAUDE.md", ".gitignore", "pyproject.toml"):
        os.mkfifo(name)
    os.makedirs(".claude/rules")
    for link, target in {"b": ".", "c": ".", "d.py": "d.py", ".claude/rules/e": "."}.items():
        os.symlink(target, link)
    outcome = scratch.spawn("--output-format", "json", timeout=60)
    assert [each["path"] for each in outcome.json["findings"] if each["severity"] != "hint"] == ["a.py"]


KEY = "system_prompt: You are a support agent.\n"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
PAST_A_LIMIT = {
    "content.yaml": ALIASES + "messages: [{role: system, content: *a60}]",
    "key.yaml": KEY + ALIASES + "? *a60\n: 1",
    "chain.yaml": KEY + "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300)),
    "brackets.yaml": "# promptlint: ignore[filler-text]\n" + KEY + "x: " + "[" * 20_000,
    "dots.toml": 'system_prompt = "You are a support agent."\n' + "a." * 100_000 + "a = 1",
    "brackets.toml": 'system_prompt = "You are a support agent."\nx = ' + "[" * 300 + "]" * 300,
    "prompts/system.j2": LONG + "{% if a %}Be brief." * 5000 + "{% endif %}" * 5000,
    "schema.py": f"""
        D = "{"word " * 20_000}"
        T = {{"name": "a", "description": "b", "input_schema": {{"type": "object", "enum": [{"D, " * 50}]}}}}
    """,
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_a_finding(scratch, name):
    (finding,) = scratch.write({name: PAST_A_LIMIT[name]}).findings(name, "--select", "unreadable-file")
    assert "past the limit" in finding["message"]


@pytest.mark.parametrize("text", ["x = " + "[" * 9000, "a." * 100_000 + "a = 1"], ids=["brackets", "dots"])
def test_a_config_past_the_limit_is_an_error(scratch, text):
    outcome = scratch.write({"promptlint.toml": text}).run()
    assert outcome.code == 2 and "past the limit" in outcome.err


def test_input_that_would_take_quadratic_time_or_worse(scratch):
    scratch.write(
        {
            ".git/HEAD": "",
            ".gitignore": "*a" * 20 + "*b.py\n",
            "a" * 60 + ".py": BLOATED,
            "a" * 60 + "b.py": BLOATED,
            "comments.py": "# promptlint: ignore[filler-text]\n" * 30_000 + "x = 1",
            "percent.py": f"client.messages.create(model='m', messages=m, system='You are %{'0' * 200_000}' % x)",
        }
    )
    outcome = scratch.spawn("--select", "oversized-prompt", "--model", "gpt-4o", "--output-format", "json", timeout=60)
    assert [each["path"] for each in outcome.json["findings"]] == ["a" * 60 + ".py", "percent.py"]


def test_count_reads_the_json_that_check_does(scratch):
    plain = json.dumps({"tools": [{"name": "a", "description": "See http://b, }", "input_schema": {}}]})
    scratch.write({"a.json": plain, "b.jsonc": f"// Tools\n{plain[:-2]}, /* more */ ],\n}}"})
    first, second = scratch.run("count", "a.json", "b.jsonc", "--output-format", "json").json["counts"]
    assert (second["kind"], second["tokens"]) == ("tools", first["tokens"])


def test_counts_that_an_export_rewrote_are_read(scratch):
    scratch.write({"a.jsonl": logs.lines([logs.turn(1, uncached=50.0), logs.message(2, uncached="7")])})
    assert scratch.run("usage", "a.jsonl", "--output-format", "json").json["totals"]["uncached_input_tokens"] == 57


@given(st.text("ab*?/", min_size=1, max_size=10), st.text("ab/", min_size=1, max_size=8))
@example("*a*[!a]*\\*", "aab*")
@example("*a*a*/b*b*", "aaa/bb")
@settings(max_examples=300)
def test_globs_with_many_stars_match_as_pathspec_does(pattern, path):
    assume(is_glob(pattern))
    expected = GitIgnoreSpec.from_lines([pattern], backend="simple").match_file(path)
    assert Globs("root", [pattern]).matches(os.path.join("root", "") + path) == expected


def test_a_damaged_or_unusable_cache_changes_no_result(scratch, monkeypatch):
    expected = scratch.write({"a.py": BLOATED, "CLAUDE.md": "Hi."}).findings()
    tables = [path for path in (scratch.path.parent / "cache").rglob("*") if path.is_file()]
    assert expected and tables
    for damage in (lambda data: data[: len(data) // 2], lambda data: data[:-1] + b"\xc1", lambda data: b""):
        for table in tables:
            table.write_bytes(damage(table.read_bytes()))
        assert scratch.findings() == expected
    monkeypatch.setenv("PROMPTLINT_CACHE_DIR", str(scratch.path / "a.py" / "cache"))
    assert scratch.findings() == expected


def start(*arguments, **options):
    command = [sys.executable, "-m", "promptlint", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def test_two_runs_at_once_agree(scratch):
    scratch.write({"a.py": BLOATED})
    runs = [start("--output-format", "json") for _ in range(2)]
    first, second = (json.loads(each.communicate()[0])["findings"] for each in runs)
    assert first and first == second == scratch.findings()


@posix_only
def test_a_closed_pipe_prints_no_traceback(scratch):
    process = start("rule")
    process.stdout.close()
    with process:
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@posix_only
def test_ctrl_c_prints_no_traceback(scratch):
    os.mkfifo("pipe")
    process = start("count", "pipe", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    # This opens once the other end has, so the command is then under way.
    with open("pipe", "wb"):
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)


@posix_only
def test_paths_that_are_not_plain_ascii(scratch):
    names = ["my prompts/é ü.PY", "A.JSON"] + ["caf\udce9/\udcff.py"] * (sys.platform == "linux")
    scratch.write({name: json_prompt() if "JSON" in name else BLOATED for name in names})
    for _ in ("cold", "warm"):
        assert sorted(each["path"] for each in scratch.findings("--select", "oversized-prompt")) == sorted(names)
    for command in ("check", "report -o out.html", "report", "check --output-format sarif", f"count {names[-1]}"):
        outcome = scratch.spawn(*command.split())
        assert outcome.code < 2 and not outcome.err
