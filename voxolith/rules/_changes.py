"""Turns the journal's chunks into changed cells, and those into the cells that they concern."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ..world import CHUNK, BrickWorld, ChunkKey, ChunkRecord, Journal
from ._layout import ROW, SIDES, Rows
from ._queues import is_loaded, joined

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

# What comparing counts for in the budget, besides one for each cell that it finds.
CHUNK_COST, _BRICK_COST = 256, 32


class Changes:
    def __init__(self, voxels: BrickWorld, journal: Journal) -> None:
        self._voxels, self._journal = voxels, journal
        self._scratch = np.empty((CHUNK**3, ROW), np.int64)

    def collect(self, flags: NDArray[np.uint16], budget: int) -> Rows:
        """Return the changes of as many edited chunks as the budget allows, and at least one."""
        voxels, found = self._voxels, []
        with voxels.turns.take():
            while self._journal.edited and budget > 0:
                key, before, after = self._journal.take()
                x, y, z = key
                known = [is_loaded(voxels, (x + i, y + j, z + k)) for i, j, k in SIDES]
                unloaded = sum(1 << side for side, loaded in enumerate(known) if not loaded)
                rows, bricks = self.compare(flags, key, before, after, unloaded)
                found.append(rows)
                budget -= CHUNK_COST + bricks * _BRICK_COST + len(rows)
        return joined(found)

    def compare(
        self,
        flags: NDArray[np.uint16],
        key: ChunkKey,
        before: ChunkRecord,
        after: ChunkRecord,
        unloaded: int = 0,
    ) -> tuple[Rows, int]:
        bricks = self._voxels.bricks()
        old, new = np.frombuffer(before.data, np.uint8), np.frombuffer(after.data, np.uint8)
        count, looked_into = _kernels.compare(
            bricks.rows, bricks.heads, flags, key, old, new, unloaded, self._scratch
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
