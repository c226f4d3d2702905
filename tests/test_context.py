"""What each coding agent loads, as `promptlint report` and `check` show it."""

import pytest
from logs import lines, turn
from pytest import approx
from samples import prose

HEAVY = f"# Setup\nRun make.\n# Shipping\n{prose(130)}\n"
SKILL = "---\nname: ship\ndescription: Use when: an order is late.\n---\nLook the region up first.\n"


def report(scratch, *arguments):
    outcome = scratch.run("report", "--no-compare", "--output-format", "json", *arguments)
    assert outcome.code == 0, outcome.err
    return outcome.json


def loads(scratch, agent="Claude Code", *arguments):
    """Whether the agent always loads each file that it loads at all."""
    return {
        each["path"] + "#description" * (each["kind"] == "description"): load["always_loaded"]
        for each in report(scratch, *arguments)["context"]
        for load in each["loads"]
        if load["agent"] == agent
    }


def always(scratch, *arguments):
    return {each["name"]: each["always_loaded"]["tokens"] for each in report(scratch, *arguments)["agents"]}


def test_claude_code(scratch):
    scratch.write(
        {
            "CLAUDE.md": "Be brief.",
            ".claude/CLAUDE.md": "Be kind.",
            "AGENTS.md": "For the others.",
            "api/CLAUDE.md": "Version every route.",
            ".claude/rules/deep/style.md": "Use tabs.",
            ".claude/rules/sql.md": '---\npaths:\n  - "**/*.sql"\n---\nName each index.',
            ".claude/skills/ship/SKILL.md": SKILL,
            ".claude/skills/ship/reference.md": "Not loaded by itself.",
            ".claude/agents/review.md": "---\nname: review\ndescription: Reviews.\ntools: Read, Grep\n---\nReview.",
        }
    )
    assert loads(scratch) == {
        "CLAUDE.md": True,
        ".claude/CLAUDE.md": True,
        "api/CLAUDE.md": False,
        ".claude/rules/deep/style.md": True,
        ".claude/rules/sql.md": False,
        ".claude/skills/ship/SKILL.md#description": True,
        ".claude/skills/ship/SKILL.md": False,
        ".claude/agents/review.md#description": True,
        ".claude/agents/review.md": False,
    }
    assert scratch.findings() == []


