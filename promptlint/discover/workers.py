"""Runs a job over many files, in worker processes when there is enough work to pay for them."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Input = TypeVar("Input")
Output = TypeVar("Output")

MAX_WORKERS = 8

_job: Callable[[Any], Any] | None = None


def run_all(job: Callable[[Input], Output], inputs: Sequence[Input], per_worker: int) -> Iterator[Output]:
    """In order. A worker is started for each `per_worker` inputs, if that makes two or more."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, MAX_WORKERS, len(inputs) // per_worker)
    # Workers are forked, so they inherit the job and all that is loaded. That is only safe without threads.
    if workers < 2 or sys.platform != "linux" or threading.active_count() > 1:
        yield from map(job, inputs)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), initializer=_adopt, initargs=(job,))
    try:
        yield from pool.map(_work, inputs, chunksize=max(1, len(inputs) // (workers * 24)))
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _work(given: Any) -> Any:
    assert _job is not None
    return _job(given)
