"""Times `--since`, `diff` and `history` on a copy of a source folder that is given 1,000 commits.

Usage: python benchmarks/history.py FOLDER [VERSIONS]
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from promptlint.project.walk import SETTLE_NS

COMMITS = 1000
AGENT = """import anthropic
from bench_texts import TEXT
anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=TEXT, messages=[])
"""


def prompt(version: int) -> str:
    lines = "".join(f"Orders from region {region} ship within {region or version} days.\n" for region in range(40))
    return f'TEXT = """You are a support agent.\n{lines}"""\n'


def git(*arguments: str, given: str = "") -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], input=given.encode(), check=True, capture_output=True)


def make_history(versions: int) -> None:
    Path("bench_agent.py").write_text(AGENT)
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "start")
    stream = []
    for number in range(COMMITS):
        is_version = number % (COMMITS // versions) == 0
        name, text = ("bench_texts.py", prompt(number)) if is_version else ("bench_other.py", f"X = {number}\n")
        stream.append(f"commit refs/heads/main\ncommitter bench <bench@example.com> {number} +0000\ndata 0\n")
        stream.append(
            "from refs/heads/main^0\n" * (number == 0) + f"M 100644 inline {name}\ndata {len(text)}\n{text}\n"
        )
    git("fast-import", given="".join(stream))
    git("checkout", "HEAD", "--", ".")


def cpu_seconds(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-P", "-m", "promptlint", *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PROMPTLINT_CACHE_DIR"] = os.path.join(folder, "cache")
        os.chdir(shutil.copytree(sys.argv[1], os.path.join(folder, "project")))
        make_history(int(sys.argv[2]) if len(sys.argv) > 2 else 50)
        time.sleep(SETTLE_NS / 1e9)
        print(f"{'Command':32}{'First':>8}{'Again':>8}")
        for command in ("check -e", "check -e --since HEAD", "diff HEAD~200", "history bench_texts.py"):
            print(f"{command:32}{cpu_seconds(*command.split()):8.2f}{cpu_seconds(*command.split()):8.2f}")


if __name__ == "__main__":
    main()
