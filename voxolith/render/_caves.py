"""Which rooms of the drawn chunks the camera may see into. It errs only towards seeing."""

import itertools
import math
from collections.abc import Iterable
from math import floor
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs.gfx import View
from tecs.support import lazy_module

from ..meshing import group_layout
from ..world import CHUNK, LIMIT, BrickWorld, ChunkKey
from .pool import Sight

if TYPE_CHECKING:
    from . import _cave_kernel
else:
    _cave_kernel = lazy_module(f"{__package__}._cave_kernel")

Cell = tuple[int, ...]
_MOST_CLEARANCE = 1.0  # cells
_SLACK = 0.05
# The flood visits chunks of air too. In a sparse world it keeps to those near the eye.
_LEAST_GRID, _GRID_A_CHUNK = 4096, 16


def cells_around(point: list[float], reach: float) -> Iterable[Cell]:
    """Return the cells that a cube round a point touches."""
    x, y, z = point
    low = floor(x - reach), floor(y - reach), floor(z - reach)
    high = floor(x + reach), floor(y + reach), floor(z + reach)
    if low == high:
        return (low,)
    return itertools.product(*[range(a, b + 1) for a, b in zip(low, high, strict=True)])


def open_cell_of(view: View, voxels: BrickWorld) -> Cell | None:
    """Return the eye's cell, or None if the picture may start inside something opaque."""
    clearance = view.near * math.hypot(1, *view.tangents) + _SLACK
    x, y, z = eye = view.eye.tolist()
    if view.flattened_from is not None or clearance > _MOST_CLEARANCE:
        return None
    if max(abs(x), abs(y), abs(z)) >= LIMIT - CHUNK:
        return None
    for cell in cells_around(eye, clearance):
        if (value := voxels.get(*cell)) and not voxels.palette.media[value]:
            return None
    return floor(x), floor(y), floor(z)


class Caves:
    """Each chunk has a slot above 0, which is its index in what `sight_from` returns."""

    def __init__(self) -> None:
        self.slots: dict[ChunkKey, int] = {}
        self._free: list[int] = []
        self._keys = np.zeros((1, 4), np.int64)
        self._rooms = np.zeros((1, group_layout.ROOMS_WORDS), np.int64)
        self._grid = np.empty(_LEAST_GRID, np.int32)
        self._box = np.zeros(6, np.int64)

    def put(self, key: ChunkKey, rooms: NDArray[np.int64]) -> int:
        if (slot := self.slots.get(key)) is None:
            if not self._free:
                self._grow()
            slot = self.slots[key] = self._free.pop()
            self._keys[slot] = *key, 1
        self._rooms[slot] = rooms
        return slot

    def remove(self, key: ChunkKey) -> None:
        if (slot := self.slots.pop(key, None)) is not None:
            self._keys[slot, 3] = 0
            self._free.append(slot)

    def bounds(self) -> tuple[list[int], list[int]]:
        """Return the least and the greatest key on each axis. There must be a chunk."""
        x, y, z, _ = np.compress(self._keys[:, 3] != 0, self._keys, axis=0).T
        return [x.min(), y.min(), z.min()], [x.max(), y.max(), z.max()]

    def sight_from(self, cell: Cell) -> Sight:
        """Return what may be seen from within an open cell. It holds until a chunk changes."""
        eye = np.array([part // CHUNK for part in cell] + [part % CHUNK for part in cell], np.int64)
        sight = np.full(len(self._keys), -1, np.int32)
        _cave_kernel.find_sight(self._keys, self._rooms, eye, self._box, self._grid, sight)
        return Sight(sight, self._keys, self._rooms)

    def _grow(self) -> None:
        before = len(self._keys)
        more = before // 2 + 64
        self._keys = np.pad(self._keys, ((0, more), (0, 0)))
        self._rooms = np.pad(self._rooms, ((0, more), (0, 0)))
        self._grid = np.empty(_LEAST_GRID + _GRID_A_CHUNK * (before + more), np.int32)
        self._free += range(before + more - 1, before - 1, -1)


def warm_up() -> None:
    Caves().sight_from((0, 0, 0))
