"""Sets of cells, as hash tables that a kernel fills."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ..world import CHUNK, BrickWorld, ChunkKey
from ._layout import ROW, Rows

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")


def new_index(capacity: int) -> NDArray[np.int32]:
    return np.zeros(2 << capacity.bit_length(), np.int32)


class CellTable:
    """At most `capacity` rows, one for each cell, in the order of their coming."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.count = capacity, 0
        self._stored = np.empty((capacity, ROW), np.int64)
        self._index = new_index(capacity)

    @property
    def rows(self) -> Rows:
        return self._stored[: self.count]

    def add(self, rows: Rows) -> NDArray[np.int64]:
        """Add the rows whose cells are new. Return where each cell is."""
        assert self.count + len(rows) <= self.capacity
        return self._look_up(rows, insert=True)

    def find(self, rows: Rows) -> NDArray[np.int64]:
        """Return where each row's cell is, or -1."""
        return self._look_up(rows, insert=False)

    def _look_up(self, rows: Rows, *, insert: bool) -> NDArray[np.int64]:
        found = np.empty(len(rows), np.int64)
        self.count = _kernels.look_up(self._index, self._stored, self.count, rows, insert, found)
        return found


def distinct(rows: Rows) -> Rows:
    """Return the first row for each cell."""
    table = CellTable(len(rows))
    table.add(rows)
    return table.rows


def chunks_of(rows: Rows) -> tuple[list[ChunkKey], NDArray[np.int64]]:
    """Return the chunks that hold some cells, and which of those each is in."""
    table = CellTable(len(rows))
    which = table.add(rows // CHUNK)
    return [(x, y, z) for x, y, z in table.rows[:, :3].tolist()], which


def by_chunk(rows: Rows) -> Iterator[tuple[ChunkKey, Rows]]:
    if len(rows):
        keys, which = chunks_of(rows)
        ends = np.cumsum(np.bincount(which))[:-1]
        yield from zip(keys, np.split(rows[np.argsort(which, kind="stable")], ends), strict=True)


def count_cells(
    voxels: BrickWorld, keys: NDArray[np.int64], wanted: NDArray[np.uint8]
) -> NDArray[np.uint16]:
    """Return how many cells of each brick of some chunks hold a value that is `wanted`."""
    counts = np.empty((len(keys), 64), np.uint16)
    with voxels.turns.take():
        bricks = voxels.bricks()
        _kernels.count_cells(bricks.rows, bricks.heads, keys, wanted, counts)
    return counts
