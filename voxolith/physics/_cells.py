"""Reading the world as edits see it, and knowing where its ground is."""

import math
import sys
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from tecs import World

from ..world import CHUNK, LIMIT, Box, BrickWorld, Cell, ChunkKey, chunk_box, chunks_in

WHOLE_WORLD = Box((-LIMIT,) * 3, (LIMIT,) * 3)
Loaded = Callable[[ChunkKey], bool]


def slices(box: Box, corner: Iterable[int]) -> tuple[slice, ...]:
    return tuple(slice(lo - c, hi - c) for lo, hi, c in zip(box.lo, box.hi, corner, strict=True))


def read_beneath(voxels: BrickWorld, corner: Cell, size: Cell) -> NDArray[np.uint16]:
    """Return [x, y, z] cells without what stampers show, so that writing them back is harmless."""
    cells = np.empty(size[::-1], np.uint16)
    voxels._store.read(corner, cells)  # unlike `read`, it allows a rim beyond the world's end
    if covered := voxels._overlay.beneath:
        box = Box(corner, (c + s for c, s in zip(corner, size, strict=True)))
        for key in covered.keys() & chunks_in(box):
            chunk, record = chunk_box(key), covered[key]
            if part := box.intersection(chunk):
                values = record.to_array()[slices(part, chunk.lo)] if record else 0
                cells.T[slices(part, corner)] = values
    return cells.T


def loaded_test(world: World) -> Loaded | None:
    """Return a function that says whether a chunk is loaded, or None if nothing is streamed."""
    streaming = sys.modules.get("voxolith.streaming")
    streamer = world.resources.get(streaming.Streamer) if streaming else None
    return None if streamer is None else streamer.is_chunk_loaded


class LowestLayer:
    """Follows the lowest solid cell, looking at the whole world again only once that has gone."""

    def __init__(self, voxels: BrickWorld) -> None:
        self.voxels, self._watcher = voxels, voxels.watch()
        self._cell: Cell | None = None
        self._revision = -1

    def level(self) -> int | None:
        voxels, changed = self.voxels, self._watcher.take()
        if self._cell is None:
            stale = bool(changed) or self._revision != voxels.palette._revision
        else:
            stale = not voxels.palette.solid[voxels.get(*self._cell)]
        self._revision = voxels.palette._revision
        if stale:
            self._cell = None
            if bounds := voxels.bounds():
                bottom = bounds.lo[1]
                self._lower((key for key in voxels._store.row_of if key[1] == bottom >> 5), bottom)
                if self._cell is None:  # liquid all through
                    self._lower(sorted(voxels.chunk_keys(), key=lambda key: key[1]), bottom)
        elif self._cell is not None:
            self._lower(changed, -math.inf)
        return None if self._cell is None else self._cell[1]

    def _lower(self, keys: Iterable[ChunkKey], bottom: float) -> None:
        for x, y, z in keys:
            height = CHUNK if self._cell is None else min(self._cell[1] - y * CHUNK, CHUNK)
            if height > 0:
                corner = x * CHUNK, y * CHUNK, z * CHUNK
                cells = read_beneath(self.voxels, corner, (CHUNK, height, CHUNK))
                if cells.any() and (solid := self.voxels.palette.solid.take(cells.T)).any():
                    j = int(solid.any(axis=(0, 2)).argmax())
                    k, i = divmod(int(solid[:, j].argmax()), CHUNK)
                    self._cell = corner[0] + i, corner[1] + j, corner[2] + k
                    if self._cell[1] <= bottom:
                        return
