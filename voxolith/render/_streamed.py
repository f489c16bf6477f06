"""Which chunks of a streamed world are meshed: those near the camera or focus, with neighbours."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tecs import World

from ..meshing import ChunkMesher
from ..streaming import (
    KEPT,
    ChunksLoaded,
    ChunksUnloaded,
    Streamer,
    as_array,
    as_keys,
    chunk_of,
    within,
)
from ..world import ChunkKey, Point

_AROUND = tuple(itertools.product((-1, 0, 1), repeat=3))


class Surrounded:
    """Finds the chunks that are loaded with all 26 neighbours.

    Only those are drawn: their faces and shading are final, so the edge shows no false wall and
    nothing is meshed twice.
    """

    def __init__(self) -> None:
        self._counts: dict[ChunkKey, int] = {}

    def keys(self) -> list[ChunkKey]:
        return [key for key, count in self._counts.items() if count == len(_AROUND)]

    def add(self, key: ChunkKey) -> list[ChunkKey]:
        """Note a chunk as loaded, and return those that it completes."""
        (x, y, z), counts, completed = key, self._counts, []
        for i, j, k in _AROUND:
            near = x + i, y + j, z + k
            count = counts[near] = counts.get(near, 0) + 1
            if count == len(_AROUND):
                completed.append(near)
        return completed

    def remove(self, key: ChunkKey) -> list[ChunkKey]:
        """Undo `add`, and return the chunks that were complete."""
        (x, y, z), counts, broken = key, self._counts, []
        for i, j, k in _AROUND:
            near = x + i, y + j, z + k
            count = counts[near]
            if count == 1:
                del counts[near]
                continue
            counts[near] = count - 1
            if count == len(_AROUND):
                broken.append(near)
        return broken


class StreamedChunks:
    """Keeps a mesher to the chunks that are worth drawing, by watching streaming's events."""

    def __init__(self, world: World, mesher: Callable[[], ChunkMesher]) -> None:
        self._world, self._current_mesher = world, mesher
        self._following: tuple[Streamer | None, ChunkMesher | None] = (None, None)
        self._loaded: set[ChunkKey] = set()
        self._surrounded = Surrounded()
        self._places: list[tuple[ChunkKey, float]] | None = None  # None while all is near
        self._near: set[ChunkKey] = set()  # of the surrounded chunks
        world.observe(ChunksLoaded, self._add)
        world.observe(ChunksUnloaded, self._remove)

    @property
    def radius(self) -> float:
        """How far the world is surely drawn, or 0 if all of it is."""
        streamer = self._following[0]
        return 0.0 if streamer is None else streamer.radius

    def may_draw(self, key: ChunkKey) -> bool:
        return self._following[0] is None or key in self._near

    def follow(self, eye: Point) -> None:
        """Call it each frame, before the mesher's update."""
        streamer, mesher = self._pair()
        places = None
        if streamer is not None and streamer.areas.has_viewers:
            places = [(chunk_of(eye), streamer.radius), *filter(None, [streamer.place()])]
        if places != self._places:
            self._places = places
            near = set(self._only_near(self._surrounded.keys()))
            mesher.forbid(self._near - near)
            mesher.allow(near - self._near)
            self._near = near

    def _pair(self) -> tuple[Streamer | None, ChunkMesher]:
        streamer, mesher = self._world.resources.get(Streamer), self._current_mesher()
        if (streamer, mesher) != self._following:
            if streamer is not None or self._following[1] is mesher:
                mesher.restrict(None if streamer is None else ())
            self._following = streamer, mesher
            self._loaded, self._surrounded, self._near = set(), Surrounded(), set()
            self._places = [] if streamer is not None and streamer.areas.has_viewers else None
            if streamer is not None:
                streamer.backlog = lambda: mesher.pending
                self._take_in(list(streamer.residency.loaded), mesher)
        return streamer, mesher

    def _add(self, event: ChunksLoaded) -> None:
        self._take_in(as_keys(event.keys), self._pair()[1])

    def _take_in(self, keys: list[ChunkKey], mesher: ChunkMesher) -> None:
        completed: list[ChunkKey] = []
        for key in keys:
            if key not in self._loaded:
                self._loaded.add(key)
                completed += self._surrounded.add(key)
        near = self._only_near(completed)
        self._near.update(near)
        mesher.allow(near)

    def _remove(self, event: ChunksUnloaded) -> None:
        mesher = self._pair()[1]
        for key in as_keys(event.keys):
            if key in self._loaded:
                self._loaded.remove(key)
                broken = self._surrounded.remove(key)
                self._near.difference_update(broken)
                mesher.forbid(broken)

    def _only_near(self, keys: list[ChunkKey]) -> list[ChunkKey]:
        if self._places is None or not keys:
            return keys
        array = as_array(keys)
        near: NDArray[np.bool_] = np.zeros(len(keys), bool)
        for center, radius in self._places:
            near |= within(array - center, radius, KEPT)
        return as_keys(array[near])