def test_other_agents(scratch):
    scratch.write(
        {
            "AGENTS.md": "Be brief.",
            "AGENTS.override.md": "Be briefer.",
            "api/AGENTS.md": "Version every route.",
            "GEMINI.md": "Be kind. @./extra.md",
            "extra.md": "Be quick.",
            ".cursorrules": "Use tabs.",
            ".cursor/rules/all.mdc": "---\nglobs:\nalwaysApply: true\n---\nA.",
            ".cursor/rules/ts.mdc": "---\ndescription: Types\nglobs: *.ts\nalwaysApply: false\n---\nB.",
            ".cursor/rules/ask.mdc": "---\ndescription: Releases\n---\nC.",
            ".github/copilot-instructions.md": "D.",
            ".github/instructions/all.instructions.md": "---\napplyTo: '**'\n---\nE.",
            ".github/instructions/py.instructions.md": "---\napplyTo: '**/*.py'\n---\nF.",
        }
    )

    def always_loaded(agent):
        return {path.rpartition("/")[2] for path, is_always in loads(scratch, agent).items() if is_always}

    assert loads(scratch, "Claude Code") == {"AGENTS.md": True, "api/AGENTS.md": False}
    assert loads(scratch, "Codex") == {"AGENTS.override.md": True, "api/AGENTS.md": False}
    assert always_loaded("Gemini CLI") == {"GEMINI.md", "extra.md"}
    assert always_loaded("Cursor") == {"AGENTS.md", ".cursorrules", "all.mdc", "ask.mdc#description"}
    assert always_loaded("Copilot") == {"AGENTS.md", "copilot-instructions.md", "all.instructions.md"}
    scratch.write({".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'})
    assert always_loaded("Gemini CLI") == {"AGENTS.md"}


def test_imports_go_four_hops_from_the_importing_file(scratch):
    chain = {f"docs/{number}.md": f"See @{number + 1}.md and @../CLAUDE.md" for number in range(1, 6)}
    quoted = "`@no.md`\n```\n@no.md\n```\n<!-- @no.md -->\nme@no.md @types/node @docs/1.md#top"
    scratch.write({"CLAUDE.md": quoted, "no.md": "No.", **chain})
    assert set(loads(scratch)) == {"CLAUDE.md", *list(chain)[:4]}
    assert "stops after 4 imports in a row, before 5.md" in scratch.run("report").out


def test_import_that_leaves_the_project_is_noted_but_not_read(scratch):
    scratch.write({"CLAUDE.md": "@../outside.md @link.md @~/mine.md", "../outside.md": HEAVY})
    (scratch.path / "link.md").symlink_to("../outside.md")
    [entry] = report(scratch)["context"]
    assert entry["at_least"] and entry["tokens"] < 30 and len(entry["notes"]) == 3


def test_comments_are_free_only_in_claude_code_and_outside_code(scratch):
    plain = always(scratch.write({"AGENTS.md": "Be brief.\n"}))
    commented = always(scratch.write({"AGENTS.md": f"<!--\n{prose(5)}\n-->\nBe brief.\n"}))
    assert commented["Claude Code"] == plain["Claude Code"] and commented["Codex"] > plain["Codex"] + 50
    assert always(scratch.write({"AGENTS.md": f"```\n<!-- {prose(5)} -->\n```"}))["Claude Code"] > 50


def test_ignored_files_count_and_the_cache_follows_them(scratch):
    scratch.write({".gitignore": "CLAUDE.local.md\n.claude/\n", "CLAUDE.md": "Be brief."}).git("init")
    assert scratch.rules() == []
    scratch.write({"CLAUDE.local.md": "Mine.", ".claude/skills/ship/SKILL.md": SKILL})
    assert len(loads(scratch)) == 4
    assert scratch.write({"CLAUDE.local.md": HEAVY}).rules() == ["heavy-context-file"]
    assert scratch.rules("--exclude", "CLAUDE.local.md") == []
    scratch.write({".claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.local.md"]}'})
    assert scratch.rules() == []


def test_link_and_its_file_are_one_entry(scratch):
    scratch.write({"AGENTS.md": HEAVY})
    (scratch.path / "CLAUDE.md").symlink_to("AGENTS.md")
    [entry], [finding] = report(scratch)["context"], scratch.findings()
    assert (entry["path"], len(entry["loads"]), finding["path"]) == ("AGENTS.md", 4, "AGENTS.md")


def test_codex_stops_at_its_cap(scratch):
    before = always(scratch.write({"AGENTS.md": prose(500)}))
    after = always(scratch.write({"AGENTS.md": prose(600)}))
    assert after["Codex"] == before["Codex"] and after["Cursor"] > before["Cursor"]


def test_memory_is_read_where_it_is_named(scratch):
    scratch.write({"CLAUDE.md": "Hi.", "../memory/MEMORY.md": prose(200) + "\n", "../memory/topic.md": "More."})
    assert len(loads(scratch)) == 1
    assert sorted(loads(scratch, "Claude Code", ".", "../memory").values()) == [False, True, True]
    before = always(scratch, ".", "../memory")
    assert before["Claude Code"] > 3000
    assert always(scratch.write({"../memory/MEMORY.md": prose(240)}), ".", "../memory") == before
    assert "heavy-context-file" in scratch.rules(".", "../memory")


def test_file_as_people_save_it(scratch):
    files = {"CLAUDE.md": "Sé breve.\n<!-- no -->\n@a.md\n", "a.md": "A.\n", ".claude/skills/ship/SKILL.md": SKILL}
    clean = report(scratch.write(files))["context"]
    saved = {name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in files.items()}
    assert report(scratch.write(saved))["context"] == clean
    assert scratch.write({"a.md": "Sé".encode("latin-1")}).rules() == ["unreadable-file"]


def test_finding_names_sections_and_can_be_suppressed(scratch):
    [finding] = scratch.write({"CLAUDE.md": HEAVY, "promptlint.toml": "limits.context = 2000"}).findings()
    assert (finding["severity"], finding["cost"]["rate"]) == ("warning", "cache read")
    assert finding["saving"] == 0 and "Shipping" in finding["notes"][0]
    assert scratch.write({"CLAUDE.md": f"<!-- promptlint: ignore[heavy-context-file] -->\n{HEAVY}"}).findings() == []


@pytest.mark.parametrize(("length", "severity"), [(1200, "hint"), (1700, "warning")])
def test_long_description_warns_once_it_is_cut(scratch, length, severity):
    description = prose(30).replace("\n", " ")[:length]
    front = f"---\nname: ship\ndescription: {description}\nallowed-tools:\n  - Read\n---\nBody."
    [finding] = scratch.write({".claude/skills/ship/SKILL.md": front}).findings()
    assert (finding["severity"], finding["line"]) == (severity, 3)


def test_cost_of_a_session_is_an_example_until_logs_tell(scratch):
    [agent] = report(scratch.write({"CLAUDE.md": HEAVY}))["agents"]
    millions = agent["always_loaded"]["tokens"] / 1e6
    assert agent["cost"]["usd_per_session"] == approx(millions * (3.75 + 49 * 0.3))
    assert agent["cost"]["usd_per_month"] is None

    here = {"cwd": str(scratch.path)}
    session = [
        turn(1, 0, line=here, write=9000),
        turn(2, 9, line=here, read=9000),
        turn(3, 86_400, line=here, write=9000),
    ]
    scratch.write({"log.jsonl": lines([*session, turn(4, session="of another project")])})
    [agent] = report(scratch, "--usage", "log.jsonl")["agents"]
    assert agent["cost"]["usd_per_session"] == approx(millions * (2 * 3.75 + 0.3))
    assert agent["cost"]["usd_per_month"] == approx(30 * agent["cost"]["usd_per_session"])


def test_text_that_one_agent_loads_twice(scratch):
    shared = f"# Shipping\n{prose(6)}\n"
    assert scratch.write({"CLAUDE.md": shared, "AGENTS.md": shared}).findings() == []
    [finding] = scratch.write({"CLAUDE.md": f"@AGENTS.md\n\n{shared}"}).findings()
    assert (finding["rule"], finding["path"], finding["line"]) == ("repeated-text", "CLAUDE.md", 4)
    assert finding["severity"] == "warning" and "AGENTS.md:2" in finding["notes"][0]


def test_only_the_named_change_has_a_saving(scratch):
    findings = scratch.write({"CLAUDE.md": f"{HEAVY}\n{prose(6)}"}).findings()
    assert [each["rule"] for each in findings] == ["heavy-context-file", "repeated-text"]
    assert findings[0]["saving"] == 0 < findings[1]["saving"]


def test_check_says_what_agents_load_and_what_is_not_measured(scratch):
    out = scratch.write({"CLAUDE.md": "Be brief.", ".mcp.json": '{"mcpServers": {"shop": {"command": "x"}}}'}).run().out
    assert "Claude Code" in out and "not measured" in out and "Found no prompts" not in out


def test_personal_folder_can_be_named(scratch):
    scratch.write({".claude/CLAUDE.md": "Be brief.", ".claude/skills/ship/SKILL.md": SKILL})
    assert sorted(loads(scratch, "Claude Code", ".claude").values()) == [False, True, True]
