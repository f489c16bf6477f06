"""Keeps the cached light true to the cells, and floods the bricks that a reader lacks."""

import weakref
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tecs.support import uninterrupted

from ..world import CHUNK, ChunkCalls
from . import _changes
from . import _layout as at
from ._cache import Cache
from ._columns import Columns, Heights, Place
from ._kernels import cache_kernels, flood_kernels
from ._optics import Optics, optics_of
from ._workspace import Workspace, workspace

Bricks = Sequence[int]  # a box (lo, hi) of bricks

_MARGIN = at.REACH // at.BRICK
_TILE = 12  # the most bricks that one flood lights, along each axis
_TILE_CHUNKS = (_TILE // 4 + 1) ** 3
_MOST_WIDENED = 2  # places in one update


def bricks_around(lo: Sequence[int], hi: Sequence[int], margin: int = 0) -> list[int]:
    """Return the box of the bricks that a box of cells, with a margin, touches."""
    return [(c - margin) // at.BRICK for c in lo] + [-((-c - margin) // at.BRICK) for c in hi]


def tiles_of(box: Bricks) -> Iterator[Bricks]:
    spans = []
    for lo, hi in zip(box[:3], box[3:], strict=True):
        count = -((lo - hi) // _TILE)
        cuts = [lo + (hi - lo) * i // count for i in range(count)]
        spans.append(list(zip(cuts, [*cuts[1:], hi], strict=True)))
    return ((x[0], y[0], z[0], x[1], y[1], z[1]) for x, y, z in product(*spans))


def _places(box: Bricks, margin: int) -> Iterator[Place]:
    xs, zs = (range((box[a] - margin) >> 2, (box[a + 3] + margin + 3) >> 2) for a in (0, 2))
    return product(xs, zs)


class _Flood:
    """A flood that runs outside the world's turn."""

    def __init__(self, target: Bricks, state: NDArray[np.int64], held: list[object]) -> None:
        self.lo = (np.array(target[:3]) - _MARGIN) * at.BRICK
        self.hi = (np.array(target[3:]) + _MARGIN) * at.BRICK
        self.state = state.copy()
        self.held = held  # all that it may read
        self.is_stale = False


class Solver:
    """Use it in a turn of the world, all but `light_aside`."""

    def __init__(self, voxels: ChunkCalls) -> None:
        self._voxels, self._log = voxels, voxels.log_changes()
        self._state = np.zeros(at.STATE, np.int64)
        self.address = self._state.ctypes.data
        self._floods: weakref.WeakSet[_Flood] = weakref.WeakSet()
        self._tables: object = None
        self._is_whole = True  # or else an error cut a change short, and nothing can be trusted
        self.cache = Cache(self._state)
        self.optics = optics_of(voxels.palette)
        self._start_over()

    @property
    def is_on(self) -> bool:
        return self._log.is_open

    @uninterrupted
    def update(self) -> None:
        """Follow all that has happened to the cells, the palette and the generator."""
        voxels, log = self._voxels, self._log
        if not log.is_open:
            raise RuntimeError("This light was turned off; voxels.light is the world's present one")
        if log.tables is not self._tables:
            self._use_tables()
        generated, (source, packed, make) = voxels.generated, self._origin
        same_world = generated is source and (
            generated is None or (generated.packed is packed and generated.make is make)
        )
        was_whole, self._is_whole = self._is_whole, False
        if not (same_world and was_whole):
            self._start_over()
        self.columns.drop_idle()
        has_news = log.has_news or voxels.palette.revision != self.optics.palette_revision
        changes = self._follow() if has_news else None
        self._is_whole = True
        if changes is not None:
            self._widen(changes)

    def is_known(self, box: Bricks) -> bool:
        work = workspace()
        work.target[:] = box
        cached = self.columns.cached
        return not cache_kernels.find_unknown(self.address, work.target_address) and all(
            place in cached for place in _places(box, 0)
        )

    def light(self, box: Bricks) -> None:
        """Cache all that a read of some bricks needs."""
        work = workspace()
        for tile in tiles_of(box):
            if self._aim(work, tile, {}):
                status = self._flood(self.address, work)
                assert status == at.DONE  # nothing has changed under it
                self._store(work)
        work.trim()

    def light_aside(self, tile: Bricks) -> None:
        """Like `light` for one tile, taking the world's turn only to begin and to end."""
        turns, work, columns = self._voxels.turns, workspace(aside=True), self.columns
        turns.take()  # only to refuse a generator
        missing = [place for place in _places(tile, _MARGIN) if place not in columns.cached]
        heights = {place: columns.fetch_heights(place) for place in missing}
        with turns.take():
            if not self.is_on:
                return
            self.update()
            if not self._aim(work, tile, heights if columns is self.columns else {}):
                return
            held = [self._tables, self.optics, self.columns]
            flood = _Flood(work.target.tolist(), self._state, held)
            self._floods.add(flood)
        status = self._flood(flood.state.ctypes.data, work)
        turns.frame.give_way()
        with turns.take():
            if not self.is_on:
                return
            self.update()
            self._floods.remove(flood)
            cached = self.columns.cached
            is_followed = all(place in cached for place in _places(work.target.tolist(), _MARGIN))
            if status == at.DONE and is_followed and not flood.is_stale:
                self._store(work)
            else:
                self.light(tile)
        work.trim()

    def _aim(self, work: Workspace, tile: Bricks, heights: dict[Place, Heights | None]) -> bool:
        """Make ready to flood the bricks of a tile that are not known, if there are any."""
        work.target[:] = tile
        lacking = cache_kernels.find_unknown(self.address, work.target_address)
        columns, places = self.columns, list(_places(tile, 0))
        if lacking:
            places += _places(work.target.tolist(), _MARGIN)
        for place in places:
            if place not in columns.cached:
                known = place in heights
                self._add_column(place, heights[place] if known else columns.fetch_heights(place))
        return lacking

    @uninterrupted
    def _add_column(self, place: Place, heights: Heights | None) -> None:
        self._is_whole = False
        self.columns.add(place, heights)
        self._is_whole = True

    @staticmethod
    def _flood(state_address: int, work: Workspace) -> int:
        while (status := flood_kernels.flood(state_address, work.address)) == at.NEEDS_WORKSPACE:
            work.grow()
        return status

    @uninterrupted
    def _store(self, work: Workspace) -> None:
        self._is_whole = False
        self.cache.make_room(_TILE_CHUNKS)
        while cache_kernels.store_target(self.address, work.address) != at.DONE:
            self.cache.add_blocks()
        self._is_whole = True

    def _follow(self) -> _changes.Changes:
        voxels, logged, old = self._voxels, self._log.take(), self.optics
        for keys, is_loaded in logged.paged:
            self.columns.note_paged(keys, is_loaded)
        self.columns.note_edited(logged.edited)
        if logged.replaced:
            self.columns.note_replaced(logged.replaced)
        if voxels.palette.revision != old.palette_revision:
            self._use_optics(optics_of(voxels.palette, old))
        if self.optics.revision == old.revision:
            changes = _changes.from_log(logged, old)
        else:
            repainted = _changes.from_palette(voxels, self.address, self.optics.differences(old))
            changes = np.concatenate([repainted, _changes.from_log(logged, None)])
        work = workspace()
        work.words[at.AT_BOX] = 0
        while (status := flood_kernels.follow(self.address, work.address, changes)) != at.DONE:
            if status == at.NEEDS_WORKSPACE:
                work.grow()
            else:
                self.cache.add_blocks(2 * work.words.item(at.SLOT_COUNT))
        for flood in self._floods or ():
            near = (changes[:, :3] < flood.hi) & (changes[:, 3:6] > flood.lo)
            flood.is_stale |= bool(near.all(axis=1).any())
        self.cache.shrink_if_sparse()
        return changes

    def _widen(self, changes: _changes.Changes) -> None:
        """Light all around small changes that met the edge of what is known.

        One edit is often followed by more nearby, which can then be patched.
        """
        outcomes = changes[:, at.OUTCOME]
        if at.OUTGREW in outcomes.tolist():
            for box in changes[outcomes == at.OUTGREW][:_MOST_WIDENED].tolist():
                if box[4] - box[1] <= CHUNK:
                    self.light(bricks_around(box[:3], box[3:6], at.REACH + 1))

    def _start_over(self) -> None:
        """Forget all light. It is for a world that has become another."""
        voxels, generated = self._voxels, self._voxels.generated
        self._log.take()
        self._use_tables()
        self._use_optics(optics_of(voxels.palette, self.optics))
        self.cache.clear()
        self.columns = Columns(voxels, self._state, self._retire)
        self._origin = (generated, generated and generated.packed, generated and generated.make)

    def _retire(self, old: object) -> None:
        for flood in self._floods:
            flood.held.append(old)

    def _use_tables(self) -> None:
        self._tables = rows, heads, _, _ = self._log.tables
        self._state[at.ROWS] = rows.ctypes.data
        self._state[at.HEADS], self._state[at.HEAD_COUNT] = heads.ctypes.data, len(heads)
        self._state[at.RECYCLED_AT] = self._log.recycled_address

    def _use_optics(self, optics: Optics) -> None:
        for flood in self._floods:
            flood.is_stale = True
        state, sources = self._state, optics.rows[:, at.SOURCE]
        lamps = np.flatnonzero(sources > at.ALL_SIDES)
        state[at.FIRST_LAMP], state[at.LAST_LAMP] = lamps[[0, -1]] if len(lamps) else (0, 0)
        state[at.OPTICS], state[at.LAST_VALUE] = optics.rows.ctypes.data, len(sources) - 1
        state[at.ROCK] = (sources == at.ALL_SIDES).argmax()
        self.optics = optics
