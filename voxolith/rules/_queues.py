"""Work that waits: for its turn within the budget, or for chunks to be loaded."""

from collections import deque
from collections.abc import Collection, Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..world import CHUNK, BrickWorld, ChunkKey
from ._cells import by_chunk, chunks_of, distinct
from ._layout import Rows, no_rows
from ._saved import SavedQueue, SavedRows

_AROUND = tuple(product((-1, 0, 1), repeat=3))


def is_loaded(voxels: BrickWorld, key: ChunkKey) -> bool:
    """Unlike `is_chunk_loaded`, it also knows what is missing before or after streaming."""
    return voxels.generated is None or key in voxels.generated.loaded


def are_loaded(voxels: BrickWorld, rows: Rows, margin: int) -> NDArray[np.bool_]:
    """Say for each row whether all cells within `margin` of its own are loaded."""
    if voxels.generated is None or not len(rows):
        return np.ones(len(rows), np.bool_)
    loaded = voxels.generated.loaded
    keys, which = chunks_of(rows)
    if not margin:
        return np.array([key in loaded for key in keys])[which]
    missing = np.array(
        [[(x + i, y + j, z + k) not in loaded for i, j, k in _AROUND] for x, y, z in keys]
    )
    if not missing.any():
        return np.ones(len(rows), np.bool_)
    within = rows[:, :3] % CHUNK
    toward = (within >= CHUNK - margin).astype(np.int64) - (within < margin)
    corners = np.array(list(product((0, 9), (0, 3), (0, 1)))).T
    return np.asarray(~missing[which[:, None], len(_AROUND) // 2 + toward @ corners].any(axis=1))


def joined(pieces: Iterable[Rows]) -> Rows:
    found = list(pieces)
    return found[0] if len(found) == 1 else np.concatenate([no_rows(), *found])


class Queue:
    """First in, first out. A row is set aside until the cells within `margin` of it are loaded.

    With `once`, a cell that is there twice is only taken once. With a margin, it is only set
    aside once.
    """

    def __init__(self, voxels: BrickWorld, *, margin: int, once: bool) -> None:
        self.count = 0  # of the rows that are not set aside
        self.pieces: deque[Rows] = deque()
        self.parked: dict[ChunkKey, Rows] = {}
        self._voxels, self._margin, self._once = voxels, margin, once

    def add(self, rows: Rows) -> None:
        if len(rows):
            self.pieces.append(rows)
            self.count += len(rows)

    def take(self, budget: int) -> Rows:
        """Return at most `budget` rows."""
        pieces = []
        while self.pieces and budget:
            piece = self.pieces.popleft()
            if len(piece) > budget:
                self.pieces.appendleft(piece[budget:])
                piece = piece[:budget]
            pieces.append(piece)
            budget -= len(piece)
            self.count -= len(piece)
        rows = joined(pieces)
        if self._once and len(rows) > 1:
            rows = distinct(rows)
        if self._voxels.generated is None:
            return rows
        ready = are_loaded(self._voxels, rows, self._margin)
        self.park(rows[~ready])
        return rows[ready]

    def park(self, rows: Rows) -> None:
        for key, part in by_chunk(rows):
            part = np.concatenate([self.parked.get(key, no_rows()), part])
            self.parked[key] = distinct(part) if self._margin else part

    def unpark(self, keys: set[ChunkKey]) -> Rows:
        """Remove and return the rows of these chunks that were set aside, and need be no more."""
        rows = joined(self.parked.pop(key) for key in sorted(self.parked.keys() & keys))
        ready = are_loaded(self._voxels, rows, self._margin)
        self.park(rows[~ready])
        return rows[ready]

    def forget(self, keys: Iterable[ChunkKey]) -> None:
        for key in keys:
            self.parked.pop(key, None)

    def saved(self) -> SavedQueue:
        parked = joined(self.parked.values())
        return SavedQueue(SavedRows.of(joined(self.pieces)), SavedRows.of(parked))

    def restore(self, saved: SavedQueue) -> None:
        self.add(saved.waiting.rows())
        self.park(saved.parked.rows())


def beside(keys: set[ChunkKey], others: Collection[ChunkKey]) -> set[ChunkKey]:
    """Return those of some chunks that touch one of the others, working from the fewer."""
    if len(others) <= len(keys):
        return keys & around(others)
    known = set(others)
    return {key for key in keys if not known.isdisjoint(around([key]))}


def around(keys: Iterable[ChunkKey]) -> set[ChunkKey]:
    return {(x + i, y + j, z + k) for x, y, z in keys for i, j, k in _AROUND}
