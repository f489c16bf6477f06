"""Copies the world's light to the volume, wherever something may be seen."""

import itertools
from collections.abc import Callable, Collection
from functools import partial

from tecs.panda.plugins import LightVolume, volume_layout

from ...light import VoxelLight
from ...streaming import as_keys, chunk_of
from ...world import CHUNK, LIMIT, BrickWorld, ChunkKey, Point
from ._around import Around
from ._bricks import WHOLE, Masks, erase, packed_light, pages_over, write

_NEAR = tuple(itertools.product((-1, 0, 1), repeat=3))
_PER_FRAME = 8  # chunks with no surface that are copied
_TRIED_PER_FRAME = 48
_EDGE = LIMIT // CHUNK


class Levels:
    """A chunk's light goes up in the frame in which it is first shown, and with each change.

    The chunks round it, where only entities can be, follow a few a frame.
    """

    def __init__(self, volume: LightVolume, voxels: BrickWorld, light: VoxelLight) -> None:
        self.light = light
        self._volume, self._pack = volume, partial(packed_light, voxels, light)
        self._watcher = light.watch()
        self._around = Around()
        self._held: Masks = {}
        self._waiting: dict[ChunkKey, None] = {}  # in order
        self._eye: ChunkKey | None = None
        self._near_eye: set[ChunkKey] = set()
        self._newly_shown: set[ChunkKey] = set()

    def show(self, keys: Collection[ChunkKey]) -> None:
        self._around.count(keys, 1)
        self._newly_shown.update(keys)

    def hide(self, keys: Collection[ChunkKey]) -> None:
        self._around.count(keys, -1)
        self._newly_shown.difference_update(keys)

    def sync(self, eye: Point, is_final: Callable[[ChunkKey], bool], *, settle: bool) -> None:
        """`is_final` says whether a chunk's neighbors are loaded, so that its light will last."""
        needed = self._newly_shown | self._follow(chunk_of(eye))
        self._newly_shown = set()
        joined, left = self._around.take_changes()
        self._waiting.update(dict.fromkeys(filter(_in_world, joined)))
        for key in left:
            self._waiting.pop(key, None)
        erase(self._volume, volume_layout.LIGHT, [key for key in left if self._held.pop(key, 0)])

        due = self._changed()
        wanted = pages_over((key, WHOLE) for key in needed) if needed else {}
        wanted |= dict.fromkeys(self._take_waiting(is_final, settle), WHOLE)
        for key, mask in wanted.items():
            held = self._held.get(key, 0)
            if mask & ~held and _in_world(key):
                due[key] = due.get(key, 0) | mask & ~held
                self._held[key] = held | mask
        write(self._volume, volume_layout.LIGHT, due, self._pack)

    def close(self) -> None:
        erase(self._volume, volume_layout.LIGHT, self._held)

    def _follow(self, eye: ChunkKey) -> set[ChunkKey]:
        """Return the eye's chunk if it is a new one."""
        if eye == self._eye:
            return set()
        near = {(eye[0] + i, eye[1] + j, eye[2] + k) for i, j, k in _NEAR}
        self._around.count(near - self._near_eye, 1)
        self._around.count(self._near_eye - near, -1)
        self._eye, self._near_eye = eye, near
        return {eye}

    def _changed(self) -> Masks:
        keys, bricks = self._watcher.take()
        if not len(keys):
            return {}
        masks = pages_over(zip(as_keys(keys), bricks.tolist(), strict=True))
        return {key: both for key, mask in masks.items() if (both := mask & self._held.get(key, 0))}

    def _take_waiting(self, is_final: Callable[[ChunkKey], bool], settle: bool) -> list[ChunkKey]:
        taken: list[ChunkKey] = []
        for key in list(itertools.islice(self._waiting, None if settle else _TRIED_PER_FRAME)):
            del self._waiting[key]
            if not is_final(key):
                self._waiting[key] = None
            elif self._held.get(key) != WHOLE:
                taken.append(key)
                if len(taken) == _PER_FRAME and not settle:
                    break
        return taken


def _in_world(key: ChunkKey) -> bool:
    return min(key) >= -_EDGE and max(key) < _EDGE
