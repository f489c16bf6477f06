"""Which chunks something may be seen in: those beside a surface, and the air between two."""

import itertools
from collections.abc import Iterable
from functools import lru_cache

from ...world import ChunkKey

Column = tuple[int, int]
_BESIDE = tuple(itertools.product((-1, 0, 1), repeat=2))
_TALLEST_HALL = 16  # chunks between a floor and its roof
_NONE: frozenset[int] = frozenset()


@lru_cache(256)
def _heights_around(anchors: frozenset[int]) -> frozenset[int]:
    heights = {y + step for y in anchors for step in (-1, 0, 1)}
    for floor, roof in itertools.pairwise(sorted(anchors)):
        if roof - floor <= _TALLEST_HALL:
            heights.update(range(floor, roof))
    return frozenset(heights)


class Around:
    """The chunks round some anchors, and those between two anchors of a column."""

    def __init__(self) -> None:
        self._anchors: dict[Column, dict[int, int]] = {}  # how many are in or beside it, by y
        self._heights: dict[Column, frozenset[int]] = {}
        self._stale: set[Column] = set()

    def count(self, keys: Iterable[ChunkKey], change: int) -> None:
        """Add anchors, or with a `change` of -1 take them away."""
        anchors, stale = self._anchors, self._stale
        for x, y, z in keys:
            for i, k in _BESIDE:
                if (column := (x + i, z + k)) not in anchors:
                    anchors[column] = {}
                counts = anchors[column]
                if y not in counts:
                    counts[y] = change
                    stale.add(column)
                elif counts[y] + change:
                    counts[y] += change
                else:
                    del counts[y]
                    stale.add(column)

    def take_changes(self) -> tuple[list[ChunkKey], list[ChunkKey]]:
        """Return the chunks that have joined since the last call, and those that have left."""
        joined: list[ChunkKey] = []
        left: list[ChunkKey] = []
        for column in self._stale:
            before = self._heights.pop(column, _NONE)
            if now := _heights_around(frozenset(self._anchors[column])):
                self._heights[column] = now
            else:
                del self._anchors[column]
            for y in now ^ before:
                (joined if y in now else left).append((column[0], y, column[1]))
        self._stale.clear()
        return joined, left
