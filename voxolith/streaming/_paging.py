"""Two ways to keep up with the areas: within a frame's budget, or exactly at each fixed step."""

import math
from abc import ABC, abstractmethod
from itertools import filterfalse, islice
from time import perf_counter

import numpy as np

from tecs.support import uninterrupted

from ..world import NO_KEYS, ChunkKey, as_array, as_keys
from ._areas import Area, Areas, Place, inside_world
from ._orders import Batch, Orders
from ._reach import KEPT, WANTED
from ._residency import Residency

_LEAST_UNLOADED, _MOST_UNLOADED = 48, 512  # chunks at a time
_SPREAD = 6  # a frame unloads one in so many of the chunks that are left behind
_FILLED_AT_ONCE = 256
_MOST_PASSED = 2048  # chunks that are found to be loaded already, between looks at the clock


class Paging(ABC):
    """Each chunk that an area wants is loaded, ordered or in that area's queue. Each that is loaded
    is kept by an area, or is a suspect or a stray.
    """

    def __init__(self, residency: Residency, areas: Areas) -> None:
        self._residency, self._areas = residency, areas
        self._orders, self._loaded = Orders(residency), residency.loaded
        self._suspects = NO_KEYS  # chunks that may be loaded and out of reach

    @property
    @abstractmethod
    def busy(self) -> bool:
        """Whether wanted chunks are still to be loaded."""

    @abstractmethod
    def update(self, focus: Place | None, budget: float) -> None:
        """Do one frame's work."""

    @abstractmethod
    def finish(self, focus: Place | None) -> None:
        """Load all that is wanted, however long it takes."""

    def close(self) -> None:
        self._orders.close()

    @uninterrupted
    def _follow(self, focus: Place | None) -> bool:
        """Return whether the areas have changed."""
        left = self._areas.follow(focus)
        if suspects := (left or []) + self._residency.take_strays():
            self._suspects = np.concatenate([self._suspects, *suspects])
        return left is not None

    @uninterrupted
    def _unload_suspects(self, count: int, layers: int = KEPT) -> None:
        doomed = self._areas.outside(self._suspects[:count], layers)
        self._residency.unload(as_keys(doomed[np.lexsort(doomed.T[::-1])]))
        self._suspects = self._suspects[count:] if count < len(self._suspects) else NO_KEYS

    def _unordered(self, keys: list[ChunkKey]) -> list[ChunkKey]:
        return list(filterfalse(self._orders.keys.__contains__, self._residency.missing(keys)))


