"""Lights streamed chunks on a worker thread, so that whoever reads their light finds it ready."""

from concurrent.futures import Future, ThreadPoolExecutor
from itertools import product
from typing import TYPE_CHECKING

from tecs.support import uninterrupted

from ..world import CHUNK, Box, ChunkKey
from ._residency import Residency

if TYPE_CHECKING:
    from ..light import VoxelLight

_AROUND = list(product((-1, 0, 1), repeat=3))


class Lighter:
    """A chunk of mixed cells is lit, with a rim, once all chunks that its light depends on are in.

    Sky and bedrock are left to be lit if they are ever read, which is quick.
    """

    def __init__(self, residency: Residency, light: "VoxelLight") -> None:
        self.light = light
        self._residency, self._loaded = residency, residency.loaded
        self._pool = ThreadPoolExecutor(1, "voxolith-light")
        self._task: Future[None] | None = None
        self._waiting: dict[ChunkKey, set[ChunkKey]] = {}  # by a neighbor that they lack
        self._closing = False
        voxels = residency.voxels
        with voxels.turns.take():
            residency.arrivals = [(key, voxels.is_mixed(key)) for key in self._loaded]

    @uninterrupted
    def update(self) -> None:
        """Hand over the chunks that have arrived, or raise what the generator's `height` did."""
        if self._task is not None:
            if not self._task.done():
                return
            task, self._task = self._task, None
            task.result()
        if self._residency.arrivals:
            with self._residency.voxels.turns.take():
                arrivals, self._residency.arrivals = self._residency.arrivals, []
            self._task = self._pool.submit(self._light_all, arrivals)

    def finish(self) -> None:
        """Block until all that can be lit is."""
        self.update()
        while self._task is not None:
            self._task.exception()
            self.update()

    @uninterrupted
    def close(self) -> None:
        self._closing = True
        self._residency.arrivals = None
        self._pool.shutdown()

    def _light_all(self, arrivals: list[tuple[ChunkKey, bool]]) -> None:
        self.light.prepare(())  # it follows the loading and unloading, which frees memory
        candidates: list[ChunkKey] = []
        for key, is_mixed in arrivals:
            candidates += self._waiting.pop(key, ())
            if is_mixed:
                candidates.append(key)
        for key in candidates:
            if not self._closing and key in self._loaded:
                self._light_or_wait(key)
        if len(self._waiting) > len(self._loaded):
            kept = {key: keys & self._loaded for key, keys in self._waiting.items()}
            self._waiting = {key: keys for key, keys in kept.items() if keys}

    def _light_or_wait(self, key: ChunkKey) -> None:
        x, y, z = key
        for i, j, k in _AROUND:
            if (neighbor := (x + i, y + j, z + k)) not in self._loaded:
                self._waiting.setdefault(neighbor, set()).add(key)
                return
        self.light.prepare([Box([CHUNK * c - 1 for c in key], [CHUNK * (c + 1) + 1 for c in key])])
