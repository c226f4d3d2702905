"""Checks that promptlint installs from wheels alone, by resolving its dependencies for each Python and platform.

Needs the package index, and uv (`pip install --group wheels`), which can resolve for a machine other than this one.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-musl",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
# These publish no wheel there, so pip compiles them. All the other dependencies are still checked.
COMPILED = {
    **{(python, "aarch64-unknown-linux-musl"): ("tree-sitter", "tree-sitter-typescript") for python in PYTHONS},
    ("3.15", "x86_64-apple-darwin"): ("libcst",),
}


def why_not(python: str, platform: str) -> str:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", Path(__file__).parents[1] / "pyproject.toml"]
    command += ["--python-version", python, "--python-platform", platform, "--only-binary", ":all:"]
    command += [f"--no-binary={name}" for name in COMPILED.get((python, platform), ())]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stderr if done.returncode else ""


def main() -> int:
    machines = list(product(PYTHONS, PLATFORMS))
    with ThreadPoolExecutor(4) as pool:
        failures = list(pool.map(lambda machine: why_not(*machine), machines))
    for machine, failure in zip(machines, failures, strict=True):
        compiled = ", ".join(COMPILED.get(machine, ()))
        print(*machine, f"FAILS\n{failure}" if failure else f"compiles {compiled}" if compiled else "wheels alone")
    return any(failures)


if __name__ == "__main__":
    sys.exit(main())
