"""Which chunks belong around a focus, and which of the loaded ones can be drawn."""

import itertools
import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from ..world import CHUNK, ChunkKey

MAX_RADIUS = 1024
_AROUND = tuple(itertools.product((-1, 0, 1), repeat=3))


class Reach(NamedTuple):
    """Offsets from the focus's chunk."""

    radius: float
    nearest_first: list[ChunkKey]
    wanted: set[ChunkKey]  # all within the radius of any point of that chunk, and their neighbours
    kept: set[ChunkKey]  # a layer more, so that pacing over a border loads nothing


def reach_of(radius: float) -> Reach:
    if not isinstance(radius, (float, Real)):
        raise TypeError(f"radius is a number of cells, not {radius!r}")
    if not 0 < radius <= MAX_RADIUS:
        raise ValueError(f"radius is above 0 and at most {MAX_RADIUS} cells, not {radius}")
    most = math.ceil(radius / CHUNK) + 2
    offsets = np.indices((2 * most + 1,) * 3).reshape(3, -1).T - most
    offsets = offsets[np.argsort((offsets**2).sum(axis=1), kind="stable")]

    def within(layers: int) -> list[ChunkKey]:
        gaps = np.maximum(np.abs(offsets) - 1 - layers, 0) * CHUNK
        return [(x, y, z) for x, y, z in offsets[(gaps**2).sum(axis=1) < radius**2].tolist()]

    wanted = within(1)
    return Reach(float(radius), wanted, set(wanted), set(within(2)))


class Surrounded:
    """Finds the chunks that are loaded with all 26 neighbours.

    Only those are drawn: their faces and shading are final, so the edge shows no false wall and
    nothing is meshed twice.
    """

    def __init__(self) -> None:
        self._counts: dict[ChunkKey, int] = {}

    def keys(self) -> list[ChunkKey]:
        return [key for key, count in self._counts.items() if count == len(_AROUND)]

    def add(self, key: ChunkKey) -> list[ChunkKey]:
        """Note a chunk as loaded, and return those that it completes."""
        (x, y, z), counts, completed = key, self._counts, []
        for i, j, k in _AROUND:
            near = x + i, y + j, z + k
            count = counts[near] = counts.get(near, 0) + 1
            if count == len(_AROUND):
                completed.append(near)
        return completed

    def remove(self, key: ChunkKey) -> list[ChunkKey]:
        """Undo `add`, and return the chunks that were complete."""
        (x, y, z), counts, broken = key, self._counts, []
        for i, j, k in _AROUND:
            near = x + i, y + j, z + k
            count = counts[near]
            if count == 1:
                del counts[near]
                continue
            counts[near] = count - 1
            if count == len(_AROUND):
                broken.append(near)
        return broken
