"""Keeps the spend and the number of calls under their caps, however many are in flight."""

import math
import threading

from promptlint.errors import PromptlintError
from promptlint.text.wording import dollars


class StoppedError(PromptlintError):
    """The run cannot go on. What it has learned so far still holds."""


class OverBudgetError(StoppedError):
    pass


class Budget:
    """A call sets aside the most that it could cost, and gives back what it did not use."""

    def __init__(self, cap: float | None, max_calls: int | None) -> None:
        self.cap = cap
        """None if the model has no price."""
        self.max_calls = max_calls
        self._calls = 0
        self.spent = 0.0
        self._held: list[float] = []
        self._settled = threading.Condition()

    def hold(self, most: float) -> None:
        with self._settled:
            cap = math.inf if self.cap is None else self.cap
            self._settled.wait_for(lambda: not self._held or self.spent + sum(self._held) + most <= cap)
            if self.spent + most > cap:
                raise OverBudgetError(f"the next call could take the spend past --max-cost {dollars(cap)}")
            if self._calls == self.max_calls:
                raise OverBudgetError(f"the next call would be one more than --max-calls {self.max_calls}")
            self._calls += 1
            self._held.append(most)

    def settle(self, held: float, spent: float) -> None:
        with self._settled:
            self._held.remove(held)
            self.spent += spent
            self._settled.notify_all()
