"""Folders, config, changes on disk, and the server's processes."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import pytest
from editing import uri_of
from samples import BLOATED, LEAN, call

from promptlint_lsp.forgetful_cache import ENTRIES_PER_SAVE, ForgetfulCache
from promptlint_lsp.shared_project import MANY_FILES
from promptlint_lsp.turns import cutting_in, give_way, in_turn

SENDER = call("system=SYSTEM_PROMPT", "from texts import SYSTEM_PROMPT")
SILENT = 'select = ["unreadable-file"]\n'
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds processes under /proc")


def workers_of(client) -> set[int]:
    return children_of(client.process.pid)


def children_of(parent) -> set[int]:
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    return {int(pid) for each in lists for pid in each.read_text().split()}


def test_changes_on_disk_and_to_config_are_picked_up(scratch, start):
    scratch.write({"agent.py": SENDER, "texts.py": LEAN, "big.py": BLOATED})
    client = start()
    client.open("agent.py")
    client.open("big.py")
    assert client.sent("client/registerCapability")
    lean = client.lenses("agent.py")

    scratch.write({"texts.py": BLOATED})
    client.changed_on_disk("texts.py")
    client.eventually(lambda: client.lenses("agent.py") != lean)

    assert client.rules("big.py")
    scratch.write({"promptlint.toml": SILENT})
    client.changed_on_disk("promptlint.toml")
    client.until(lambda: client.rules("big.py") == [])


def test_changes_on_disk_are_picked_up_for_a_client_that_watches_nothing(scratch, start):
    scratch.write({"agent.py": SENDER, "texts.py": LEAN})
    client = start(abilities={})
    client.open("agent.py")
    lean = client.lenses("agent.py")
    scratch.write({"texts.py": BLOATED})
    client.eventually(lambda: client.lenses("agent.py") != lean)


@pytest.mark.parametrize(("config", "cause"), [("modle = 1", "`model`"), ('ignore = ["oversized"]', "unknown rule")])
def test_a_bad_config_is_one_message_until_it_is_mended(scratch, start, config, cause):
    scratch.write({"a.py": BLOATED, "b.py": LEAN, "promptlint.toml": config})
    client = start()
    client.open("a.py")
    client.open("b.py")
    client.change("a.py", BLOATED + "\n")
    assert client.diagnostics("a.py") == client.hints("a.py") == client.actions("a.py") == []

    scratch.write({"promptlint.toml": ""})
    client.changed_on_disk("promptlint.toml")
    client.until(lambda: "oversized-prompt" in client.rules("a.py"))
    (message,) = client.sent("window/showMessage")
    assert cause in message["message"]


@pytest.mark.parametrize(
    ("name", "config", "marked"),
    [
        ("promptlint.toml", '# Ours.\nmodel = "gpt-4o"\nmodle = 1\n', "modle = 1"),
        ("promptlint.toml", 'model = "gpt-4o"\r\nselect = \r\n', "select = "),
        ("promptlint.toml", 'ignore = [\n  "filler-text",\n  "oversized",\n]\n', '"oversized",'),
        ("promptlint.toml", "show-hints = true\n[limits]\nnonsense = 1\n", "nonsense = 1"),
        ("pyproject.toml", "[tool.other]\nmodel = 2\n[tool.promptlint]\nmodel = 1\n", "model = 1"),
    ],
    ids=["key", "syntax", "rule", "limit", "shared"],
)
def test_a_bad_config_stays_in_the_status_and_is_marked_on_its_line(scratch, start, name, config, marked):
    scratch.write({"a.py": BLOATED, name: config.encode()})
    client = start()
    client.open("a.py")
    (error,) = client.until(lambda: client.published.get(uri_of(name)))["diagnostics"]
    line = config[: config.index(marked)].count("\n")
    assert (error["severity"], error["range"]["start"]["line"]) == (1, line)
    (problem,) = client.sent("promptlint/status")[-1]["problems"]
    assert (problem["uri"], problem["line"]) == (uri_of(name), line + 1)

    client.open(name)
    client.change(name, "# Unsaved.\n" + config)
    assert [client.covered(name, mark["range"]) for mark in client.diagnostics(name)] == [marked]
    client.close(name)
    client.until(lambda: client.published[uri_of(name)] == {"uri": uri_of(name), "diagnostics": [error]})

    scratch.write({name: ""})
    client.changed_on_disk(name)
    client.until(lambda: "oversized-prompt" in client.rules("a.py"))
    assert client.sent("promptlint/status")[-1]["problems"] == client.published[uri_of(name)]["diagnostics"] == []


def test_each_folder_and_nested_project_has_its_own_config(scratch, start):
    scratch.write({"one/a.py": BLOATED, "one/inner/a.py": BLOATED, "one/inner/promptlint.toml": SILENT})
    scratch.write({"two/a.py": BLOATED, "two/promptlint.toml": SILENT})
    client = start(["one", "two"])
    for name in ("one/a.py", "one/inner/a.py", "two/a.py"):
        client.open(name)
        assert ("oversized-prompt" in client.rules(name)) == (name == "one/a.py")
        assert client.hints(name)


def test_a_lone_file_works_and_joins_a_folder_that_is_added(scratch, start):
    scratch.write({"agent.py": SENDER, "texts.py": BLOATED, "README.md": "# Orders\nYou are welcome.\n"})
    client = start([])
    client.open("README.md")
    client.open("texts.py")
    assert client.hints("README.md") == []
    assert "on every request" not in client.diagnostics("texts.py")[0]["message"]

    added = {"added": [{"uri": uri_of("."), "name": "project"}], "removed": []}
    client.notify("workspace/didChangeWorkspaceFolders", event=added)
    client.until(lambda: "on every request" in client.diagnostics("texts.py")[0]["message"])


def test_no_module_is_imported_from_the_project(scratch, start):
    scratch.write({"agent.py": BLOATED, "msgspec.py": "open('imported', 'w')", "libcst.py": "open('imported', 'w')"})
    client = start()
    client.open("agent.py")
    assert "oversized-prompt" in client.rules("agent.py")
    assert not Path("imported").exists()


@on_linux
def test_a_large_folder_that_is_being_indexed_holds_up_nothing(scratch, start):
    scratch.write({"large/a.py": BLOATED, "small/a.py": BLOATED, "other/a.py": BLOATED})
    scratch.write({f"large/m{number}.py": "" for number in range(MANY_FILES)})
    client = start(["large", "small", "other"], abilities={})
    client.open("other/a.py")
    (shared,) = workers_of(client)
    client.open("large/a.py", wait=False)
    (indexing,) = client.eventually(lambda: workers_of(client) - {shared})
    # Paused, it stands for a folder of any size.
    os.kill(indexing, signal.SIGSTOP)
    try:
        assert client.hints("large/a.py") == client.lenses("large/a.py") == client.actions("large/a.py") == []
        assert client.hover("large/a.py", "support") is None
        client.open("small/a.py")
        assert "oversized-prompt" in client.rules("small/a.py")
        assert workers_of(client) == {shared, indexing}
    finally:
        os.kill(indexing, signal.SIGCONT)
    assert "oversized-prompt" in client.rules("large/a.py")


@on_linux
@pytest.mark.parametrize("is_polite", [True, False])
def test_a_dead_worker_is_replaced_and_none_outlives_the_server(scratch, start, is_polite):
    scratch.write({"agent.py": LEAN})
    client = start()
    client.open("agent.py")
    (first,) = workers_of(client)
    os.kill(first, signal.SIGKILL)
    client.eventually(lambda: not workers_of(client))
    client.change("agent.py", BLOATED)
    assert "oversized-prompt" in client.rules("agent.py")

    (second,) = workers_of(client)
    if is_polite:
        client.stop()
    client.process.stdin.close()
    assert client.process.wait(60) == 0
    assert not Path(f"/proc/{second}").exists()


@on_linux
@pytest.mark.parametrize("can_save", [True, False])
def test_much_reading_is_done_by_a_process_that_ends(scratch, start, monkeypatch, can_save):
    senders = {f"large/m{number}.py": SENDER for number in range(MANY_FILES + 1)}
    scratch.write({"large/texts.py": LEAN, "file": "", **senders})
    if not can_save:
        monkeypatch.setenv("PROMPTLINT_CACHE_DIR", os.path.abspath("file"))
    client = start(["large"])
    client.open("large/texts.py")
    (shared,) = workers_of(client)
    client.change("large/texts.py", BLOATED)
    client.eventually(lambda: workers_of(client) - {shared})
    client.until(lambda: "oversized-prompt" in client.rules("large/texts.py"))
    client.eventually(lambda: workers_of(client) == {shared})


def test_a_draft_cuts_into_a_check_only_where_that_gives_way():
    steps = []

    def draft():
        with cutting_in():
            steps.append("draft")

    other = threading.Thread(target=draft)
    with in_turn():
        other.start()
        time.sleep(0.05)
        steps.append("check")
        while other.is_alive():
            give_way()
        steps.append("check")
    assert steps == ["check", "draft", "check"]


def test_the_cache_forgets_old_versions_and_keeps_the_index():
    cache = ForgetfulCache()
    counts = cache.table("counts", int)
    counts.put("indexed", 1)
    cache.save_if_due()
    counts.put("still used", 2)
    for version in range(3 * ENTRIES_PER_SAVE):
        counts.put(f"version {version}", version)
        counts.get("still used")
        cache.save_if_due()
    assert [counts.get(key) for key in ("indexed", "still used", "version 1")] == [1, 2, None]
