"""Lights streamed chunks on a worker thread, so that whoever reads their light finds it ready."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from tecs.support import uninterrupted

from ..world import CHUNK, MIXED, Box, ChunkKey, as_array, as_keys, uniform_values
from ._components import ChunksLoaded
from ._residency import News, Residency
from ._surrounded import Surrounded

if TYPE_CHECKING:
    from ..light import VoxelLight


class Lighter:
    """A chunk of mixed cells is lit, with a rim, once all chunks that its light depends on are in.

    Sky and bedrock are left to be lit if they are ever read, which is quick.
    """

    def __init__(self, residency: Residency, light: "VoxelLight") -> None:
        self.light = light
        self._residency = residency
        self._pool = ThreadPoolExecutor(1, "voxolith-light")
        self._task: Future[None] | None = None
        self._surrounded = Surrounded()
        self._due: dict[ChunkKey, None] = {}  # in order
        self._closing = False
        with residency.voxels.turns.take():
            residency.unlit_news = [(ChunksLoaded, as_array(residency.loaded))]

    @uninterrupted
    def update(self, *, hold: bool = False) -> None:
        """Hand over the chunks that have arrived, or raise what the generator's `height` did.

        With `hold`, it only keeps count of them, as another thread is lighting the same chunks.
        """
        if self._task is not None:
            if not self._task.done():
                return
            task, self._task = self._task, None
            task.result()
        if self._residency.unlit_news or (self._due and not hold):
            with self._residency.voxels.turns.take():
                news, self._residency.unlit_news = self._residency.unlit_news or [], []
            self._task = self._pool.submit(self._follow, news, hold)

    def finish(self) -> None:
        """Block until all that can be lit is."""
        self.update()
        while self._task is not None:
            self._task.exception()
            self.update()

    @uninterrupted
    def close(self) -> None:
        self._closing = True
        self._residency.unlit_news = None
        self._pool.shutdown()

    def _follow(self, news: list[News], hold: bool) -> None:
        voxels = self._residency.voxels
        voxels.turns.frame.give_way()
        for kind, keys in news:
            if kind is ChunksLoaded:
                completed = self._surrounded.add(keys)
                mixed = completed[uniform_values(voxels, completed) == MIXED]
                self._due.update(dict.fromkeys(as_keys(mixed)))
            else:
                for key in self._due.keys() & as_keys(self._surrounded.remove(keys)):
                    del self._due[key]
        self.light.prepare(())  # it follows the loading and unloading, which frees memory
        if not hold:
            due, self._due = self._due, {}
            self.light.prepare(
                Box([CHUNK * c - 1 for c in key], [CHUNK * (c + 1) + 1 for c in key])
                for key in due
                if not self._closing and key in self._residency.loaded
            )
