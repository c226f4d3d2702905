"""Times the real language server from an edit to its diagnostics, and watches its memory. Linux only."""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.append(str(CHECKOUT / "tests"))

from editing import Client, uri_of  # noqa: E402

DEBOUNCE_MS = 150
# Long enough for the work that follows the diagnostics, as a typist's pause would be.
PAUSE_SECONDS = 0.1
TYPED = "Check the order number first and then tell the customer what you found "


def keystrokes(text: str, after: str) -> Iterator[str]:
    """The text with a sentence being typed into it, over and over. No version comes twice, so none is cached."""
    end = text.index(after) + len(after)
    for number in count():
        yield f"{text[:end]} {number} {TYPED[: number % len(TYPED)]}{text[end:]}"


def new_statements(text: str) -> Iterator[str]:
    """Edits to code, each of which takes a full check."""
    return (f"{text}\nlimit = {number}\n" for number in count())


def time_edits(client: Client, path: Path, versions: Iterator[str], edits: int) -> str:
    times = []
    spent = cpu_seconds(client)
    for text in islice(versions, edits):
        start = time.perf_counter()
        client.change(path, text)
        client.diagnostics(path)
        times.append(1000 * (time.perf_counter() - start) - DEBOUNCE_MS)
        client.hints(path)
        time.sleep(PAUSE_SECONDS)
        client.received.clear()
    cpu = 1000 * (cpu_seconds(client) - spent) / edits
    shown = client.diagnostics(path), client.hints(path)
    if not shown[1]:
        sys.exit(f"nothing was weighed in {path}")
    wait_until_idle(client)
    if (client.hints(path), client.diagnostics(path)) != shown[::-1]:
        sys.exit(f"the full check changed what was shown in {path}")
    p95 = quantiles(times, n=20, method="inclusive")[-1]
    return f"median {median(times):.0f} ms, p95 {p95:.0f} ms; {cpu:.0f} ms of CPU an edit in all"


def wait_until_idle(client: Client) -> None:
    """The full check that follows a pause is over by then."""
    spent = 0.0
    while abs(spent - (spent := cpu_seconds(client))) > 0.02:
        time.sleep(3)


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
    parser.add_argument("--edits", type=int, default=100, help="how many are timed in each file")
    parser.add_argument("--code-edits", type=int, default=10, help="how many edits to code are timed in each file")
    parser.add_argument("--memory-edits", type=int, default=2000, help="how many are made in each file for memory")
    args = parser.parse_args()
    # In each, the edit lands in a prompt or a tool's description, which has to be read and counted again.
    files = {
        CHECKOUT / "examples/agent.py": "Be warm and direct.",
        args.atlassian / "mcp_atlassian/servers/jira.py": "Retrieve profile information",
        args.litellm / "litellm/llms/anthropic/messages/safeguards.py": "You are the safety classifier",
    }

    with TemporaryDirectory() as cache:
        os.environ["PROMPTLINT_CACHE_DIR"] = cache
        client = Client([CHECKOUT / "examples", args.atlassian, args.litellm], options={"debounce": DEBOUNCE_MS})
        print(f"litellm: {slowest_reply_while_indexing(client, args.litellm / 'litellm/main.py')}")
        for path, after in files.items():
            client.open(path)
            wait_until_idle(client)
            typing = time_edits(client, path, keystrokes(client.text(path), after), args.edits)
            print(f"{path.name}, in a text: {typing}", flush=True)
            coding = time_edits(client, path, new_statements(client.text(path)), args.code_edits)
            print(f"{path.name}, in code: {coding}", flush=True)
        print(f"{megabytes(client):.0f} MB", flush=True)
        client.notify("workspace/didChangeConfiguration", settings={"promptlint": {"debounce": 0}})
        for path, after in files.items() if args.memory_edits else ():
            versions = keystrokes(client.text(path), after)
            print(f"{path.name}: {watch_memory(client, path, versions, args.memory_edits)}", flush=True)
        client.stop()
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
