"""Copies the world's light to the volume, wherever something may be seen."""

import itertools
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from tecs.panda.plugins import LightVolume, volume_layout

from ...light import VoxelLight
from ...streaming import chunk_of, in_world
from ...world import CHUNK, Box, BrickWorld, ChunkKey, Point, as_keys
from ._around import Around
from ._bricks import WHOLE, Masks, erase, packed_light, pages_over, write
from ._prepared import Prepared

IsFinal = Callable[[ChunkKey], bool]  # whether a chunk's neighbors are loaded, so its light lasts

_NEAR = tuple(itertools.product((-1, 0, 1), repeat=3))
# For each offset, the bricks there whose pages a shown chunk at (0, 0, 0) is drawn with.
_BORDERS = pages_over([((0, 0, 0), WHOLE)])
_BATCH = 16  # chunks with no surface that are lit and copied together
_TRIED_PER_FRAME = 48
_REST_FRAMES = 12  # after a whole round of the waiting chunks in which none was final


def _box(key: ChunkKey, below: int) -> Box:
    return Box([CHUNK * part - below for part in key], [CHUNK * (part + 1) + 1 for part in key])


class Levels:
    """A chunk's light goes up in the frame in which it is first shown, and with each change.

    The chunks round it, where only entities can be, are lit on a thread and follow a few a frame.
    """

    def __init__(
        self,
        volume: LightVolume,
        voxels: BrickWorld,
        light: VoxelLight,
        shown: Collection[ChunkKey],
    ) -> None:
        self.light, self._voxels = light, voxels
        self._volume, self._pack = volume, partial(packed_light, voxels, light)
        self._watcher = light.watch()
        self._prepared = Prepared(volume, self._pack)
        self._shown = shown
        self._around = Around()
        self._held: Masks = {}
        self._stale: Masks = {}  # held bricks whose old light will do until their chunk is final
        self._waiting: dict[ChunkKey, None] = {}  # in order
        self._tried = self._rest = 0
        self._worker = ThreadPoolExecutor(1, "voxolith-light-volume")
        self._lighting: Future[None] | None = None
        self._being_lit: set[ChunkKey] = set()
        self._eye: ChunkKey | None = None
        self._near_eye: set[ChunkKey] = set()
        self._newly_shown: set[ChunkKey] = set()
        light.prepare(_box(key, 1) for key in shown)
        self.show(shown)

    def prepare(self, keys: Collection[ChunkKey]) -> None:
        """Light and pack chunks that are about to be shown. Any thread may call it."""
        self.light.prepare(_box(key, 1) for key in keys)
        self._pack_ahead(pages_over((key, WHOLE) for key in keys))

    def _prepare_around(self, keys: Collection[ChunkKey]) -> None:
        self.light.prepare(_box(key, 0) for key in keys)
        self._pack_ahead(dict.fromkeys(keys, WHOLE))

    def _pack_ahead(self, masks: Masks) -> None:
        """What is held may change under it, which costs some packing and does no harm."""
        held, stale = self._held.get, self._stale.get
        lacking = ((key, mask & ~held(key, 0) | stale(key, 0)) for key, mask in masks.items())
        try:
            self._prepared.add({key: mask for key, mask in lacking if mask and in_world(key)})
        except RuntimeError:
            if self._voxels.light is self.light:  # or else it was turned off meanwhile
                raise

    def show(self, keys: Collection[ChunkKey]) -> None:
        self._around.count(keys, 1)
        self._newly_shown.update(keys)

    def hide(self, keys: Collection[ChunkKey]) -> None:
        self._around.count(keys, -1)
        self._newly_shown.difference_update(keys)

    def sync(self, eye: Point, is_final: IsFinal, *, settle: bool) -> None:
        needed = self._newly_shown | self._follow(chunk_of(eye))
        self._newly_shown = set()
        joined, left = self._around.take_changes()
        if joined or left:
            self._join_and_leave(joined, left)
        due = self._changed(is_final)
        for key in list(self._stale) if settle else self._near_eye.intersection(self._stale):
            due[key] = due.get(key, 0) | self._stale.pop(key)
        wanted = pages_over((key, WHOLE) for key in needed) if needed else {}
        wanted |= dict.fromkeys(self._take_lit(is_final, settle), WHOLE)
        for key, mask in wanted.items():
            held = self._held.get(key, 0)
            if key in self._stale:
                due[key] = due.get(key, 0) | self._stale.pop(key)
            if mask & ~held and in_world(key):
                due[key] = due.get(key, 0) | mask & ~held
                self._held[key] = held | mask
        if due or wanted:
            self._write(due)
            self._prepared.discard(wanted)
        self._prepared.end_frame()

    def _join_and_leave(self, joined: list[ChunkKey], left: list[ChunkKey]) -> None:
        self._waiting.update(dict.fromkeys(filter(in_world, joined)))
        if joined:
            self._tried = self._rest = 0
        for key in left:
            self._waiting.pop(key, None)
            self._being_lit.discard(key)
            self._stale.pop(key, None)
        self._erase([key for key in left if self._held.pop(key, None) is not None])

    def _write(self, due: Masks) -> None:
        try:
            write(self._volume, volume_layout.LIGHT, self._prepared.write(due), self._pack)
        except BaseException:  # such as a generator's: ask for all of it again
            self._held |= dict.fromkeys(due, 0)
            self._waiting |= dict.fromkeys(due)
            self._newly_shown, self._eye = set(self._shown), None
            raise

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
        self._erase(self._held)

    def _erase(self, keys: Iterable[ChunkKey]) -> None:
        erase(self._volume, volume_layout.LIGHT, keys)

    def _follow(self, eye: ChunkKey) -> set[ChunkKey]:
        """Return the eye's chunk if it is a new one."""
        if eye == self._eye:
            return set()
        near = {(eye[0] + i, eye[1] + j, eye[2] + k) for i, j, k in _NEAR}
        self._around.count(near - self._near_eye, 1)
        self._around.count(self._near_eye - near, -1)
        self._eye, self._near_eye = eye, near
        return {eye}

    def _changed(self, is_final: IsFinal) -> Masks:
        """Return the bricks to copy again. Those at the edge of a streamed world can wait."""
        keys, bricks = self._watcher.take()
        due: Masks = {}
        if not len(keys):
            return due
        changed = pages_over(zip(as_keys(keys), bricks.tolist(), strict=True))
        self._prepared.discard(changed)
        for key in self._held.keys() & changed.keys():
            mask = changed[key] & self._held[key]
            if mask and not is_final(key):
                seen = mask & self._seen_bricks(key)
                self._held[key] &= seen | ~mask
                self._waiting[key] = None
                if seen:
                    self._stale[key] = self._stale.get(key, 0) | seen
            elif mask:
                due[key] = mask
        return due

    def _seen_bricks(self, key: ChunkKey) -> int:
        seen = 0
        for (i, j, k), mask in _BORDERS.items():
            user = key[0] - i, key[1] - j, key[2] - k
            if user in self._shown or user == self._eye:
                seen |= mask
        return seen

    def _take_lit(self, is_final: IsFinal, settle: bool) -> set[ChunkKey]:
        """Return the waiting chunks that are ready to be copied, and start on the next."""
        lit: set[ChunkKey] = set()
        if self._lighting is not None:
            if not (settle or self._lighting.done()):
                return lit
            # If it failed, copying these fails alike, and raises here.
            lit, self._being_lit, self._lighting = self._being_lit, set(), None
        keys = self._take_waiting(is_final, settle)
        if keys and settle:
            self.light.prepare(_box(key, 0) for key in keys)
            return lit | keys
        if keys:
            self._being_lit = keys
            self._lighting = self._worker.submit(self._prepare_around, list(keys))
        return lit

    def _take_waiting(self, is_final: IsFinal, settle: bool) -> set[ChunkKey]:
        taken: set[ChunkKey] = set()
        if self._rest and not settle:
            self._rest -= 1
            return taken
        for key in list(itertools.islice(self._waiting, None if settle else _TRIED_PER_FRAME)):
            del self._waiting[key]
            if not is_final(key):
                self._waiting[key] = None
            elif self._held.get(key) != WHOLE or key in self._stale:
                taken.add(key)
                if len(taken) == _BATCH and not settle:
                    break
        self._tried = 0 if taken else self._tried + _TRIED_PER_FRAME
        if self._waiting and self._tried >= len(self._waiting):
            self._tried, self._rest = 0, _REST_FRAMES
        return taken
