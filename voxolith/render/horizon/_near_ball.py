"""Keeps the full-detail chunks of a world that is not streamed to a ball round the camera."""

import math

import numpy as np

from tecs import World
from tecs.panda.plugins import Layer, Ray, View

from ...horizon import Horizon
from ...meshing import ChunkMesher
from ...streaming import Streamer, chunk_of, within
from ...world import CHUNK, LIMIT, NO_KEYS, ChunkKey, Keys, as_keys
from .._chunks import Chunks


class NearBall(Layer):
    """It draws nothing. It is a layer so as to be synced just before the chunks."""

    opaque = True

    def __init__(self, world: World, chunks: Chunks) -> None:
        self._world, self._chunks = world, chunks
        self._settings = world.resources[Horizon]
        self._mesher: ChunkMesher | None = None  # the one that is restricted
        self._place: tuple[ChunkKey, float] | None = None
        self._allowed = NO_KEYS

    def sync(self, view: View, *, settle: bool) -> None:
        radius = self._settings.radius
        if self._mesher is None and (radius is None or Streamer in self._world.resources):
            return
        mesher, eye = self._chunks.mesher, view.perspective.eye.tolist()
        if Streamer in self._world.resources:  # which has its own say in what is meshed
            self._mesher = None
        elif radius is None:
            mesher.restrict(None)
            self._mesher = None
        elif mesher is not self._mesher:
            self._chunks.streamed.follow(eye)  # first, as it lets go of a streamer that has closed
            self._mesher, self._place = mesher, (chunk_of(eye), radius)
            self._allowed = _ball(*self._place)
            mesher.restrict(as_keys(self._allowed))
        elif settle or (chunk_of(eye), radius) != self._place:
            self._move(mesher, chunk_of(eye), radius, settle)

    def _move(self, mesher: ChunkMesher, center: ChunkKey, radius: float, exactly: bool) -> None:
        """One more layer of chunks stays, so that pacing over a border meshes nothing."""
        assert self._place is not None
        ball, offsets = _ball(center, radius), self._allowed - center
        stays = within(offsets, radius, 0 if exactly else 1)
        mesher.forbid(as_keys(self._allowed[~stays]))
        mesher.allow(as_keys(ball[~within(ball - self._place[0], self._place[1], 0)]))
        self._allowed = np.concatenate([ball, self._allowed[stays & ~within(offsets, radius, 0)]])
        self._place = center, radius

    def extent(self) -> None:
        return None

    def cast(self, ray: Ray) -> None:
        return None


def _ball(center: ChunkKey, radius: float) -> Keys:
    most = math.ceil(radius / CHUNK)
    offsets = np.indices((2 * most + 1,) * 3).reshape(3, -1).T - most
    keys = offsets[within(offsets, radius, 0)] + center
    inside: Keys = keys[((keys >= -LIMIT // CHUNK) & (keys < LIMIT // CHUNK)).all(axis=1)]
    return inside
