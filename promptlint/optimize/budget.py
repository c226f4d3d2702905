"""Keeps the spend under a cap, however many calls are in flight."""

import threading

from promptlint.errors import PromptlintError
from promptlint.text.wording import dollars


class StoppedError(PromptlintError):
    """The run cannot go on. What it has learned so far still holds."""


class OverBudgetError(StoppedError):
    pass


class Budget:
    """A call sets aside the most that it could cost, and gives back what it did not use."""

    def __init__(self, cap: float) -> None:
        self.cap = cap
        self.spent = 0.0
        self._held: list[float] = []
        self._settled = threading.Condition()

    def hold(self, most: float) -> None:
        with self._settled:
            self._settled.wait_for(lambda: not self._held or self.spent + sum(self._held) + most <= self.cap)
            if self.spent + most > self.cap:
                raise OverBudgetError(f"the next call could take the spend past --max-cost {dollars(self.cap)}")
            self._held.append(most)

    def settle(self, held: float, spent: float) -> None:
        with self._settled:
            self._held.remove(held)
            self.spent += spent
            self._settled.notify_all()
