"""Times each command, the hook and the Python API, cold and warm, at the usual size and at ten times that.

    python benchmarks/commands.py [--only REGEX] [--runs N] [--cpu] [FOLDER...]

inputs.py generates the same inputs in each syntax. `check` is also timed on each FOLDER. editor.py times the language
server, and history.py the commands that read git. `optimize`, `snapshot` and `count --api` wait on other programs.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import inputs

from promptlint.project.walk import SETTLE_NS

PROMPTLINT = str(Path(sys.executable).with_name("promptlint"))
SYNTAXES = {"py": "Python", "ipynb": "notebook", "ts": "TypeScript", "json": "JSON", "yaml": "YAML", "jsonl": "JSONL"}
CODE = ("py", "ts")
ALL = (*CODE, "ipynb", "json", "yaml")

CHECK = {"`check`": [PROMPTLINT]}
FIX = {"`--diff --unsafe-fixes`": [PROMPTLINT, "--diff", "--unsafe-fixes"]}
REPORT = {"`report`, HTML": [PROMPTLINT, "report", "--output-format", "html"]}
HOOK = {"staged hook, one file": [PROMPTLINT, "check", "--force-exclude", "module_0.{}"]}
API = {"`promptlint.check()`": [sys.executable, "-c", "import promptlint; promptlint.check()"]}
COUNT = {"`count`": [PROMPTLINT, "count", "agent.{}"]}
SIMULATE = {"`simulate`": [PROMPTLINT, "simulate", "agent.{}"]}
USAGE = {"`usage`": [PROMPTLINT, "usage", "log.{}"]}


class Case(NamedTuple):
    write: Callable[[Path, int, str], None]
    usual: int
    unit: str
    suffixes: tuple[str, ...]
    commands: dict[str, list[str]]


CASES = (
    Case(inputs.project, 200, "files", CODE, CHECK | HOOK | API | REPORT),
    Case(inputs.tools, 50, "tools", ALL, CHECK | FIX | REPORT),
    Case(inputs.tools, 50, "tools", ("json",), COUNT),
    Case(inputs.tools_that_share_a_field, 50, "tools that share a field", (*CODE, "yaml"), FIX),
    Case(inputs.prompt, 2000, "words in a prompt", ALL, CHECK | FIX | SIMULATE),
    Case(inputs.requests, 10, "requests in a file", CODE, CHECK | FIX),
    Case(inputs.log, 10_000, "logged requests", ("jsonl",), USAGE),
)


class Timer:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args

    def row(self, title: str, size: str, command: list[str], *folders: Path, edit: Callable[[], object] = int) -> None:
        if re.search(self._args.only, f"{title} {size}"):
            cold, warm, megabytes = zip(*(self._medians(command, folder, edit) for folder in folders), strict=True)
            times = (" / ".join(f"{seconds:.2f}" for seconds in column) for column in (cold, warm))
            print(f"| {title} | {size} | {' | '.join(times)} | {max(megabytes)} |", flush=True)

    def _medians(self, command: list[str], folder: Path, edit: Callable[[], object]) -> tuple[float, float, int]:
        cold, warm = [], []
        for _ in range(self._args.runs):
            with tempfile.TemporaryDirectory() as cache:
                cold.append(self._run(command, folder, cache))
                edit()
                warm.append(self._run(command, folder, cache)[0])
        seconds, megabytes = zip(*cold, strict=True)
        return median(seconds), median(warm), max(megabytes)

    def _run(self, command: list[str], folder: Path, cache: str) -> tuple[float, int]:
        """Seconds, and the peak megabytes of the largest process."""
        start = time.perf_counter()
        environment = {**os.environ, "PROMPTLINT_CACHE_DIR": cache}
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{' '.join(command)} failed in {folder}")
        seconds = usage.ru_utime + usage.ru_stime if self._args.cpu else time.perf_counter() - start
        return seconds, usage.ru_maxrss // 1024


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows whose command and input match")
    parser.add_argument("--runs", type=int, default=1, help="give the median of this many")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, which a busy machine disturbs less")
    args = parser.parse_args()
    timer = Timer(args)

    print("| Command | Input | Cold, s | Again, s | Peak, MB |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        example = Path(shutil.copytree(inputs.CHECKOUT / "examples", Path(work, "example")))
        rows = []
        for write, usual, unit, suffixes, commands in CASES:
            for suffix in suffixes:
                folders = {size: Path(tempfile.mkdtemp(dir=work)) for size in (usual, 10 * usual)}
                for size, folder in folders.items():
                    write(folder, size, suffix)
                described = f"{usual:,} / {10 * usual:,} {unit}, {SYNTAXES[suffix]}"
                for title, command in commands.items():
                    rows.append((title, described, [word.format(suffix) for word in command], [*folders.values()]))
        # A file that has only just been saved is read again, to be sure of it.
        time.sleep(SETTLE_NS / 1e9)

        def edit_prompt() -> None:
            source = example / "agent.py"
            source.write_text(source.read_text().replace("support agent", "kind support agent", 1))

        timer.row("`check`", "the example", [PROMPTLINT], example)
        timer.row("`rule`", "", [PROMPTLINT, "rule"], example)
        timer.row("`check`, prompt edited between", "the example", [PROMPTLINT], example, edit=edit_prompt)
        for title, described, command, sized in sorted(rows, key=lambda row: row[0]):
            timer.row(title, described, command, *sized)
    for folder in args.folders:
        timer.row("`check`", folder.name, [PROMPTLINT, "--isolated"], folder)


if __name__ == "__main__":
    main()
