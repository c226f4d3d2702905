"""Keeps a library that is slow to import in another process, which imports it while this one has other work."""

import os
from _thread import get_ident
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

if TYPE_CHECKING:
    from promptlint.project.child import Child

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")


class Aside:
    """It starts only once. A program that comes back for more is better off importing the library itself."""

    def __init__(self) -> None:
        self._has_started = False
        self._children: dict[tuple[int, int], Child] = {}
        """By who started it, since no other process or thread can share its pipes."""
        self._is_loading = True

    def start(self, load: Callable[[], None]) -> None:
        if self._has_started:
            return
        from promptlint.project.child import Child, ChildLostError, cores

        self._has_started = True
        if cores() > 1:
            with suppress(ChildLostError):
                self._children[_caller()] = child = Child(None)
                child.send(_call, load)

    def call(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """In the other process if there is one, else here."""
        if child := self._children.get(_caller()):
            from promptlint.project.child import ChildLostError

            try:
                if self._is_loading:
                    child.receive()
                    self._is_loading = False
                child.send(_call, function, *arguments)
                answer: T = child.receive()
                return answer
            except ChildLostError:
                self.close()
        return function(*arguments)

    def close(self) -> None:
        if child := self._children.pop(_caller(), None):
            child.close()


def _caller() -> tuple[int, int]:
    return os.getpid(), get_ident()


def _call(_shared: None, function: Callable[..., object], *arguments: Any) -> object:
    return function(*arguments)
