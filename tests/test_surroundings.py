"""What lies around a run: git's view of the files, consoles, disks and folders that cannot be read."""

import os
import subprocess
import sys

import pytest
from samples import BLOATED

from promptlint.output.style import PIPE_WIDTH, Style

TOOLS = """
import anthropic
TOOLS = [{{"name": "find", "description": "{words}", "input_schema": {{"type": "object", "properties": {{
    "order_id": {{"type": "string", "title": "Order Id"}},
    "customer_name": {{"type": "string", "title": "Customer Name"}},
}}, "required": []}}}}]
anthropic.Anthropic().messages.create(model="claude-opus-4-5", max_tokens=9, tools=TOOLS, messages=[])
"""


def checked(scratch, *arguments):
    return [path for path in scratch.run("--show-files", *arguments).out.split() if path.endswith(".py")]


def test_a_tracked_file_is_checked_although_a_pattern_matches_it(scratch):
    scratch.git("init")
    names = ["app/lib/kept.py", "app/lib/draft.py", "app/lib/tests/a.py", "app/lib/left.py"]
    scratch.write(dict.fromkeys(names, BLOATED) | {".gitignore": "lib/", "promptlint.toml": 'exclude = ["left.py"]'})
    assert checked(scratch) == []
    scratch.git("add", "--force", *(name for name in names if "draft" not in name))
    assert checked(scratch) == checked(scratch, "--force-exclude", *names) == ["app/lib/kept.py"]
    assert scratch.run().code == 1


def test_a_linked_worktree_shares_the_repositorys_excludes(scratch, monkeypatch):
    scratch.git("init")
    scratch.write({"a.py": "", ".git/info/exclude": "drafts/"})
    scratch.git("add", ".")
    scratch.git("commit", "-m", "start")
    scratch.git("worktree", "add", "../second")
    scratch.write({"../second/drafts/b.py": BLOATED})
    monkeypatch.chdir("../second")
    assert checked(scratch) == ["a.py"]


def test_a_folder_that_cannot_be_listed_is_named(scratch, monkeypatch):
    scratch.write({"closed/a.py": BLOATED, "b.py": ""})
    scandir = os.scandir

    def refuse(path):
        # The tests may run as root, whom no mode keeps out.
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    [finding] = scratch.findings()
    assert (finding["path"], finding["severity"]) == ("closed", "hint")
    assert finding["message"] == "this folder was not checked: Permission denied"
    named = scratch.run("closed")
    assert named.code == 1 and "Permission denied" in named.out


@pytest.mark.parametrize(
    ("path", "line", "severity"),
    [
        ("{{cookiecutter.name}}/a.py", "def (:", "hint"),
        ("template/a.py", "from {{ package }} import tools", "hint"),
        ("template/a.py", "{% if memory %}\nimport redis\n{% endif %}", "hint"),
        ("template/a.py", "class <%= name %>: pass", "hint"),
        ("template/a.py", "LIMIT = ${limit}", "hint"),
        ("a.py", "def (:", "warning"),
        ("a.py", 'PAGE = """\n{% if x %}\n"""\nprint("{{ x }}" "$y"))', "warning"),
    ],
)
def test_a_generators_template_blocks_no_commit(scratch, path, line, severity):
    scratch.write({path: f'SYSTEM_PROMPT = "You are a support agent. Answer briefly."\n{line}\n'})
    for arguments in ((), (path,)):
        found = [finding for finding in scratch.findings(*arguments) if finding["rule"] == "unreadable-file"]
        assert {finding["severity"] for finding in found} == {severity}


@pytest.mark.parametrize(
    ("name", "encoding", "words"),
    [
        ("clé.py", "utf-8", "Найти заказ"),
        ("a b.py", "latin-1", "Trouve la clé"),
        ('a"\tb.py', "utf-8-sig", "注文を探す"),
    ],
)
def test_git_applies_a_patch_under_any_console_encoding(scratch, name, encoding, words):
    scratch.git("init")
    declared = "# coding: latin-1\n" if encoding == "latin-1" else ""
    source = (declared + TOOLS.format(words=words)).replace("\n", "\r\n").encode(encoding)
    scratch.write({name: source})
    command = [sys.executable, "-m", "promptlint", "--diff"]
    patch = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert scratch.git("apply", input=patch, text=False).returncode == 0
    patched = (scratch.path / name).read_bytes()
    scratch.write({name: source}).run("--fix")
    assert source != patched == (scratch.path / name).read_bytes()


def test_code_hosts_get_paths_from_the_top_of_the_repository(scratch, monkeypatch):
    scratch.git("init")
    scratch.write({"backend/a.py": BLOATED, "backend/promptlint.toml": ""})
    monkeypatch.chdir("backend")
    assert "file=backend/a.py," in scratch.run("--output-format", "github").out
    [place] = scratch.run("--output-format", "sarif").json["runs"][0]["results"][0]["locations"]
    assert place["physicalLocation"]["artifactLocation"]["uri"] == "backend/a.py"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["check", "report", "rule"])
def test_a_full_disk_is_an_error_of_one_line(scratch, command):
    scratch.write({"a.py": "x = 1"})
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-m", "promptlint", command], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    [line] = done.stderr.decode().splitlines()
    assert "No space left" in line


def test_an_account_with_no_home_needs_no_cache(scratch, monkeypatch):
    pwd = pytest.importorskip("pwd")

    def no_entry(uid):
        raise KeyError(uid)

    for name in ("HOME", "XDG_CACHE_HOME", "PROMPTLINT_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", no_entry)
    assert scratch.write({"a.py": BLOATED}).run().code == 1
    assert os.listdir() == ["a.py"]


def test_a_terminal_with_no_size_gets_the_usual_width(tmp_path):
    with open(tmp_path / "console", "w") as stream:
        stream.isatty = lambda: True
        assert Style(stream).width == PIPE_WIDTH
