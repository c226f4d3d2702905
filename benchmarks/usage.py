"""Times `promptlint usage` on a gigabyte of Claude Code's transcripts, beside ccusage, and compares their totals.

    python benchmarks/usage.py TRANSCRIPTS [--ccusage PROGRAM] [--megabytes N]

TRANSCRIPTS is a folder of them. They are copied with new ids, and any text that was blanked is filled in. The copies
are read once as separate files, and once joined into one. The last line is the floor: the CPU time that msgspec takes
to read the same bytes, before anything is added up.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

import msgspec

from promptlint.usage.formats.claude_code import TranscriptLine

CODE = Path(argparse.__file__).read_text()
RANDOM = random.Random(0)
RUNS = 3


def text(usual_length: int) -> str:
    length = min(int(RANDOM.expovariate(1 / usual_length)), len(CODE) // 2)
    start = RANDOM.randrange(len(CODE) - length)
    return CODE[start : start + length]


def filled(line: dict[str, Any]) -> str:
    content = line.get("message", {}).get("content")
    for block in content if isinstance(content, list) else ():
        if block["type"] in ("text", "thinking"):
            block[block["type"]] = block.get(block["type"]) or text(900)
        elif block["type"] == "tool_use":
            block["input"] = block.get("input") or {"command": text(700)}
        elif block["type"] == "tool_result" and not block.get("content"):
            # Claude Code writes a result twice.
            block["content"] = text(3300)
            line["toolUseResult"] = {"stdout": block["content"]}
    return json.dumps(line, separators=(",", ":")) + "\n"


def write_copies(source: Path, size: int, folder: Path) -> None:
    files = ["".join(map(filled, map(json.loads, path.read_bytes().splitlines()))) for path in source.rglob("*.jsonl")]
    for copy in range(size // sum(map(len, files)) + 1):
        for number, lines in enumerate(files):
            renamed = re.sub(r'"(?:msg_|req_|toolu_|sessionId":")', rf"\g<0>{copy:04}", lines)
            (folder / f"{copy}-{number}.jsonl").write_text(renamed)


def join(folder: Path) -> None:
    paths = sorted(folder.iterdir())
    with open(folder / "all.jsonl", "wb") as joined:
        for path in paths:
            joined.write(path.read_bytes())
            path.unlink()


def row(command: list[str], layout: str, home: Path, total: str) -> None:
    """The best of several runs."""
    runs = []
    for _ in range(RUNS):
        start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        environment = {**os.environ, "CLAUDE_CONFIG_DIR": str(home)}
        printed = subprocess.run(command, cwd=home / "empty", env=environment, capture_output=True, check=True).stdout
        runs.append((time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before))
    wall, cpu = min(runs)
    cost = json.loads(printed)["totals"][total]
    print(f"| {Path(command[0]).name} | {layout} | {wall:.2f} | {cpu:.2f} | ${cost:,.2f} |", flush=True)


def seconds_to_decode(path: Path, line_type: type) -> float:
    decode, runs = msgspec.json.Decoder(line_type, strict=False).decode, []
    for _ in range(RUNS):
        start = time.process_time()
        with open(path, "rb", buffering=2**20) as lines:
            deque(map(decode, lines), maxlen=0)
        runs.append(time.process_time() - start)
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--ccusage", default=shutil.which("ccusage"), type=os.path.abspath)
    parser.add_argument("--megabytes", type=int, default=1000)
    args = parser.parse_args()
    ours = [str(Path(sys.executable).with_name("promptlint")), "usage", "--no-cache", "--output-format", "json"]

    print("| Program | Files | Wall, s | CPU, s | Cost |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        home = Path(work)
        (home / "empty").mkdir()
        (folder := home / "projects" / "project").mkdir(parents=True)
        write_copies(args.transcripts, args.megabytes * 10**6, folder)
        for layout in ("many", "one"):
            if layout == "one":
                join(folder)
            row(ours, layout, home, "cost_usd")
            if args.ccusage:
                row([args.ccusage, "claude", "daily", "--offline", "--json"], layout, home, "totalCost")
        skipping, decoding = (seconds_to_decode(folder / "all.jsonl", kind) for kind in (msgspec.Raw, TranscriptLine))
        print(
            f"\nCPU time to read the lines and check their syntax: {skipping:.2f} s; to decode them: {decoding:.2f} s"
        )


if __name__ == "__main__":
    main()
