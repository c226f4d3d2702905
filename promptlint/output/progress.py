"""A progress bar that appears only on a terminal, and only once a run has taken a while."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from promptlint.project.project import Progress

QUIET_SECONDS = 0.8
REDRAW_SECONDS = 0.1
BAR_WIDTH = 24
ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress_bar(label: str = "Reading files") -> Iterator[Progress | None]:
    """Gives None when nobody is watching. The bar draws without a thread, since discovery forks."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return
    next_draw = time.monotonic() + QUIET_SECONDS
    drawn = False

    def update(done: int, total: int) -> None:
        nonlocal next_draw, drawn
        if time.monotonic() < next_draw:
            return
        next_draw, drawn = time.monotonic() + REDRAW_SECONDS, True
        bar = ("━" * (BAR_WIDTH * done // max(total, 1))).ljust(BAR_WIDTH, "┄")
        print(f"{ERASE_LINE}{label} {bar} {done:,}/{total:,}", end="", file=sys.stderr, flush=True)

    try:
        yield update
    finally:
        if drawn:
            print(ERASE_LINE, end="", file=sys.stderr, flush=True)
