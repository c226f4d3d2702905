"""Shares jobs among processes, once there is enough work to pay for them.

A file is always offered to the same process first, which may have parsed it in an earlier round. A process that has
done its own files helps with the others'.
"""

import mmap
import os
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

from promptlint.project.child import Child, ChildLostError, can_fork, cores
from promptlint.project.project import Progress

Shared = TypeVar("Shared")
Input = TypeVar("Input")
Output = TypeVar("Output")

MAX_PROCESSES = 8
# The seconds of work that must be left for each process that is added. A new interpreter imports everything again.
WORTH_A_FORK = 0.12
WORTH_AN_INTERPRETER = 0.8
# The pace is judged after this many seconds, less the longest job, which may load a parser.
SAMPLE = 0.02


class _Taken:
    """A flag for each input, shared by all processes. If two take an input at once, it is only done twice."""

    def __init__(self, size: int, file: str | None = None) -> None:
        self.file = file
        if file is None:
            self.flags = mmap.mmap(-1, size)
        else:
            with open(file, "r+b") as stream:
                self.flags = mmap.mmap(stream.fileno(), size)

    @classmethod
    def in_a_file(cls, flags: bytes) -> "_Taken":
        """For processes that are not forked."""
        from tempfile import NamedTemporaryFile

        with NamedTemporaryFile(prefix="promptlint-", delete=False) as stream:
            stream.write(flags)
        return cls(len(flags), stream.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Taken, (len(self.flags), self.file)

    def close(self) -> None:
        self.flags.close()
        if self.file:
            with suppress(OSError):
                os.remove(self.file)


class Workers(Generic[Shared]):
    """This process starts on the jobs alone, and adds others by its own pace. `shared` is as `Child` says."""

    def __init__(self, shared: Shared, most_inputs: int, *, is_alone: bool = False) -> None:
        self._shared = shared
        self._children: list[Child] = []
        self._most_processes = 1 if is_alone else min(cores(), MAX_PROCESSES)
        self._taken = _Taken(most_inputs + 1)

    def run(
        self,
        job: Callable[[Shared, str, Input], Output],
        inputs: Mapping[str, Input],
        progress: Progress | None = None,
        expected: Mapping[str, float] | None = None,
    ) -> dict[str, Output]:
        """By path, what the job gives for each input.

        `expected` has rough seconds for each. With it, others are added before a long job, and not only after it.
        """
        if not inputs:
            return {}
        self._taken.flags[: len(inputs)] = bytes(len(inputs))
        for number, child in enumerate(self._children, 1):
            child.send(_work, number, job, inputs)
        results: dict[str, Output] = {}
        if progress:
            progress(0, len(inputs))
        spent = longest = 0.0
        for path in _take(0, list(inputs), lambda: self._taken):
            if expected and expected[path] >= WORTH_A_FORK and self._has_room():
                rest = [seconds for other, seconds in expected.items() if other != path and other not in results]
                self._add_children(min(expected[path], sum(rest)), len(rest) + 1, job, inputs)
            start = time.thread_time()
            results[path] = job(self._shared, path, inputs[path])
            took = time.thread_time() - start
            spent, longest = spent + min(took, longest), max(took, longest)
            if len(results) > 1 and spent >= SAMPLE and self._has_room():
                left = len(inputs) - self._done(inputs)
                self._add_children(spent / (len(results) - 1) * left, left, job, inputs)
            if progress:
                progress(self._done(inputs), len(inputs))
        for child in self._children:
            with suppress(ChildLostError):
                results |= child.receive()
        return {path: results[path] if path in results else job(self._shared, path, inputs[path]) for path in inputs}

    def ask_the_others(self, question: Callable[[Shared], Output]) -> list[Output]:
        """What each of the other processes has learnt."""
        answers = []
        for child in self._children:
            child.send(_ask, question)
            with suppress(ChildLostError):
                answers.append(child.receive())
        return answers

    def close(self) -> None:
        while self._children:
            self._children.pop().close()
        self._taken.close()

    def _has_room(self) -> bool:
        return len(self._children) + 1 < self._most_processes

    def _done(self, inputs: Mapping[str, object]) -> int:
        return self._taken.flags[: len(inputs)].count(1)

    def _add_children(self, seconds: float, left: int, job: object, inputs: object) -> None:
        worth = WORTH_A_FORK if can_fork() else WORTH_AN_INTERPRETER
        try:
            while (number := len(self._children) + 1) < min(self._most_processes, left) and seconds >= worth * number:
                if not (can_fork() or self._taken.file):
                    self._taken = _Taken.in_a_file(self._taken.flags[:])
                self._children.append(Child((self._shared, self._taken)))
                self._children[-1].send(_work, number, job, inputs)
        except (ChildLostError, OSError):
            self._most_processes = 1


def _take(number: int, paths: list[str], taken: Callable[[], _Taken]) -> Iterator[str]:
    """Each path that no other process has taken: this one's own first, then the others' from the end."""
    processes = min(cores(), MAX_PROCESSES)
    is_own = [zlib.crc32(os.fsencode(path)) % processes == number for path in paths]
    for index in sorted(range(len(paths)), key=lambda index: (0, index) if is_own[index] else (1, -index)):
        flags = taken().flags
        if not flags[index]:
            flags[index] = 1
            yield paths[index]


def _ask(given: tuple[Shared, _Taken], question: Callable[[Shared], Output]) -> Output:
    return question(given[0])


def _work(
    given: tuple[Shared, _Taken],
    number: int,
    job: Callable[[Shared, str, Input], Output],
    inputs: Mapping[str, Input],
) -> dict[str, Output]:
    shared, taken = given
    results: dict[str, Output] = {}
    parent = os.getppid()
    for path in _take(number, list(inputs), lambda: taken):
        results[path] = job(shared, path, inputs[path])
        if os.getppid() != parent:
            break
    return results
