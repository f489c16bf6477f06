"""Turns the journal's chunks into changed cells, and those into the cells that they concern."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ..world import AIR, CHUNK, BrickWorld, ChunkKey, ChunkRecord, Journal
from ._behaviors import Behaviors
from ._layout import ROW, SENSITIVE, SIDES, Rows
from ._queues import is_loaded, joined

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

# What comparing counts for in the budget, besides one for each cell that it finds.
_CHUNK_COST, _BRICK_COST = 64, 16


class Changes:
    def __init__(self, voxels: BrickWorld, journal: Journal) -> None:
        self._voxels, self._journal = voxels, journal
        self._scratch = np.empty((CHUNK**3, ROW), np.int64)

    def collect(self, behaviors: Behaviors, budget: int) -> Rows:
        """Return the changes of as many edited chunks as the budget allows, and at least one."""
        voxels, flags, found = self._voxels, behaviors.tables.flags, []
        look_around = bool(behaviors.in_use & SENSITIVE)
        with voxels.turns.take():
            while self._journal.edited and budget > 0:
                key, before, after = self._journal.take()
                rows, bricks = self._compare(flags, key, before, after, look_around)
                found.append(rows)
                budget -= _CHUNK_COST + bricks * _BRICK_COST + len(rows)
        return joined(found)

    def find(self, flags: NDArray[np.uint16], key: ChunkKey) -> Rows:
        """Return a chunk's cells that have any of these flags."""
        return self._compare(flags, key, AIR, self._voxels.export_chunk(key) or AIR, False)[0]

    def _compare(
        self,
        flags: NDArray[np.uint16],
        key: ChunkKey,
        before: ChunkRecord,
        after: ChunkRecord,
        look_around: bool,
    ) -> tuple[Rows, int]:
        bricks, (x, y, z) = self._voxels.bricks(), key
        known = [is_loaded(self._voxels, (x + i, y + j, z + k)) for i, j, k in SIDES]
        unloaded = sum(1 << side for side, loaded in enumerate(known) if not loaded)
        old, new = np.frombuffer(before.data, np.uint8), np.frombuffer(after.data, np.uint8)
        count, looked_into = _kernels.compare(
            bricks.rows, bricks.heads, flags, key, old, new, look_around, unloaded, self._scratch
        )
        return self._scratch[:count].copy(), looked_into

    def concerned(
        self, flags: NDArray[np.uint16], changes: Rows
    ) -> tuple[Rows, NDArray[np.uint16]]:
        """Return the cells that should hear of some changes, and the flags that make each care."""
        bricks = self._voxels.bricks()
        out = np.empty((7 * len(changes), ROW), np.int64)
        reasons = np.empty(len(out), np.uint16)
        count = _kernels.wake(bricks.rows, bricks.heads, flags, changes, out, reasons)
        return out[:count], reasons[:count]
