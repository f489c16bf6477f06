"""Which chunks of a streamed world are meshed: those near the camera or focus, with neighbours."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tecs import World

from ..meshing import ChunkMesher
from ..streaming import KEPT, ChunksLoaded, ChunksUnloaded, Streamer, Surrounded, chunk_of, within
from ..world import ChunkKey, Keys, Point, as_array, as_keys

Places = list[tuple[ChunkKey, float]] | None  # None while all is near


def _are_near(keys: Keys, places: Places) -> NDArray[np.bool_]:
    near = np.full(len(keys), places is None)
    for center, radius in places or ():
        near |= within(keys - center, radius, KEPT)
    return near


class StreamedChunks:
    """Keeps a mesher to the chunks that are worth drawing, by watching streaming's events.

    Only chunks that are loaded with all 26 neighbors are drawn. Their faces and shading are final,
    so the edge shows no false wall and nothing is meshed twice.
    """

    def __init__(self, world: World, mesher: Callable[[], ChunkMesher]) -> None:
        self._world, self._current_mesher = world, mesher
        self._following: tuple[Streamer | None, ChunkMesher | None] = (None, None)
        self._surrounded = Surrounded()
        self._places: Places = None
        world.observe(ChunksLoaded, self._add)
        world.observe(ChunksUnloaded, self._remove)

    @property
    def radius(self) -> float:
        """How far the world is surely drawn, or 0 if all of it is."""
        streamer = self._following[0]
        return 0.0 if streamer is None else streamer.radius

    def may_draw(self, key: ChunkKey) -> bool:
        streamer, mesher = self._following
        return streamer is None or mesher is None or mesher.is_allowed(key)

    def follow(self, eye: Point) -> None:
        """Call it each frame, before the mesher's update."""
        streamer, mesher = self._pair()
        places = None
        if streamer is not None and streamer.areas.has_viewers:
            places = [(chunk_of(eye), streamer.radius), *filter(None, [streamer.place()])]
        if places != self._places:
            keys = self._surrounded.keys()
            before, now = _are_near(keys, self._places), _are_near(keys, places)
            self._places = places
            mesher.forbid(as_keys(keys[before & ~now]))
            mesher.allow(as_keys(keys[now & ~before]))

    def _pair(self) -> tuple[Streamer | None, ChunkMesher]:
        streamer, mesher = self._world.resources.get(Streamer), self._current_mesher()
        if (streamer, mesher) != self._following:
            if streamer is not None or self._following[1] is mesher:
                mesher.restrict(None if streamer is None else ())
                # No chunk that is allowed has a neighbor that comes or goes.
                mesher.follow_paging(streamer is None)
            self._following = streamer, mesher
            self._surrounded = Surrounded()
            self._places = [] if streamer is not None and streamer.areas.has_viewers else None
            if streamer is not None:
                streamer.backlog = lambda: mesher.pending
                self._take_in(as_array(list(streamer.residency.loaded)), mesher)
        return streamer, mesher

    def _add(self, event: ChunksLoaded) -> None:
        self._take_in(event.keys, self._pair()[1])

    def _take_in(self, keys: Keys, mesher: ChunkMesher) -> None:
        completed = self._surrounded.add(keys)
        mesher.allow(as_keys(completed[_are_near(completed, self._places)]))

    def _remove(self, event: ChunksUnloaded) -> None:
        mesher = self._pair()[1]
        mesher.forbid(as_keys(self._surrounded.remove(event.keys)))
