"""Times the real language server from an edit to its diagnostics, and watches its memory. Linux only."""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from difflib import unified_diff
from itertools import count, islice
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.append(str(CHECKOUT / "tests"))

from code_edits import code_edits  # noqa: E402
from editing import Client, uri_of  # noqa: E402

DEBOUNCE_MS = 150
# Long enough for the work that follows the diagnostics, as a typist's pause would be.
PAUSE_SECONDS = 0.1
TYPED_CODE = 'logger.debug("Step %s of %s", {}, len(steps))'
TYPED = "Check the order number first and then tell the customer what you found "


class Places(NamedTuple):
    text: str
    """Words in a prompt or a tool's description, which has to be read and counted again."""
    functions: tuple[str, ...]
    """Those that build or send a prompt, or are tools."""
    statement: str
    """A line in one of them."""


def keystrokes(text: str, after: str) -> Iterator[str]:
    """The text with a sentence being typed into it, over and over. No version comes twice, so none is cached."""
    end = text.index(after) + len(after)
    for number in count():
        yield f"{text[:end]} {number} {TYPED[: number % len(TYPED)]}{text[end:]}"


def edited_and_undone(text: str, functions: tuple[str, ...]) -> Iterator[str]:
    return (version for edited in code_edits(text, Random(1), functions) for version in (edited, text))


def typed_statements(text: str, after: str) -> Iterator[str]:
    """A line of code being typed below another, a few keys at a time. Most versions do not parse."""
    end = text.index("\n", text.index(after))
    line = text[text.rfind("\n", 0, end) : end]
    indent = line.removesuffix(line.lstrip())
    for number in count():
        statement = TYPED_CODE.format(number)
        for length in (*range(2, len(statement), 3), len(statement)):
            yield f"{text[:end]}{indent}{statement[:length]}{text[end:]}"


def time_edits(client: Client, path: Path, versions: Iterator[str], edits: int, *, check_every: int) -> str:
    """After so many edits, and after the last, it waits for the full check and compares."""
    times, original = [], client.text(path)
    for number, text in enumerate(islice(versions, edits), 1):
        start = time.perf_counter()
        client.change(path, text)
        client.diagnostics(path)
        times.append(1000 * (time.perf_counter() - start) - DEBOUNCE_MS)
        shown = shown_in(client, path)
        if number % check_every == 0 or number == edits:
            finish_check(client, path)
            if shown_in(client, path) != shown:
                edit = unified_diff(original.splitlines(), text.splitlines(), n=0, lineterm="")
                sys.exit("\n".join([f"the full check changed what was shown in {path}, for or after this:", *edit]))
        time.sleep(PAUSE_SECONDS)
        client.received.clear()
    client.change(path, original)
    finish_check(client, path)
    if not client.hints(path):
        sys.exit(f"nothing was weighed in {path}")
    p95 = quantiles(times, n=20, method="inclusive")[-1]
    return f"median {median(times):.0f} ms, p95 {p95:.0f} ms, longest {max(times):.0f} ms; {megabytes(client):.0f} MB"


def shown_in(client: Client, path: Path) -> object:
    return client.hints(path), client.lenses(path), client.diagnostics(path)


def finish_check(client: Client, path: Path) -> None:
    """Asking for code actions starts the full check at once."""
    client.actions(path, client.text(path)[:1])
    spent = -1.0
    while spent != (spent := cpu_seconds(client)):
        time.sleep(PAUSE_SECONDS)


def watch_memory(client: Client, path: Path, versions: Iterator[str], edits: int) -> str:
    sizes = []
    for number, text in enumerate(islice(versions, edits), 1):
        client.change(path, text)
        client.diagnostics(path)
        client.hints(path)
        client.received.clear()
        if number % (edits // 10) == 0:
            sizes.append(f"{megabytes(client):.0f}")
    return f"MB after each {edits // 10} edits: {' '.join(sizes)}"


def slowest_reply_while_indexing(client: Client, path: Path) -> str:
    start, slowest = time.perf_counter(), 0.0
    client.open(path, wait=False)
    while uri_of(path) not in client.totals:
        asked = time.perf_counter()
        client.hints(path)
        slowest = max(slowest, time.perf_counter() - asked)
        time.sleep(0.02)
    return f"indexed in {time.perf_counter() - start:.1f} s; slowest reply meanwhile {1000 * slowest:.0f} ms"


def processes(client: Client) -> list[Path]:
    server = Path("/proc", str(client.process.pid))
    children = [pid for each in server.glob("task/*/children") for pid in each.read_text().split()]
    return [server, *(Path("/proc", pid) for pid in children)]


def megabytes(client: Client) -> float:
    pages = sum(int((each / "statm").read_text().split()[1]) for each in processes(client))
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_seconds(client: Client) -> float:
    statuses = [(each / "stat").read_text().rpartition(")")[2].split() for each in processes(client)]
    return sum(int(ticks) for status in statuses for ticks in status[11:15]) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atlassian", type=Path, help="the folder in which mcp-atlassian is unpacked")
    parser.add_argument("litellm", type=Path, help="the folder in which litellm is unpacked")
    parser.add_argument("--edits", type=int, default=100, help="how many of each kind are timed in each file")
    parser.add_argument("--memory-edits", type=int, default=2000, help="how many are made in each file for memory")
    args = parser.parse_args()
    files = {
        CHECKOUT / "examples/agent.py": Places("Be warm and direct.", ("chat",), "results = []"),
        args.atlassian / "mcp_atlassian/servers/jira.py": Places(
            "Retrieve profile information",
            ("get_user_profile", "get_issue", "search", "create_issue", "add_comment"),
            "jira = await get_jira_fetcher(ctx)",
        ),
        args.litellm / "litellm/llms/anthropic/messages/safeguards.py": Places(
            "You are the safety classifier",
            ("_verdicts", "_classifier_messages", "_call_kwargs", "build_safeguards_evaluator"),
            "end_user_id: Final =",
        ),
    }

    with TemporaryDirectory() as cache:
        os.environ["PROMPTLINT_CACHE_DIR"] = cache
        client = Client([CHECKOUT / "examples", args.atlassian, args.litellm], options={"debounce": DEBOUNCE_MS})
        print(f"litellm: {slowest_reply_while_indexing(client, args.litellm / 'litellm/main.py')}")
        for path, places in files.items():
            client.open(path)
            finish_check(client, path)
            text = client.text(path)
            kinds = {
                "typing in a text": (keystrokes(text, places.text), args.edits),
                "typing a line of code": (typed_statements(text, places.statement), 10),
                "editing code anywhere": (edited_and_undone(text, ()), 1),
                "editing prompts' and tools' code": (edited_and_undone(text, places.functions), 1),
            }
            for kind, (versions, check_every) in kinds.items():
                timings = time_edits(client, path, versions, args.edits, check_every=check_every)
                print(f"{path.name}, {kind}: {timings}", flush=True)
        client.notify("workspace/didChangeConfiguration", settings={"promptlint": {"debounce": 0}})
        for path, places in files.items() if args.memory_edits else ():
            versions = keystrokes(client.text(path), places.text)
            print(f"{path.name}: {watch_memory(client, path, versions, args.memory_edits)}", flush=True)
        client.stop()
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
