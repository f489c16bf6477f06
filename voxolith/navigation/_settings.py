"""What all the graphs of a world share: costs, the budget of a search and a limit on memory."""

import weakref
from typing import Protocol

from ._traits import Costs


class Cache(Protocol):
    last_used: int

    @property
    def nbytes(self) -> int: ...
    def clear(self) -> None: ...


class Settings:
    def __init__(self) -> None:
        self.costs = Costs()
        self.budget = 250_000
        self.max_bytes = 128 * 2**20
        self.has_grown = False
        self.caches: weakref.WeakSet[Cache] = weakref.WeakSet()
        self._uses = 0

    def note_use(self, cache: Cache) -> None:
        """Before a search, clear the caches that have rested longest until all fit the limit."""
        self._uses += 1
        cache.last_used = self._uses
        if not self.has_grown:
            return
        self.has_grown = False
        total = sum(each.nbytes for each in self.caches)
        for each in sorted(self.caches, key=lambda it: it.last_used):
            if total > self.max_bytes and each.nbytes:
                total -= each.nbytes
                each.clear()
