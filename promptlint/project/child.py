"""Another process that runs jobs for this one: forked where that is safe, else a new interpreter.

`multiprocessing` would run the caller's script again in the new interpreter, and few scripts guard against that.
"""

import gc
import io
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from promptlint.project.cache import Cache

_START = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {0} import _main; _main()"


class ChildLostError(Exception):
    """It could not start, was killed or met a bug. Doing its job here finishes the run, or shows the bug."""


def can_fork() -> bool:
    # Only without threads, a library's own included, and on macOS not even then.
    with suppress(OSError):
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    return False


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Child:
    """Each job is called with `shared`: as it is in a fork, else as a copy in which every `Cache` is empty."""

    def __init__(self, shared: object) -> None:
        """Raises `ChildLostError`."""
        self._writer: threading.Thread | None = None
        self._is_forked = can_fork()
        try:
            self._questions, self._answers, self._end = self._fork(shared) if self._is_forked else self._spawn(shared)
        except (OSError, pickle.PicklingError, TypeError) as error:
            raise ChildLostError from error

    def send(self, job: Callable[..., object], *arguments: object) -> None:
        message = _pickled((job, arguments))
        if self._is_forked:
            _write(self._questions, message)
        else:
            self._write_later(self._questions, message)

    def receive(self) -> Any:
        """What the oldest job gave. Raises `ChildLostError`."""
        try:
            return pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise ChildLostError from error

    def close(self) -> None:
        self._end()
        if self._writer:
            self._writer.join()
        for stream in (self._questions, self._answers):
            with suppress(OSError):
                stream.close()

    def _fork(self, shared: object) -> tuple[IO[bytes], IO[bytes], Callable[[], None]]:
        (their_input, questions), (answers, their_output) = os.pipe(), os.pipe()
        pid = os.fork()
        if not pid:
            try:
                os.close(questions)
                os.close(answers)
                _serve(shared, os.fdopen(their_input, "rb"), os.fdopen(their_output, "wb"))
            finally:
                os._exit(0)
        os.close(their_input)
        os.close(their_output)

        def end() -> None:
            # A program that ignores SIGCHLD has no children to wait for.
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)

        return os.fdopen(questions, "wb"), os.fdopen(answers, "rb"), end

    def _spawn(self, shared: object) -> tuple[IO[bytes], IO[bytes], Callable[[], None]]:
        import subprocess

        # In a frozen or embedding application, this is the application itself.
        if not os.path.basename(sys.executable or "").lower().startswith("python"):
            raise ChildLostError
        opening = pickle.dumps(sys.path) + _pickled(shared)
        # -P keeps the working directory, which is the user's project, off the import path.
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START.format(__name__)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert process.stdin and process.stdout
        self._write_later(process.stdin, opening)

        def end() -> None:
            process.kill()
            process.wait()

        return process.stdin, process.stdout, end

    def _write_later(self, stream: IO[bytes], message: bytes) -> None:
        """A pipe holds little, and this process has better things to do than wait for an interpreter to start."""

        def write(earlier: threading.Thread | None) -> None:
            if earlier:
                earlier.join()
            _write(stream, message)

        self._writer = threading.Thread(target=write, args=(self._writer,), daemon=True)
        self._writer.start()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        return (Cache, ()) if isinstance(value, Cache) else NotImplemented


def _pickled(value: object) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()


def _write(stream: IO[bytes], message: bytes) -> None:
    # A child that is gone shows when its answer is read.
    with suppress(OSError):
        stream.write(message)
        stream.flush()


def _serve(shared: object, questions: IO[bytes], answers: IO[bytes]) -> None:
    # A child is short-lived, and collecting in a fork would copy all of its parent's memory.
    gc.freeze()
    gc.set_threshold(max(gc.get_threshold()[0], 100_000), 1000, 1000)
    while True:
        job, arguments = pickle.load(questions)
        answers.write(pickle.dumps(job(shared, *arguments), pickle.HIGHEST_PROTOCOL))
        answers.flush()


def _main() -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    _serve(pickle.load(sys.stdin.buffer), sys.stdin.buffer, answers)
