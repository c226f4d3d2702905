"""Times each command, the hook and the Python API, cold and warm, at the usual size and at ten times that.

    python benchmarks/commands.py [FOLDER...]

The inputs are generated. `check` is also timed on each FOLDER. editor.py times the language server, and
history.py the commands that read git. `optimize`, `snapshot` and `count --api` wait on other programs.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from promptlint.project.walk import SETTLE_NS

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.append(str(CHECKOUT / "tests"))

import logs  # noqa: E402

PROMPTLINT = str(Path(sys.executable).with_name("promptlint"))
RUNS = 3
WORDS = (CHECKOUT / "README.md").read_text().replace('"', "").replace("\\", "").split()
RANDOM = random.Random(0)


def prose(words: int) -> str:
    return " ".join(RANDOM.choice(WORDS) + ".\n" * (index % 15 == 14) for index in range(words))


def tool(number: int) -> dict[str, object]:
    properties = {f"field_{n}": {"title": f"Field {n}", "type": "string", "description": prose(10)} for n in range(5)}
    return {
        "name": f"tool_{number}",
        "description": prose(40),
        "inputSchema": {"type": "object", "properties": properties},
    }


def agent(words: int) -> str:
    call = 'client.messages.create(model="claude-sonnet-4-6", system=TEXT, messages=history)'
    return f'TEXT = """You are a helper.\n{prose(words)}"""\n\n\ndef ask(client, history):\n    return {call}\n'


def project(folder: Path, files: int) -> None:
    """One file in ten is an agent; the others are ordinary code."""
    plain = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(100))
    (folder / "pyproject.toml").write_text("")
    for number in range(files):
        (folder / f"module_{number}.py").write_text(plain if number % 10 else agent(400))


def catalog(folder: Path, tools: int) -> None:
    (folder / "tools.json").write_text(json.dumps({"tools": [tool(number) for number in range(tools)]}, indent=2))


def prompt(folder: Path, words: int) -> None:
    (folder / "agent.py").write_text(agent(words))


def log(folder: Path, requests: int) -> None:
    turns = (logs.turn(n, at=n, session=f"s{n // 100}", read=n % 100 * 500, output=90) for n in range(requests))
    with open(folder / "log.jsonl", "w") as stream:
        stream.writelines(json.dumps(turn) + "\n" for turn in turns)


def run(command: list[str], folder: Path, cache: Path) -> tuple[float, int]:
    """Wall seconds, and the peak megabytes of the largest process."""
    start = time.perf_counter()
    environment = {**os.environ, "PROMPTLINT_CACHE_DIR": str(cache)}
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed in {folder}")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def row(title: str, size: str, command: list[str], folder: Path, edit: Callable[[], object] | None = None) -> None:
    cold, warm = [], []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(run(command, folder, Path(cache)))
            if edit:
                edit()
            warm.append(run(command, folder, Path(cache))[0])
    seconds, megabytes = zip(*cold, strict=True)
    print(f"| {title} | {size} | {median(seconds):.2f} | {median(warm):.2f} | {max(megabytes)} |", flush=True)


def cases() -> Iterator[tuple[Callable[[Path, int], None], int, str, dict[str, list[str]]]]:
    check = {"`check`": [PROMPTLINT]}
    hook = {"staged hook, one file": [PROMPTLINT, "check", "--force-exclude", "module_0.py"]}
    api = {"`promptlint.check()`": [sys.executable, "-c", "import promptlint; promptlint.check()"]}
    report = {"`report`, HTML": [PROMPTLINT, "report", "--output-format", "html"]}
    fix = {"`--diff --unsafe-fixes`": [PROMPTLINT, "--diff", "--unsafe-fixes"]}
    yield project, 200, "files", check | hook | api | report
    yield catalog, 50, "tools", check | report | fix | {"`count`": [PROMPTLINT, "count", "tools.json"]}
    yield prompt, 2000, "words in a prompt", check | fix | {"`simulate`": [PROMPTLINT, "simulate", "agent.py"]}
    yield log, 10_000, "logged requests", {"`usage`": [PROMPTLINT, "usage", "log.jsonl"]}


def main() -> None:
    print("| Command | Input | Cold, s | Again, s | Peak, MB |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        example = Path(shutil.copytree(CHECKOUT / "examples", Path(work, "example")))
        inputs = []
        for write, usual, unit, commands in cases():
            for size in (usual, 10 * usual):
                folder = Path(tempfile.mkdtemp(dir=work))
                write(folder, size)
                inputs += [(title, f"{size:,} {unit}", command, folder) for title, command in commands.items()]
        # A file that has only just been saved is read again, to be sure of it.
        time.sleep(SETTLE_NS / 1e9)

        def edit_prompt() -> None:
            source = example / "agent.py"
            source.write_text(source.read_text().replace("support agent", "kind support agent", 1))

        row("`check`", "the example", [PROMPTLINT], example)
        row("`rule`", "", [PROMPTLINT, "rule"], example)
        row("`check`, prompt edited between", "the example", [PROMPTLINT], example, edit_prompt)
        for each in sorted(inputs, key=lambda each: each[0]):
            row(*each)
    for name in sys.argv[1:]:
        row("`check`", Path(name).name, [PROMPTLINT, "--isolated"], Path(name))


if __name__ == "__main__":
    main()
