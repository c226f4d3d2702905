"""`diff` and `history`, on scratch repositories."""

import os
import shutil
import subprocess
import sys

import pytest
from samples import agent_with, call, listed, prose, tool

AGENT = call("system=TEXT", "from texts import TEXT")


def texts(sentences, name="TEXT"):
    return f'{name} = """You are a support agent.\n{prose(sentences)}"""\n'


def commit(scratch, files=None, subject="change"):
    scratch.write(files or {})
    if not (scratch.path / ".git").exists():
        scratch.git("init", "-b", "main", check=True)
    scratch.git("add", "-A", check=True)
    scratch.git("commit", "--allow-empty", "-m", subject, check=True)
    return scratch.git("rev-parse", "HEAD").stdout.strip()


def changes(scratch, *arguments):
    outcome = scratch.run("diff", "--output-format", "json", *arguments)
    assert outcome.code == 0, outcome.err
    return outcome.json["changes"]


def statuses(scratch, *arguments):
    return [(each["kind"], each["status"]) for each in changes(scratch, *arguments)]


def versions(scratch, *arguments):
    outcome = scratch.run("history", "--output-format", "json", *arguments)
    assert outcome.code == 0, outcome.err
    [history] = outcome.json["histories"]
    return history["versions"]


def story(scratch, *arguments):
    return [(each["subject"], each["status"]) for each in versions(scratch, *arguments)]


