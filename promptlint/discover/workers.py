"""Shares jobs on files among processes, once there is enough work to pay for them.

A file is always offered to the same process first, which may have parsed it in an earlier round. A process that has
done its own files helps with the others'.
"""

import mmap
import os
import signal
import sys
import threading
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Generic, TypeVar

from promptlint.project.project import Progress

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Shared = TypeVar("Shared")
Input = TypeVar("Input")
Output = TypeVar("Output")

MAX_PROCESSES = 8


class Workers(Generic[Shared]):
    """Workers are forked, so they inherit `shared` and all that is loaded. This process takes a share too."""

    def __init__(self, shared: Shared, most_inputs: int) -> None:
        self._shared = shared
        self._children: dict[int, Connection] = {}
        self._processes = 1
        self._parent = os.getpid()
        self._taken = mmap.mmap(-1, most_inputs + 1)
        """A flag for each input, shared by all processes. If two take an input at once, it is only done twice."""

    def run(
        self,
        job: Callable[[Shared, str, Input], Output],
        inputs: Mapping[str, Input],
        per_process: int,
        progress: Progress | None = None,
    ) -> dict[str, Output]:
        """By path, what the job gives for each input. One process is started for each `per_process` of them."""
        self._start(len(inputs) // per_process)
        self._taken[: len(inputs)] = bytes(len(inputs))
        for pipe in self._children.values():
            with suppress(OSError):
                pipe.send((job, inputs))
        results = self._work(0, job, inputs, progress)
        for pipe in self._children.values():
            with suppress(EOFError, OSError):
                results |= pipe.recv()
        # A worker may have been killed, or have met a bug. Doing its part here finishes the run, or shows the bug.
        return {path: results[path] if path in results else job(self._shared, path, inputs[path]) for path in inputs}

    def _work(
        self,
        number: int,
        job: Callable[[Shared, str, Input], Output],
        inputs: Mapping[str, Input],
        progress: Progress | None = None,
    ) -> dict[str, Output]:
        paths = list(inputs)
        is_own = [zlib.crc32(os.fsencode(path)) % self._processes == number for path in paths]
        results: dict[str, Output] = {}
        for index in sorted(range(len(paths)), key=lambda index: (0, index) if is_own[index] else (1, -index)):
            if number and os.getppid() != self._parent:
                break
            if not self._taken[index]:
                self._taken[index] = 1
                results[paths[index]] = job(self._shared, paths[index], inputs[paths[index]])
                if progress:
                    progress(self._taken[: len(paths)].count(1), len(paths))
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

        self._processes = min(wanted, len(os.sched_getaffinity(0)), MAX_PROCESSES)
        for number in range(1, self._processes):
            ours, theirs = Pipe()
            child = os.fork()
            if not child:
                try:
                    for pipe in (ours, *self._children.values()):
                        pipe.close()
                    self._serve(number, theirs)
                finally:
                    os._exit(0)
            theirs.close()
            self._children[child] = ours

    def _serve(self, number: int, pipe: "Connection") -> None:
        while True:
            pipe.send(self._work(number, *pipe.recv()))
