"""Wall time of this installation beside another, such as the last release: cold, warm and after one file is edited."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from promptlint.project.walk import SETTLE_NS


def runs(program: str, folder: Path, edited: Path) -> list[float]:
    def timed() -> float:
        start = time.perf_counter()
        command = [program, folder, "--isolated", "--output-format", "json", "--exit-zero"]
        subprocess.run(command, stdout=subprocess.DEVNULL, env=os.environ | {"PROMPTLINT_CACHE_DIR": cache}, check=True)
        return time.perf_counter() - start

    # A file that is brand new is read on every run.
    time.sleep(SETTLE_NS / 1e9)
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = timed(), timed()
        edited.write_bytes(edited.read_bytes() + b"\n")
        return [cold, warm, timed()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the other installation's `promptlint`")
    parser.add_argument("folders", nargs="+", metavar="FOLDER", help="a copy's Python file of median size is edited")
    parser.add_argument("--pairs", type=int, default=5)
    args = parser.parse_args()
    ours = str(Path(sys.executable).with_name("promptlint"))
    for original in args.folders:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(shutil.copytree(original, Path(temporary, "copy")))
            files = sorted(folder.rglob("*.py"), key=lambda file: (file.stat().st_size, file))
            pairs = [
                [runs(one, folder, files[len(files) // 2]) for one in (ours, args.other)] for _ in range(args.pairs)
            ]
        for index, kind in enumerate(("cold", "warm", "edited")):
            new, old = (median(pair[side][index] for pair in pairs) for side in (0, 1))
            print(f"{Path(original).name} {kind}: {new:.3f} s against {old:.3f} s ({new / old:.2f})")


if __name__ == "__main__":
    main()
