"""Works something out in a fork, which sees all that this process holds, while this one does something else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def meanwhile(compute: Callable[[], T], *, is_worth_it: bool) -> Iterator[Callable[[], T]]:
    """Gives a function that returns the result. Where there is no fork, or it fails, that function computes it."""
    if not is_worth_it:
        yield compute
        return
    from promptlint.project.child import Child, ChildLostError, can_fork, cores

    child = None
    if can_fork() and cores() > 1:
        with suppress(ChildLostError):
            child = Child(compute)
            child.send(_call)

    def result() -> T:
        with suppress(ChildLostError):
            if child:
                received: T = child.receive()
                return received
        return compute()

    try:
        yield result
    finally:
        if child:
            child.close()


def _call(compute: Callable[[], object]) -> object:
    return compute()
