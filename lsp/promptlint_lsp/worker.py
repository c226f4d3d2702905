"""The server's end of the processes that run each project's `Session`.

Processes, not threads: a check then holds up no reply, its memory can be given back, and discovery may start workers.
"""

import asyncio
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar, TypeVarTuple

from promptlint.errors import PromptlintError
from promptlint_lsp.messages import APART, LENGTH, Question
from promptlint_lsp.session import Session

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")


class Worker:
    """The process that all projects share. It starts with the first call, and again after it has ended."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._starting = asyncio.Lock()
        self._answers: dict[int, asyncio.Future[Any]] = {}
        """By number, those that the present process owes."""
        self._listeners: list[asyncio.Task[None]] = []
        self._numbers = count(1)
        self._roots: set[str] = set()

    async def call(self, root: str, method: Callable[[Session, *Arguments], T], *arguments: *Arguments) -> T:
        """Raises `PromptlintError`, or `TooMuchError`."""
        async with self._starting:
            if self._process is None:
                self._process, self._answers = await _start(), {}
                self._listeners = [task for task in self._listeners if not task.done()]
                self._listeners.append(asyncio.create_task(self._listen(self._process, self._answers)))
        self._roots.add(root)
        number = next(self._numbers)
        self._answers[number] = answered = asyncio.get_running_loop().create_future()
        _ask(self._process, Question(number, root, method, arguments))
        answer: T = _unless_error(await answered)
        return answer

    def release(self, root: str) -> None:
        """The process forgets the project, and ends with its last."""
        self._roots.discard(root)
        if self._process and self._roots:
            _ask(self._process, Question(0, root, Session.close, ()))
        elif self._process and self._process.stdin:
            self._process.stdin.close()
            self._process = None

    async def _listen(self, process: Process, answers: dict[int, asyncio.Future[Any]]) -> None:
        """Cancelled when the server ends, which no process may outlive."""
        try:
            while found := await _next_answer(process):
                if (answered := answers.pop(found[0], None)) and not answered.cancelled():
                    answered.set_result(found[1])
            if self._process is process:
                self._process = None
            loss = await _loss_of(process)
            for answered in answers.values():
                if not answered.cancelled():
                    answered.set_result(loss)
        finally:
            await _end(process)


async def call_apart(root: str, method: Callable[[Session, *Arguments], T], *arguments: *Arguments) -> T:
    """In a process of its own, which saves the project's cache and ends. Raises `PromptlintError`."""
    process = await _start(APART)
    try:
        _ask(process, Question(0, root, method, arguments))
        found = await _next_answer(process)
        answer: T = _unless_error(found[1] if found else await _loss_of(process))
        return answer
    finally:
        await _end(process)


async def _start(*options: str) -> Process:
    # -P keeps the working directory, which is the user's project, off the import path.
    command = [sys.executable, "-P", "-m", "promptlint_lsp.serving", *options]
    return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.terminate()
    await process.wait()


def _ask(process: Process, question: Question) -> None:
    assert process.stdin
    process.stdin.write(pickle.dumps(question))


async def _next_answer(process: Process) -> tuple[int, Any] | None:
    """With the number of its question. None once the process has ended."""
    assert process.stdout
    try:
        (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
        found: tuple[int, Any] = pickle.loads(await process.stdout.readexactly(length))
    except (asyncio.IncompleteReadError, ConnectionError):
        return None
    return found


async def _loss_of(process: Process) -> PromptlintError:
    return PromptlintError(f"the process that checks files ended with code {await process.wait()}")


def _unless_error(answer: Any) -> Any:
    if isinstance(answer, Exception):
        raise answer
    return answer
