"""A world's light as its users see it. Arguments are checked here."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import uninterrupted

from ..world import CHUNK, LIMIT, Box, ChunkCalls, as_cell, as_cells, check_box, count_touched
from ._kernels import cache_kernels
from ._optics import Optics
from ._solver import Solver, bricks_around, tiles_of
from ._watch import LightWatcher
from ._workspace import workspace

_MAX_READ_CELLS = 2**29
_MAX_CHUNKS, _MAX_COLUMNS = 2**18, 2**16  # that one box may need
_RIM = CHUNK  # how far beyond the world's end a box may reach


class VoxelLight:
    """Made by `BrickWorld.enable_light`, which keeps it as `light`.

    Every read is up to date: it lights what is not cached yet, on the thread that calls. Any
    thread may read, but a generator's.
    """

    def __init__(self, voxels: ChunkCalls) -> None:
        self._turn = voxels.turns.take
        self._voxels, self._solver = voxels, Solver(voxels)

    def __repr__(self) -> str:
        return f"<VoxelLight of {self.nbytes:,} bytes>"

    @property
    def nbytes(self) -> int:
        """Memory held for this world's light, with its spare room."""
        with self._turn():
            solver = self._solver
            return solver.cache.nbytes + solver.columns.nbytes + solver.optics.rows.nbytes

    @property
    def optics(self) -> Optics:
        """What each palette value does to light, as the palette is now."""
        with self._turn():
            self._solver.update()
            return self._solver.optics

    def at(self, x: int, y: int, z: int) -> tuple[int, int, int, int]:
        """The same as `voxels.light_at`."""
        if not (type(x) is type(y) is type(z) is int):
            x, y, z = as_cell((x, y, z), "a cell")
        if not (-LIMIT <= x < LIMIT and -LIMIT <= y < LIMIT and -LIMIT <= z < LIMIT):
            raise ValueError(f"{x, y, z} is beyond the world, which runs from -2**31 to 2**31")
        solver = self._solver
        with self._turn():
            solver.update()
            while (light := cache_kernels.light_at(solver.address, x, y, z)) < 0:
                self._light_around((x, y, z), (1, 1, 1))
        return light & 15, light >> 4 & 15, light >> 8 & 15, light >> 12

    def read(self, box: Box) -> NDArray[np.uint8]:
        """The same as `voxels.read_light`."""
        check_box(box)
        return _unpacked(self.read_packed(box).T).transpose(2, 1, 0, 3)

    def sample(self, cells: ArrayLike) -> NDArray[np.uint8]:
        """Return the (n, 4) sky, red, green and blue of (n, 3) integer cells."""
        places = np.array(as_cells(cells))
        packed = np.empty((len(places), 1, 1, 1), np.uint16)
        self._read(places, packed)
        return _unpacked(packed.reshape(-1))

    def read_packed(self, box: Box) -> NDArray[np.uint16]:
        """Return four bits each for sky, red, green and blue, from the lowest up, as [x, y, z].

        The box may have a rim beyond the world's end.
        """
        _check_box(box)
        if box.volume > _MAX_READ_CELLS:
            raise ValueError(f"{box} has {box.volume:,} cells, too many to read the light of")
        packed = np.empty((1, *box.size[::-1]), np.uint16)
        self._read(np.array([box.lo], np.int64), packed)
        return packed[0].T

    def gather(self, corners: ArrayLike, out: NDArray[np.uint16]) -> NDArray[np.bool_]:
        """Fill `out[i, z, y, x]` with the packed light from each of (n, 3) lowest corners.

        Returns which of the boxes hold one value throughout.
        """
        places = np.asarray(corners)
        if places.size and places.dtype.kind not in "iu":
            raise TypeError(f"corners are integers, not {places.dtype}")
        if places.size and (places.ndim != 2 or places.shape[1] != 3):
            raise ValueError(f"corners have shape (n, 3), not {places.shape}")
        if out.ndim != 4 or out.dtype != np.uint16 or not out.flags.carray or 0 in out.shape[1:]:
            raise ValueError("out must be a writable C-order uint16 array of shape (n, z, y, x)")
        if len(out) < len(places):
            raise ValueError(f"out has room for {len(out)} boxes, not {len(places)}")
        if not places.size:
            return np.empty(0, np.bool_)
        highest = zip(places.max(axis=0).tolist(), out.shape[:0:-1], strict=True)
        _check_reach(places.min(axis=0).tolist(), [corner + size for corner, size in highest])
        self._read(np.array(places, np.int64, order="C"), out)
        boxes = out[: len(places)].reshape(len(places), -1)
        return np.asarray(boxes.min(axis=1) == boxes.max(axis=1))

    def prepare(self, boxes: Box | Iterable[Box]) -> None:
        """Light boxes ahead of their reading. Other threads may edit and read meanwhile.

        Unlike a read, it does nothing once the light has been turned off.
        """
        give_way = self._voxels.turns.frame.give_way
        give_way()
        with self._turn():
            if self._solver.is_on:
                self._solver.update()
        for box in [boxes] if isinstance(boxes, Box) else boxes:
            _check_box(box)
            for tile in tiles_of(bricks_around(box.lo, box.hi)) if box.volume else ():
                give_way()
                self._solver.light_aside(tile)

    def is_lit(self, box: Box) -> bool:
        """Return whether all of a box is cached, so that reading it is a mere copy."""
        _check_box(box)
        with self._turn():
            self._solver.update()
            return not box.volume or self._solver.is_known(bricks_around(box.lo, box.hi))

    def watch(self) -> LightWatcher:
        """Return a watcher of the light that changes from now on, among what has been read."""
        watcher = LightWatcher(self._turn, self._report)
        with self._turn():
            self._report()
            self._solver.cache.watchers.add(watcher)
        return watcher

    @uninterrupted
    def _report(self) -> None:
        if self._solver.is_on:
            self._solver.update()
            self._solver.cache.report()

    def _read(self, corners: NDArray[np.int64], out: NDArray[np.uint16]) -> None:
        if not out.size:
            return
        solver, spare, i = self._solver, workspace().spare_row, 0
        with self._turn():
            solver.update()
            while (i := cache_kernels.read(solver.address, spare, corners, i, out)) < len(corners):
                self._light_around(corners[i].tolist(), out.shape[:0:-1])

    def _light_around(self, corner: Sequence[int], size: Sequence[int]) -> None:
        """Light a box. A small one gets the chunk of its middle too, as more reads will follow."""
        lo, hi = list(corner), [start + length for start, length in zip(corner, size, strict=True)]
        if max(size) <= 2 * CHUNK:
            for axis in range(3):
                chunk = (corner[axis] + size[axis] // 2) // CHUNK * CHUNK
                lo[axis], hi[axis] = min(lo[axis], chunk), max(hi[axis], chunk + CHUNK)
        self._solver.light(bricks_around(lo, hi))


def _unpacked(packed: NDArray[np.uint16]) -> NDArray[np.uint8]:
    levels = np.empty((*packed.shape, 4), np.uint8)
    if packed.size:
        cache_kernels.unpack(packed.reshape(-1), levels.reshape(-1).view(np.uint32))
    return levels


def _check_box(box: Box) -> None:
    if not isinstance(box, Box):
        raise TypeError(f"expected a Box, not {box!r}")
    _check_reach(box.lo, box.hi)
    wide, _, deep = (side // CHUNK + 3 for side in box.size)
    if box.volume and (count_touched(box, CHUNK) > _MAX_CHUNKS or wide * deep > _MAX_COLUMNS):
        raise ValueError(f"{box} is too large to light at once")


def _check_reach(lo: Iterable[int], hi: Iterable[int]) -> None:
    if min(lo) < -LIMIT - _RIM or max(hi) > LIMIT + _RIM:
        raise ValueError(f"{lo} to {hi} is beyond the world, which runs from -2**31 to 2**31")
