"""Config, rule selection, and which files are looked at."""

import pytest
from samples import BLOATED, LEAN, LONG, call

import promptlint.project.walk


def paths(scratch, *arguments):
    return [finding["path"] for finding in scratch.findings(*arguments)]


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ("selct = []", "unknown key `selct`; did you mean `select`?"),
        ('select = "oversized-prompt"', "`select`: expected `array`"),
        ('ignore = ["oversize-prompt"]', "`ignore`: unknown rule `oversize-prompt`; did you mean `oversized-prompt`?"),
        ('per-file-ignores."a.py" = ["nope"]', "`per-file-ignores.a.py`: unknown rule `nope`"),
        ('limits.prompt = "many"', "`limits.prompt`: expected `int`"),
        ("limits.prompt = -1", "`limits.prompt`"),
        ("limits.promt = 5", "unknown key `limits.promt`; did you mean `prompt`?"),
        ('exclude = ["!"]', "`exclude`"),
        ("calls-per-day = 0", "`calls-per-day`"),
        ("select = [", "Invalid"),
    ],
)
def test_bad_config_names_file_and_key(scratch, config, named):
    outcome = scratch.write({"pyproject.toml": f"[tool.promptlint]\n{config}\n"}).run("--exit-zero")
    assert (outcome.code, outcome.out) == (2, "")
    assert "pyproject.toml" in outcome.err and named in outcome.err


def test_nearest_config_wins_unless_a_flag_says_otherwise(scratch):
    scratch.write({"src/a.py": BLOATED, "pyproject.toml": "[tool.promptlint.limits]\nprompt = 5000", "strict.toml": ""})
    assert scratch.run("src").code == 0
    assert scratch.run("src", "--isolated").code == 1
    assert scratch.run("src", "--config", "strict.toml").code == 1
    assert scratch.write({"promptlint.toml": b"\xef\xbb\xbflimits.prompt = 100\r\n"}).run("src").code == 1


def test_selection(scratch):
    scratch.write({"a.py": BLOATED, "b.py": "SYSTEM_PROMPT = ('You are a bot.'\n"})
    both = ["oversized-prompt", "unreadable-file"]
    assert scratch.rules() == both
    assert scratch.rules("--select", "oversized-*") == scratch.rules("--ignore", "unreadable-file") == both[:1]
    scratch.write({"promptlint.toml": 'ignore = ["oversized-prompt"]'})
    assert scratch.rules() == both[1:]
    assert scratch.rules("--select", "ALL") == scratch.rules("--extend-select", "oversized-prompt") == both
    assert "--select: unknown rule" in scratch.run("--select", "nope").err


def test_per_file_ignores(scratch):
    config = 'per-file-ignores."legacy/" = ["oversized-prompt"]'
    assert paths(scratch.write({"legacy/a.py": BLOATED, "b.py": BLOATED, "promptlint.toml": config})) == ["b.py"]


def test_walk_skips_what_is_not_the_projects_own(scratch):
    skipped = ["env/a.py", "tests/a.py", "test_a.py", "node_modules/a.py", "built/a.py", "vendor/a.py"]
    scratch.write(dict.fromkeys([*skipped, "a.py"], BLOATED))
    scratch.write({"env/pyvenv.cfg": "", ".gitignore": b"!\r\nbuilt/\r\n", "promptlint.toml": 'exclude = ["./vendor"]'})
    assert paths(scratch) == ["a.py", "built/a.py"]
    scratch.git("init")
    assert paths(scratch) == ["a.py"]
    assert paths(scratch, "--exclude", "a.py") == []
    assert paths(scratch, *skipped) == sorted(skipped)
    assert paths(scratch, "--force-exclude", "a.py", *skipped[1:]) == ["a.py"]


def test_findings_do_not_depend_on_batching(scratch):
    scratch.write(
        {
            "promptlint.toml": "",
            "texts.py": f'TEXT = """{LONG}"""\n',
            "agent.py": call("system=TEXT", "from texts import TEXT"),
            "sub/promptlint.toml": "limits.prompt = 5000",
            "sub/b.py": BLOATED,
        }
    )
    one_by_one = [
        each for name in ("agent.py", "sub/b.py", "texts.py") for each in scratch.findings("--force-exclude", name)
    ]
    assert one_by_one == scratch.findings()
    assert [finding["path"] for finding in one_by_one] == ["texts.py"]


def test_remembered_walk_sees_every_change(scratch, monkeypatch):
    monkeypatch.setattr(promptlint.project.walk, "SETTLE_NS", 0)
    scratch.write({"deep/er/a.py": BLOATED, ".gitignore": "nothing\n"}).git("init")
    assert paths(scratch) == paths(scratch) == ["deep/er/a.py"]
    assert paths(scratch.write({"deep/er/b.py": BLOATED})) == ["deep/er/a.py", "deep/er/b.py"]
    assert paths(scratch.write({".gitignore": "a.py\n"})) == ["deep/er/b.py"]
    assert paths(scratch.write({"deep/er/b.py": LEAN})) == []


def test_damaged_cache_changes_nothing(scratch):
    cold = scratch.write({"a.py": BLOATED}).run().out
    tables = [file for file in (scratch.path.parent / "cache").rglob("*") if file.is_file()]
    assert tables
    for file in tables:
        file.write_bytes(file.read_bytes()[:-3] + b"bad")
    assert scratch.run().out == scratch.run("--no-cache").out == cold


def test_third_party_rule(scratch, tmp_path, monkeypatch):
    scratch.write({"a.py": LEAN})
    plugin = """
        from promptlint.model import Finding
        from promptlint.rule import Rule

        def check(context):
            for prompt in context.inventory.prompts:
                yield Finding(severity="error", message="no prompts here", span=prompt.span)

        RULE = Rule(name="no-prompts", summary="A prompt exists", explanation="", check=check)
    """
    (tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert scratch.rules() == []
    scratch.write(
        {
            "../site/house_rules.py": plugin,
            "../site/house_rules-1.dist-info/METADATA": "Name: house-rules\nVersion: 1\n",
            "../site/house_rules-1.dist-info/entry_points.txt": "[promptlint.rules]\nhouse = house_rules\n",
        }
    )
    assert scratch.rules() == ["no-prompts"]
