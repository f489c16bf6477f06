"""Which chunks something may be seen in: those beside a surface, and the air between two."""

import itertools
from collections import Counter
from collections.abc import Iterable

from ...world import ChunkKey

Column = tuple[int, int]
_BESIDE = tuple(itertools.product((-1, 0, 1), repeat=2))
_TALLEST_HALL = 16  # chunks between a floor and its roof


class Around:
    """The chunks round some anchors, and those between two anchors of a column."""

    def __init__(self) -> None:
        self._anchors: dict[Column, Counter[int]] = {}
        self._heights: dict[Column, set[int]] = {}
        self._stale: set[Column] = set()

    def count(self, keys: Iterable[ChunkKey], change: int) -> None:
        """Add anchors, or with a `change` of -1 take them away."""
        for x, y, z in keys:
            heights = self._anchors.setdefault((x, z), Counter())
            heights[y] += change
            if not heights[y]:
                del heights[y]
            if not heights:
                del self._anchors[x, z]
            self._stale.update((x + i, z + k) for i, k in _BESIDE)

    def take_changes(self) -> tuple[list[ChunkKey], list[ChunkKey]]:
        """Return the chunks that have joined since the last call, and those that have left."""
        joined: list[ChunkKey] = []
        left: list[ChunkKey] = []
        for x, z in self._stale:
            before, now = self._heights.pop((x, z), set()), self._heights_in(x, z)
            if now:
                self._heights[x, z] = now
            joined += [(x, y, z) for y in now - before]
            left += [(x, y, z) for y in before - now]
        self._stale.clear()
        return joined, left

    def _heights_in(self, x: int, z: int) -> set[int]:
        anchors = {y for i, k in _BESIDE for y in self._anchors.get((x + i, z + k), ())}
        heights = {y + step for y in anchors for step in (-1, 0, 1)}
        for floor, roof in itertools.pairwise(sorted(anchors)):
            if roof - floor <= _TALLEST_HALL:
                heights.update(range(floor, roof))
        return heights
