"""A limit on the work of one search, which gives the same answer whatever other searches have done before it."""

from collections.abc import Mapping
from math import inf


class TooFarError(Exception):
    """The search has used up its allowance."""


class Allowance:
    """Work is counted in characters parsed, and each piece of it is paid for once."""

    def __init__(self, limit: float = inf, free: str = "") -> None:
        self.limit = limit
        self._paid = {free: None}
        self._spent = 0.0

    def __len__(self) -> int:
        return len(self._paid)

    def spend(self, costs: Mapping[str, int]) -> None:
        """Once it has raised, it does so for all that is not paid for yet."""
        if self.limit < inf and (new := [work for work in costs if work not in self._paid]):
            self._spent += sum(costs[work] for work in new)
            if self._spent > self.limit:
                raise TooFarError
            self._paid.update(dict.fromkeys(new))

    def keep_first(self, count: int) -> None:
        """Forgets what a step paid for before it failed, since one that is remembered fails before it pays."""
        while len(self._paid) > count:
            self._paid.popitem()