def every_file(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def repository(scratch):
    commit(scratch, {"agent.py": AGENT, "texts.py": texts(5)}, "first")
    return scratch


def test_a_constant_that_grew_in_another_file(repository):
    def weight():
        return repository.run("report", "--output-format", "json").json["prompts"][0]["tokens"]

    before = weight()
    assert changes(repository) == []
    request, prompt = changes(repository.write({"texts.py": texts(15)}))
    assert (prompt["path"], prompt["before"], prompt["after"]) == ("texts.py", before, weight())
    assert (request["kind"], request["path"]) == ("request", "agent.py")
    assert request["change"] == pytest.approx(prompt["change"], abs=1)
    assert prompt["cost_after"]["usd_per_1000_requests"] == pytest.approx(prompt["after"] * 3 / 1000)
    assert statuses(repository, "agent.py") == statuses(repository, "HEAD", "agent.py") == [("request", "changed")]


@pytest.mark.parametrize(("sentences", "status"), [(5, "renamed"), (7, "changed")])
def test_a_prompt_that_was_renamed_and_moved(repository, sentences, status):
    (repository.path / "texts.py").unlink()
    repository.write({"agent.py": call("system=ROLE", "from role import ROLE"), "role.py": texts(sentences, "ROLE")})
    [prompt] = [each for each in changes(repository) if each["kind"] == "prompt"]
    assert (prompt["status"], prompt["old_name"], prompt["old_path"]) == (status, "TEXT", "texts.py")
    assert "was TEXT, from texts.py" in repository.run("diff").out


def test_a_deleted_tool_and_an_unrelated_new_one(scratch):
    find, refund = tool("find"), tool("refund", prose(3), parameters=4)
    commit(scratch, {"agent.py": agent_with([find, refund])})
    weather = {"name": "weather", "description": "Tell the forecast.", "input_schema": {"type": "object"}}
    request, gone, new = changes(scratch.write({"agent.py": agent_with([find, weather])}))
    assert (gone["name"], gone["status"], gone["after"]) == ("refund", "removed", None)
    assert (new["name"], new["status"], new["before"]) == ("weather", "added", None)
    assert request["change"] < 0


def test_lines_that_move_and_line_endings_are_no_change(repository):
    repository.write({"agent.py": "import os\n\n" + AGENT, "texts.py": texts(5).replace("\n", "\r\n").encode()})
    assert changes(repository) == []


def test_both_sides_have_todays_settings(repository):
    commit(repository, {"promptlint.toml": "nonsense = 1", "old/a.py": texts(3, "SYSTEM_PROMPT")})
    shutil.rmtree(repository.path / "old")
    assert statuses(repository.write({"promptlint.toml": ""})) == [("prompt", "removed")]
    assert changes(repository.write({"promptlint.toml": 'exclude = ["old/"]'}), "--model", "gpt-4o") == []


def test_a_file_that_came_later_is_not_seen_in_the_past(scratch):
    commit(scratch, {"agent.py": AGENT})
    assert statuses(scratch.write({"texts.py": texts(5)})) == [("request", "changed"), ("prompt", "added")]


def test_what_git_has_no_version_of_is_unchanged(scratch):
    scratch.write({"vendor/a.py": texts(4, "SYSTEM_PROMPT")})
    for command in (["init"], ["add", "."], ["commit", "-m", "inner"]):
        scratch.git(*command, cwd=scratch.path / "vendor", check=True)
    commit(scratch, {".gitignore": "texts.py\n", "agent.py": AGENT, "texts.py": texts(5)})
    assert changes(scratch) == []
    assert changes(scratch.write({"texts.py": texts(9), "vendor/a.py": texts(9, "SYSTEM_PROMPT")})) == []


def test_context_files_and_links(scratch):
    (scratch.path / "CLAUDE.md").symlink_to("AGENTS.md")
    commit(scratch, {"AGENTS.md": prose(5)})
    assert changes(scratch) == []
    assert set(statuses(scratch.write({"AGENTS.md": prose(9)}))) == {("context", "changed")}


def test_a_syntax_error_is_named(repository):
    assert "agent.py could not be read" in repository.write({"agent.py": AGENT + "("}).run("diff").out


def test_markdown_keeps_names_as_text(scratch):
    commit(scratch)
    scratch.write({"<b>@all|x.json": listed([tool("find")])})
    page = scratch.run("diff", "--output-format", "markdown").out
    assert "| tool | find | &#60;b&#62;&#64;all&#124;x.json" in page and "<b>" not in page


def test_where_a_branch_left_another(repository):
    repository.git("branch", "topic", check=True)
    commit(repository, {"texts.py": texts(9)})
    repository.git("checkout", "topic", check=True)
    assert changes(repository, "main") and changes(repository, "main...") == []


def test_a_project_in_a_subfolder_of_a_worktree_under_a_hooks_variables(scratch, tmp_path, monkeypatch):
    commit(scratch, {"app/promptlint.toml": "", "app/agent.py": AGENT, "app/texts.py": texts(5), "app/é x/a": ""})
    commit(scratch, {"app/texts.py": texts(6), "texts.py": texts(50)}, "second")
    scratch.git("worktree", "add", tmp_path / "other", check=True)
    (tmp_path / "other/app/texts.py").write_text(texts(9))
    monkeypatch.chdir(tmp_path / "other/app/é x")
    monkeypatch.setenv("GIT_DIR", str(scratch.path / ".git/worktrees/other"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")
    assert statuses(scratch, "HEAD", "..") == [("request", "changed"), ("prompt", "changed")]
    assert story(scratch, "../texts.py") == [(None, "changed"), ("second", "changed"), ("change", "added")]


def test_before_the_first_commit_everything_is_new(scratch):
    scratch.write({"agent.py": AGENT, "texts.py": texts(5)}).git("init", check=True)
    assert statuses(scratch) == [("request", "added"), ("prompt", "added")]
    assert story(scratch, "texts.py") == [(None, "added")]
    assert "no commits yet" in scratch.run("diff", "main").err


@pytest.mark.parametrize("command", [["diff"], ["history", "."]])
def test_no_repository(scratch, monkeypatch, command):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(scratch.path.parent))
    outcome = scratch.write({"agent.py": AGENT, "texts.py": texts(5)}).run(*command)
    assert (outcome.code, outcome.err.count("\n")) == (2, 1) and "not in a git repository" in outcome.err


@pytest.mark.parametrize("revision", ["nope", "--output=made", "HEAD^{tree}", "HEAD..HEAD", "^HEAD", "-x...", ""])
def test_unknown_revision(repository, revision):
    outcome = repository.spawn("diff", "--", revision)
    assert outcome.code == 2 and (revision.startswith("-") or "unknown revision" in outcome.err)
    assert "Traceback" not in outcome.err and not (repository.path / "made").exists()


def test_shallow_clone(repository, tmp_path, monkeypatch):
    commit(repository, {"texts.py": texts(9)})
    repository.git("clone", "--depth=1", repository.path.as_uri(), tmp_path / "clone", check=True)
    monkeypatch.chdir(tmp_path / "clone")
    assert "git fetch --unshallow" in repository.run("diff", "HEAD~1").err
    assert "This clone is shallow" in repository.run("history", "texts.py").out


def test_a_partial_clone_is_never_fetched_into(repository, tmp_path, monkeypatch):
    commit(repository, {"texts.py": texts(9)})
    repository.git("config", "uploadpack.allowFilter", "true", check=True)
    repository.git("clone", "--filter=blob:none", repository.path.as_uri(), tmp_path / "clone", check=True)
    monkeypatch.chdir(tmp_path / "clone")
    before = every_file(tmp_path / "clone")
    assert "lacks an earlier version of texts.py" in repository.run("diff", "HEAD~1").err
    assert every_file(tmp_path / "clone") == before


def test_nothing_is_written_and_no_configured_program_runs(repository, tmp_path):
    commit(repository, {".gitattributes": "* filter=mark diff=mark\n", "texts.py": texts(7)})
    for key in ("core.fsmonitor", "filter.mark.clean", "filter.mark.smudge", "diff.mark.textconv", "diff.external"):
        repository.git("config", key, f"touch {tmp_path / 'ran'}; cat", check=True)
    repository.write({"texts.py": texts(9), "new.py": texts(2, "SYSTEM_PROMPT")})
    before = every_file(repository.path)
    assert changes(repository, "HEAD~1") and len(versions(repository, "texts.py")) == 3
    assert every_file(repository.path) == before and not (tmp_path / "ran").exists()


def test_a_tree_with_a_path_that_leaves_the_project(repository, tmp_path):
    def made(*command, given):
        return repository.git(*command, input=given, check=True).stdout.strip()

    blob = made("hash-object", "-w", "--stdin", given=texts(5, "SYSTEM_PROMPT"))
    inner = made("mktree", given=f"100644 blob {blob}\tout.py\n")
    odd = made("commit-tree", made("mktree", given=f"040000 tree {inner}\t..\n"), given="odd")
    assert {each["status"] for each in changes(repository, odd)} == {"added"}
    assert not (tmp_path / "out.py").exists()


def test_a_revision_is_read_once(repository):
    repository.write({"texts.py": texts(9)})
    first = changes(repository)
    script = "import sys; from promptlint.cli.main import run; run(['diff']); assert 'libcst' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, env=os.environ)
    assert changes(repository, "--no-cache") == first
    commit(repository)
    assert changes(repository) == [] and changes(repository, "HEAD~1") == first


def test_history_follows_growth_a_rename_and_a_move(repository):
    grown = commit(repository, {"texts.py": texts(9)}, "grow")
    commit(repository, {"texts.py": "import os\n" + texts(9), "notes.md": "Hello"}, "unrelated")
    commit(repository, {"agent.py": AGENT.replace("TEXT", "ROLE"), "texts.py": texts(9, "ROLE")}, "rename")
    (repository.path / "texts.py").unlink()
    commit(repository, {"agent.py": call("system=ROLE", "from role import ROLE"), "role.py": texts(9, "ROLE")}, "move")
    repository.write({"role.py": texts(8, "ROLE")})
    told = [(None, "changed"), ("move", "moved"), ("rename", "renamed"), ("grow", "changed"), ("first", "added")]
    assert story(repository, "role.py") == story(repository, "role.py:ROLE", "--no-cache") == told
    *_, growth, first = versions(repository, "role.py:2")
    assert (growth["commit"], growth["change"]) == (grown, growth["tokens"] - first["tokens"])
    assert story(repository, "role.py", "-n", 2) == told[:2]
    assert "-Orders from region 9 " in repository.run("history", "role.py", "--patch").out


def test_history_of_a_request_sees_other_files(repository):
    commit(repository, {"texts.py": texts(9)}, "grow")
    commit(repository, {"agent.py": AGENT.replace("claude-sonnet-4-6", "claude-opus-4-7")}, "new model")
    assert story(repository, "agent.py") == [("grow", "changed"), ("first", "added")]


def test_history_sees_a_module_in_another_source_folder(scratch):
    agent = call("system=TEXT", "from shop import TEXT")
    files = {"lib/src/shop/__init__.py": "from .texts import TEXT", "lib/src/shop/texts.py": texts(5)}
    commit(scratch, {"app/agent.py": agent, **files}, "first")
    commit(scratch, {"lib/src/shop/texts.py": texts(9)}, "grow")
    assert story(scratch, "app/agent.py") == [("grow", "changed"), ("first", "added")]


def test_history_steps_over_a_commit_with_a_syntax_error(repository):
    commit(repository, {"texts.py": 'TEXT = """You are'}, "break")
    commit(repository, {"texts.py": texts(9)}, "mend")
    assert story(repository, "texts.py") == [("mend", "changed"), ("first", "added")]


def test_history_steps_over_a_syntax_error_at_head(repository):
    commit(repository, {"texts.py": 'TEXT = """You are'}, "break")
    assert story(repository.write({"texts.py": texts(9)}), "texts.py") == [(None, "changed"), ("first", "added")]


def test_history_follows_a_move_that_is_not_committed(repository):
    (repository.path / "texts.py").rename(repository.path / "role.py")
    repository.write({"agent.py": AGENT.replace("texts", "role")})
    assert story(repository, "role.py") == [(None, "moved"), ("first", "added")]


def test_history_puts_a_branchs_work_at_its_merge(repository):
    repository.git("checkout", "-b", "topic", check=True)
    commit(repository, {"texts.py": texts(9)}, "on the branch")
    repository.git("checkout", "main", check=True)
    repository.git("merge", "--no-ff", "topic", "-m", "merge", check=True)
    assert story(repository, "texts.py") == [("merge", "changed"), ("first", "added")]


def test_history_names_what_it_cannot_find(repository):
    assert "did you mean `TEXT`" in repository.run("history", "texts.py:TEXTS").err
    assert "no prompt or tool is written there" in repository.write({"a.py": ""}).run("history", "a.py").err
