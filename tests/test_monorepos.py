"""Each file gets its nearest config, so that the way in which files are named or batched never changes a verdict."""

import pytest
from samples import BLOATED

import promptlint

SILENT = 'ignore = ["oversized-prompt"]'
FILES = ["a.py", "quiet/b.py", "quiet/frozen.py", "quiet/loud/c.py", "strict/d.py", "strict/tests/e.py"]
FLAGGED = ["a.py", "quiet/loud/c.py", "strict/d.py", "strict/tests/e.py"]


def flagged(scratch, *arguments):
    return [finding["path"] for finding in scratch.findings(*arguments) if finding["rule"] == "oversized-prompt"]


@pytest.fixture
def monorepo(scratch):
    scratch.git("init")
    return scratch.write(
        dict.fromkeys([*FILES, "strict/frozen.py"], BLOATED)
        | {
            "quiet/promptlint.toml": SILENT,
            "quiet/loud/pyproject.toml": "[tool.promptlint]\nlimits.prompt = 10",
            "strict/pyproject.toml": '[tool.promptlint]\nexclude = ["frozen.py"]\ninclude = ["tests/"]',
        }
    )


@pytest.mark.parametrize("top", ["", "limits.tool = 900"], ids=["no config at the top", "a config at the top"])
def test_a_walk_and_every_batch_of_a_hook_agree(monorepo, top):
    if top:
        monorepo.write({"promptlint.toml": top})
    staged = [*FILES, "strict/frozen.py"]
    assert flagged(monorepo) == flagged(monorepo, "--force-exclude", *staged) == FLAGGED
    assert [path for file in staged for path in flagged(monorepo, "--force-exclude", file)] == FLAGGED
    assert flagged(monorepo, *FILES) == [path for file in FILES for path in flagged(monorepo, file)] == FLAGGED


def test_an_inner_config_replaces_the_outer_one(monorepo):
    monorepo.write({"promptlint.toml": SILENT})
    assert flagged(monorepo) == FLAGGED[1:]
    [inner] = [
        finding
        for finding in monorepo.findings()
        if finding["path"] == "quiet/loud/c.py" and "limit" in finding["message"]
    ]
    assert "(limit 10)" in inner["message"]
    assert monorepo.run("--output-format", "sarif").json["runs"][0]["results"]
    assert len([finding for finding in promptlint.check(".").findings if finding.rule == "oversized-prompt"]) == 3


def test_what_the_outer_config_or_a_flag_excludes_stays_excluded(monorepo):
    assert flagged(monorepo, "--exclude", "strict/tests") == FLAGGED[:-1]
    monorepo.write({"promptlint.toml": 'exclude = ["d.py", "quiet/"]'})
    assert flagged(monorepo) == flagged(monorepo, "--force-exclude", *FILES) == ["a.py", "strict/tests/e.py"]


def test_a_chosen_config_holds_everywhere(monorepo):
    assert "quiet/b.py" in flagged(monorepo, "--isolated")
    assert flagged(monorepo, "--config", "quiet/promptlint.toml") == []


def test_the_files_shown_are_those_checked(monorepo):
    shown = monorepo.run("--show-files").out.split()
    assert "strict/tests/e.py" in shown and "strict/frozen.py" not in shown


def test_a_fix_leaves_what_an_inner_config_excludes(scratch):
    tools = '[{"name": "find", "description": "Finds an order.", "input_schema": {"type": "object", "title": "Arguments of the tool that finds orders", "properties": {"order_id": {"type": "string", "title": "Order Id"}, "customer_name": {"type": "string", "title": "Customer Name"}}, "required": []}}]'  # noqa: E501
    scratch.write({"b/promptlint.toml": 'exclude = ["frozen.json"]', "b/frozen.json": tools, "b/tools.json": tools})
    scratch.run("--fix")
    assert (scratch.path / "b/frozen.json").read_text() == tools
    assert "Order Id" not in (scratch.path / "b/tools.json").read_text()


def test_an_inner_model_and_traffic_hold_in_every_command(scratch):
    scratch.git("init")
    scratch.write({"a.py": BLOATED, "b/b.py": BLOATED, "b/promptlint.toml": 'model = "gpt-4o"\ncalls-per-day = 10'})
    costs = {
        prompt["path"]: prompt["cost"] for prompt in scratch.run("report", "--output-format", "json").json["prompts"]
    }
    assert costs == {finding["path"]: finding["cost"] for finding in scratch.findings("--select", "oversized-prompt")}
    assert costs["b/b.py"]["model"] == "gpt-4o" != costs["a.py"]["model"] and costs["b/b.py"]["usd_per_day"]
    scratch.git("add", ".")
    scratch.git("commit", "-m", "start")
    assert scratch.run("diff", "--output-format", "json").json["changes"] == []
    assert scratch.findings("--since", "HEAD") == []


def test_packages_without_a_config_are_one_project(scratch):
    scratch.git("init")
    text = "Reply to the point, and keep to what the handbook says on the matter at hand. " * 80
    scratch.write(
        {
            "core/pyproject.toml": "",
            "core/wording.py": f"WORDS = {text!r}",
            "bot/pyproject.toml": "",
            "bot/main.py": "from core.wording import WORDS\nclient.messages.create(system=WORDS, messages=[])",
        }
    )
    assert flagged(scratch) == flagged(scratch, "--force-exclude", "core/wording.py") == ["core/wording.py"]
