"""Copies to the volume the cells that the rays of the sun and of occluded lights pass through."""

import itertools
from collections.abc import Collection
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Floats, LightVolume, volume_layout

from ...light import Optics, optics_of
from ...world import CHUNK, LIMIT, BrickWorld, ChunkKey, Palette, Watcher, as_array, as_keys
from ._bricks import WHOLE, erase, packed_cells, write

Table = NDArray[np.uint16]
_STEPS = volume_layout.FILTER_STEPS
_EDGE = LIMIT // CHUNK


def _packed(filters: NDArray[np.uint8]) -> Table:
    digits = np.minimum(filters, _STEPS - 1) @ _STEPS ** np.arange(3)
    return (digits << volume_layout.FILTER_BIT).astype(np.uint16)


class Tables:
    """What each of a palette's values is to an occluded light and to the sun, and its own light."""

    def __init__(self) -> None:
        self._optics: Optics | None = None
        self._palette: Palette | None = None
        self.obstacles = self.glass = np.zeros(1, np.uint16)
        self.lamps = np.zeros((1, 3), np.uint8)
        self.has_glass = False

    def follow(self, palette: Palette) -> None:
        known = self._optics if palette is self._palette else None
        self._palette, self._optics = palette, optics_of(palette, known)
        if known is not None and known.revision == self._optics.revision:
            return
        self.lamps = self._optics.emission[:, 1:]
        closed, filters = self._optics.closed, self._optics.filter[:, 1:]
        is_clear = closed != volume_layout.ALL_SIDES
        self.obstacles = closed | _packed(filters) * is_clear
        # Sky light accounts for the gray part of a filter. Liquids are left out, or each pixel of
        # a sea bed would trace a long ray.
        if (blocks := palette.block_tables) is not None:
            is_clear &= blocks.liquids.liquid.take(np.arange(len(closed)), mode="clip") == 0
        self.glass = _packed(filters - filters.min(axis=1, keepdims=True)) * is_clear
        self.has_glass = bool(self.glass.any())


class CellGrid:
    """Holds, for the chunks that it is asked to, what a table makes of their cells."""

    def __init__(self, volume: LightVolume, grid: int, voxels: BrickWorld) -> None:
        self._volume, self._grid, self._voxels = volume, grid, voxels
        self._watcher: Watcher | None = None  # while it holds any
        self._table: Table = np.zeros(1, np.uint16)
        self._due: set[ChunkKey] = set()
        self.held: set[ChunkKey] = set()

    def add(self, keys: Collection[ChunkKey]) -> None:
        if keys and self._watcher is None:
            self._watcher = self._voxels.watch()
        self.held.update(keys)
        self._due.update(keys)

    def remove(self, keys: Collection[ChunkKey]) -> None:
        erase(self._volume, self._grid, keys)
        self.held.difference_update(keys)

    def sync(self, table: Table) -> None:
        if not self.held or self._watcher is None:
            self._watcher, self._table = None, table
            self._due.clear()
            return
        due, self._due = self._due | self._watcher.take(), set()
        if table is not self._table:
            if not np.array_equal(table, self._table):
                due = self.held
            self._table = table
        if due := due & self.held:
            pack = partial(packed_cells, self._voxels, table)
            write(self._volume, self._grid, dict.fromkeys(due, WHOLE), pack)

    def close(self) -> None:
        self.remove(list(self.held))


def chunk_ranges(spheres: Floats) -> NDArray[np.int64]:
    """Return the distinct boxes of chunks, (lowest, highest), round spheres."""
    centers, radii = spheres[:, :3], spheres[:, 3:]
    ranges = np.hstack([centers - radii, centers + radii]) // CHUNK
    return np.unique(ranges.clip(-_EDGE, _EDGE - 1).astype(np.int64), axis=0)


def chunks_within(ranges: NDArray[np.int64], shown: Collection[ChunkKey]) -> set[ChunkKey]:
    """Return those with a surface. A ray cannot enter solid cells but through one."""
    found: set[ChunkKey] = set()
    for x0, y0, z0, x1, y1, z1 in ranges.tolist():
        if (x1 - x0 + 1) * (y1 - y0 + 1) * (z1 - z0 + 1) <= len(shown):
            box = itertools.product(range(x0, x1 + 1), range(y0, y1 + 1), range(z0, z1 + 1))
            found.update(key for key in box if key in shown)
        else:
            keys = as_array(shown)
            found.update(as_keys(keys[((keys >= (x0, y0, z0)) & (keys <= (x1, y1, z1))).all(1)]))
    return found
