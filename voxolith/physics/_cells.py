"""Knows where the world's ground is, and which of it is loaded."""

import math
from collections.abc import Callable, Iterable

from tecs import World

from ..world import CHUNK, LIMIT, Box, BrickWorld, Cell, ChunkKey

WHOLE_WORLD = Box((-LIMIT,) * 3, (LIMIT,) * 3)
Loaded = Callable[[ChunkKey], bool]


def loaded_test(voxels: BrickWorld) -> Loaded | None:
    """Return a function that says whether a chunk is loaded, or None if nothing is streamed."""
    return None if voxels.pager is None else voxels.is_chunk_loaded


class Ground:
    """The lowest layer of whichever voxels a world has. It watches them only once it is asked."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._lowest: LowestLayer | None = None

    def level(self) -> int | None:
        voxels = self._world.resources[BrickWorld]
        if self._lowest is None or self._lowest.voxels is not voxels:
            self._lowest = LowestLayer(voxels)
        return self._lowest.level()


class LowestLayer:
    """Follows the lowest solid cell, looking at the whole world again only once that has gone."""

    def __init__(self, voxels: BrickWorld) -> None:
        self.voxels = voxels
        self._watcher = voxels.watch(boxes=True)
        self._cell: Cell | None = None
        self._revision = -1

    def level(self) -> int | None:
        voxels, changed = self.voxels, self._watcher.take_box_array()
        if self._cell is None:
            stale = bool(len(changed)) or self._revision != voxels.palette.revision
        else:
            stale = not voxels.palette.solid[voxels.get(*self._cell)]
        self._revision = voxels.palette.revision
        if stale:
            self._cell = None
            if bounds := voxels.bounds():
                bottom, keys = bounds.lo[1], voxels.stored_chunks()
                self._lower((key for key in keys if key[1] == bottom // CHUNK), bottom)
                if self._cell is None:  # liquid all through
                    self._lower(sorted(keys, key=lambda key: key[1]), bottom)
        elif self._cell is not None and len(changed):
            lower = changed[changed[:, 1] < self._cell[1], :3] // CHUNK
            self._lower({(x, y, z) for x, y, z in lower.tolist()}, -math.inf)
        return None if self._cell is None else self._cell[1]

    def _lower(self, keys: Iterable[ChunkKey], bottom: float) -> None:
        for x, y, z in keys:
            height = CHUNK if self._cell is None else min(self._cell[1] - y * CHUNK, CHUNK)
            if height > 0:
                corner = x * CHUNK, y * CHUNK, z * CHUNK
                cells = self.voxels.read_cells(corner, (CHUNK, height, CHUNK), stampers=False)
                if cells.any() and (solid := self.voxels.palette.solid.take(cells.T)).any():
                    j = int(solid.any(axis=(0, 2)).argmax())
                    k, i = divmod(int(solid[:, j].argmax()), CHUNK)
                    self._cell = corner[0] + i, corner[1] + j, corner[2] + k
                    if self._cell[1] <= bottom:
                        return
