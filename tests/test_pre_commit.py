"""Our hook definitions, run by real pre-commit on real commits."""

import os
import subprocess
import sys
import sysconfig

import pytest
from samples import BLOATED, CHECKOUT, LEAN, LONG, call


@pytest.fixture
def commit_with(scratch, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    hooks = tmp_path / "hooks"
    scratch.write({"../hooks/.pre-commit-hooks.yaml": (CHECKOUT / ".pre-commit-hooks.yaml").read_bytes()})
    for command in (["init"], ["add", "."], ["commit", "-m", "hooks"]):
        scratch.git(*command, cwd=hooks, check=True)
    revision = scratch.git("rev-parse", "HEAD", cwd=hooks).stdout.strip()

    def install(hook):
        # `language: system` runs the promptlint under test, where `python` would download its dependencies.
        config = f"repos: [{{repo: '{hooks}', rev: '{revision}', hooks: [{{id: {hook}, language: system}}]}}]"
        scratch.write({".pre-commit-config.yaml": config}).git("init", check=True)
        scratch.git("add", ".pre-commit-config.yaml", check=True)
        subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)

        def commit(files):
            scratch.write(files).git("add", *files, check=True)
            return scratch.git("commit", "-m", "change")

        return commit

    scratch.write({"promptlint.toml": 'model = "gpt-4o"\nexclude = ["vendor/"]\nlimits.prompt = 500'})
    return install


def test_whole_project_hook(commit_with):
    commit = commit_with("promptlint")
    blocked = commit({"agent.py": BLOATED})
    assert blocked.returncode == 1 and "warning[oversized-prompt]" in blocked.stderr
    assert commit({"agent.py": LEAN}).returncode == 0


def test_hook_for_what_is_new_or_worse(scratch, commit_with):
    scratch.write({"old.py": BLOATED}).git("init")
    scratch.git("add", ".")
    scratch.git("commit", "-m", "before the linter", check=True)
    commit = commit_with("promptlint-new")
    assert commit({"lean.py": LEAN}).returncode == 0
    blocked = commit({"new.py": BLOATED.replace("SYSTEM", "OTHER_SYSTEM")})
    assert blocked.returncode == 1 and "new.py" in blocked.stderr and "old.py" not in blocked.stderr


def test_staged_files_hook(scratch, commit_with):
    commit = commit_with("promptlint-staged")
    agent = call("system=TEXT", "from texts import TEXT").replace("claude-sonnet-4-6", "gpt-4o")
    scratch.write({"old.py": BLOATED, "agent.py": agent})
    template = "system_prompt: {{ .Values.prompt }} You are {\n"
    assert commit({"lean.py": LEAN, "vendor/a.py": BLOATED, "chart.yaml": template, "README.md": LONG}).returncode == 0
    blocked = commit({"texts.py": f'TEXT = """{LONG}"""\n'})
    assert blocked.returncode == 1 and "on every request" in blocked.stderr and "old.py" not in blocked.stderr


def test_fixing_hook(scratch, commit_with):
    commit = commit_with("promptlint-fix")
    schema = {"type": "object", "properties": {"city": {"title": "City", "type": "string"}}}
    tool = {"name": "find", "description": "Find a shop.", "input_schema": schema}
    stopped = commit({"tools.py": f"TOOL = {tool}\n"})
    fixed = (scratch.path / "tools.py").read_text()
    assert stopped.returncode == 1 and "Applied 1 fix" in stopped.stderr and "title" not in fixed
    assert commit({"tools.py": fixed}).returncode == 0
