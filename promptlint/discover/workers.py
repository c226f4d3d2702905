"""Shares jobs on files among processes, once there is enough work to pay for them.

A file always goes to the same process, which by then has read and outlined it.
"""

import os
import signal
import sys
import threading
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from promptlint.project import Progress

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Shared = TypeVar("Shared")
Input = TypeVar("Input")
Output = TypeVar("Output")

MAX_PROCESSES = 8


class Workers(Generic[Shared]):
    """Workers are forked, so they inherit `shared` and all that is loaded. This process takes a share too."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._children: dict[int, Connection] = {}

    def run(
        self,
        job: Callable[[Shared, str, Input], Output],
        inputs: Mapping[str, Input],
        per_process: int,
        progress: Progress | None = None,
    ) -> dict[str, Output]:
        """By path, what the job gives for each input. One process is started for each `per_process` of them."""
        self._start(len(inputs) // per_process)
        shares: list[dict[str, Input]] = [{} for _ in range(len(self._children) + 1)]
        for path, given in inputs.items():
            shares[zlib.crc32(os.fsencode(path)) % len(shares)][path] = given
        own, *others = shares
        for pipe, share in zip(self._children.values(), others, strict=True):
            with suppress(OSError):
                pipe.send((job, share))
        results: dict[str, Output] = {}
        for path, given in own.items():
            results[path] = job(self._shared, path, given)
            if progress:
                progress(len(results) * len(inputs) // len(own), len(inputs))
        for pipe, share in zip(self._children.values(), others, strict=True):
            try:
                results |= pipe.recv()
            except (EOFError, OSError):
                # It was killed, or it met a bug. Doing its share here finishes the run, or shows the bug.
                results |= {path: job(self._shared, path, given) for path, given in share.items()}
        return results

    def close(self) -> None:
        for child, pipe in self._children.items():
            pipe.close()
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        self._children = {}

    def _start(self, wanted: int) -> None:
        # Forking is only safe without threads, and on macOS not even then.
        if self._children or wanted < 2 or sys.platform != "linux" or threading.active_count() > 1:
            return
        from multiprocessing.connection import Pipe

        for _ in range(min(wanted, len(os.sched_getaffinity(0)), MAX_PROCESSES) - 1):
            ours, theirs = Pipe()
            child = os.fork()
            if not child:
                try:
                    for pipe in (ours, *self._children.values()):
                        pipe.close()
                    self._serve(theirs)
                finally:
                    os._exit(0)
            theirs.close()
            self._children[child] = ours

    def _serve(self, pipe: "Connection") -> None:
        while True:
            job: Callable[[Shared, str, Any], Any]
            job, share = pipe.recv()
            pipe.send({path: job(self._shared, path, given) for path, given in share.items()})