class BudgetedPaging(Paging):
    """Chunks arrive when the generator's thread has made them, nearest first for each area."""

    def __init__(self, residency: Residency, areas: Areas) -> None:
        super().__init__(residency, areas)
        self._started = False
        self._arrived: Batch = {}  # what is left of the batch that is being taken in

    @property
    def busy(self) -> bool:
        return not self._started or bool(self._orders.keys or self._arrived or self._unfinished())

    def update(self, focus: Place | None, budget: float) -> None:
        start = perf_counter()
        self._move(focus)
        if not (len(self._suspects) or self.busy):
            return
        spared = len(self._suspects) - max(len(self._suspects) // _SPREAD, _LEAST_UNLOADED)
        while len(self._suspects) > max(spared, 0):
            self._unload_suspects(min(len(self._suspects) - spared, _MOST_UNLOADED))
            self._residency.announce()
            if perf_counter() > start + budget / 3:
                break
        while self._receive(None if budget else 1, wait=False):
            self._residency.announce()
            if not budget or perf_counter() > start + budget * 2 / 3:
                break
        self._order(max(start + budget, perf_counter() + budget / 3))

    def finish(self, focus: Place | None) -> None:
        self._move(focus)
        self._suspects = as_array(list(self._loaded))
        self._unload_suspects(len(self._suspects), WANTED)
        while self.busy:
            self._order(math.inf)
            self._receive(None, wait=True)

    def _unfinished(self) -> list[Area]:
        return [area for area in self._areas.all if len(area.queue)]

    @uninterrupted
    def _move(self, focus: Place | None) -> None:
        self._started = True
        # What is nearest to the new areas goes first.
        if self._follow(focus) and (withdrawn := self._orders.cancel()):
            self._areas.put_back(as_array(withdrawn))

    @uninterrupted
    def _order(self, deadline: float) -> None:
        """The area that has got least far goes next, so that no viewer waits for another's rim."""
        areas, orders = self._unfinished(), self._orders
        while areas and orders.has_room:
            area = min(areas, key=Area.distance_reached)
            if batch := self._next_batch(area, orders.batch_size):
                orders.place(batch)
            if not len(area.queue):
                areas.remove(area)
            if perf_counter() > deadline:
                return

    def _next_batch(self, area: Area, size: int) -> list[ChunkKey]:
        batch: list[ChunkKey] = []
        passed = 0
        while len(area.queue) and len(batch) < size and passed < _MOST_PASSED:
            keys = as_keys(area.queue[: size + passed])
            new = self._unordered(keys)
            taken = len(keys)
            if len(batch) + len(new) > size:
                del new[size - len(batch) :]
                taken = keys.index(new[-1]) + 1
            area.drop(taken)
            batch += new
            passed += taken - len(new)
        return list(filterfalse(self._arrived.__contains__, batch))

    @uninterrupted
    def _receive(self, most: int | None, *, wait: bool) -> bool:
        """Deal with a finished batch, or so many chunks of it. Return False if there is none."""
        if not self._arrived:
            try:
                self._arrived = self._orders.take(wait=wait) or {}
            except BaseException:
                self._areas.rewind()  # so that its batch is tried again
                raise
        if not (keys := list(islice(self._arrived, most))):
            return False
        made = dict(zip(keys, map(self._arrived.pop, keys), strict=True))
        wanted = as_keys(self._areas.inside(as_array(keys), WANTED))
        if stale := self._residency.take_in(wanted, made):
            self._areas.put_back(as_array(stale))
        return True


class RepeatablePaging(Paging):
    """What is loaded follows from where the areas have been at each step, and from nothing else.

    The generator's thread works a layer ahead, but its chunks stay out of the world until wanted.
    """

    def __init__(self, residency: Residency, areas: Areas) -> None:
        super().__init__(residency, areas)
        self._ahead: Batch = {}
        self._filled = False

    @property
    def busy(self) -> bool:
        return not self._filled

    def update(self, focus: Place | None, budget: float) -> None:
        self.finish(focus)
        self._collect(wait=False)

    def finish(self, focus: Place | None) -> None:
        has_moved = self._follow(focus)
        if self._filled and not has_moved and not len(self._suspects):
            return
        self._filled = False  # until the end, in case the generator raises
        self._unload_suspects(len(self._suspects))
        for area in self._areas.all:
            if len(area.queue):
                self._fill(area)
        self._filled = True
        if has_moved:
            self._look_ahead()

    def _fill(self, area: Area) -> None:
        residency, ahead = self._residency, self._ahead
        missing = residency.missing(as_keys(area.queue))
        self._collect(wait=False)
        if not all(map(ahead.__contains__, missing)):
            self._orders.cancel()
            self._collect(wait=True)
        for start in range(0, len(missing), _FILLED_AT_ONCE):
            keys = missing[start : start + _FILLED_AT_ONCE]
            while residency.missing(keys):
                lacking = residency.out_of_date(keys, ahead)
                ahead |= residency.source.make_all(lacking, residency.packed_for(lacking))
                residency.take_in(keys, dict(zip(keys, map(ahead.pop, keys), strict=True)))
        area.drop(len(area.queue))

    def _look_ahead(self) -> None:
        orders, ahead = self._orders, self._ahead
        orders.cancel()
        kept = as_keys(self._areas.inside(as_array(ahead), KEPT))
        ahead = self._ahead = dict(zip(kept, map(ahead.__getitem__, kept), strict=True))
        beyond = [NO_KEYS, *(area.reach.beyond + area.center for area in self._areas.all)]
        near = filterfalse(ahead.__contains__, as_keys(inside_world(np.concatenate(beyond))))
        keys, size = self._unordered(list(dict.fromkeys(near))), orders.batch_size
        for start in range(0, len(keys), size):
            orders.place(keys[start : start + size])

    def _collect(self, *, wait: bool) -> None:
        """A generator's error is dropped here, and raised by the step that wants that chunk."""
        while self._orders.keys:
            try:
                batch = self._orders.take(wait=wait)
            except Exception:
                continue
            if batch is None:
                return
            self._ahead |= batch
