"""Lets a draft cut into a running check, so that one process with one set of caches can do both.

Only one thread works at a time. The check stops for the other only where it leaves no cache half changed.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_working = threading.Lock()
_cutting_in = threading.Lock()


@contextmanager
def in_turn() -> Iterator[None]:
    """For the main thread."""
    with _working:
        yield


@contextmanager
def cutting_in() -> Iterator[None]:
    """For one other thread. It waits until the main thread has finished or gives way."""
    with _cutting_in, _working:
        yield


def give_way() -> None:
    if _cutting_in.locked() and threading.current_thread() is threading.main_thread():
        _working.release()
        with _cutting_in:
            _working.acquire()
