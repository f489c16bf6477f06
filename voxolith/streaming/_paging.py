"""Two ways to keep up with the areas: within a frame's budget, or exactly at each fixed step."""

import math
from abc import ABC, abstractmethod
from time import perf_counter

from tecs.support import uninterrupted

from ..world import ChunkKey, as_array, as_keys
from ._areas import Area, Areas, Place, in_world
from ._reach import KEPT, WANTED
from ._residency import Residency
from ._source import Made, Order

_BATCH, _AHEAD = 8, 128  # chunks to a task, and chunks ordered at a time
_REVIEWED, _ANNOUNCED = 256, 16  # chunks at a time


class Paging(ABC):
    def __init__(self, residency: Residency, areas: Areas) -> None:
        self._residency, self._areas = residency, areas
        self._source, self._loaded = residency.source, residency.loaded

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

    def _unload_outside(self, layers: int) -> None:
        for key in sorted(as_keys(self._areas.outside(as_array(list(self._loaded)), layers))):
            self._residency.unload(key)


class BudgetedPaging(Paging):
    """Chunks arrive when the generator's thread has made them, nearest first for each area."""

    def __init__(self, residency: Residency, areas: Areas) -> None:
        super().__init__(residency, areas)
        self._started = False
        self._suspects: list[ChunkKey] = []  # loaded chunks that may be out of reach
        self._doomed: list[ChunkKey] = []  # and those that have been found to be

    @property
    def busy(self) -> bool:
        return not self._started or bool(self._source.ordered or self._unfinished())

    def update(self, focus: Place | None, budget: float) -> None:
        start = perf_counter()
        self._follow(focus)
        self._unload_far(start + budget / 3)
        while self._receive(wait=False) and perf_counter() < start + budget * 2 / 3:
            self._residency.announce(_ANNOUNCED)
        self._residency.announce()
        self._order(max(start + budget, perf_counter() + budget / 3))

    def finish(self, focus: Place | None) -> None:
        self._follow(focus)
        self._unload_outside(WANTED)
        while self._source.ordered or self._unfinished():
            self._order(math.inf)
            self._receive(wait=True)

    def _unfinished(self) -> list[Area]:
        return [area for area in self._areas.all if area.cursor < len(area.reach.nearest_first)]

    def _follow(self, focus: Place | None) -> None:
        self._started = True
        if (new := self._areas.follow(focus)) is None:
            return
        self._residency.strayed = True
        self._suspects += self._doomed
        self._doomed = []
        # What is nearest to the new areas goes first. The others order what they lose again.
        if new and (withdrawn := self._source.cancel()):
            for area in self._areas.all:
                if area.cursor and any(map(area.wants, withdrawn)):
                    area.cursor = 0

    def _unload_far(self, deadline: float) -> None:
        residency = self._residency
        if residency.strayed and not self._suspects:
            self._suspects, residency.strayed = list(self._loaded), False
        while self._doomed or self._suspects:
            if not self._doomed:
                some = as_array(self._suspects[-_REVIEWED:])
                del self._suspects[-_REVIEWED:]
                self._doomed = as_keys(self._areas.outside(some, KEPT))
            if self._doomed and (key := self._doomed.pop()) in self._loaded:
                residency.unload(key)
                residency.announce(_ANNOUNCED)
            if perf_counter() > deadline:
                return

    @uninterrupted
    def _order(self, deadline: float) -> None:
        """The area that has got least far goes next, so that no viewer waits for another's rim."""
        areas = self._unfinished()
        while areas and len(self._source.ordered) + _BATCH <= _AHEAD:
            area = min(areas, key=lambda area: area.cursor)
            if batch := self._next_batch(area, deadline):
                self._source.order(batch)
            if area.cursor == len(area.reach.nearest_first):
                areas.remove(area)
            if perf_counter() > deadline:
                return

    def _next_batch(self, area: Area, deadline: float) -> list[Order]:
        offsets, ordered, (x, y, z) = area.reach.nearest_first, self._source.ordered, area.center
        batch: list[Order] = []
        while area.cursor < len(offsets) and len(batch) < _BATCH:
            i, j, k = offsets[area.cursor]
            area.cursor += 1
            key = x + i, y + j, z + k
            if key not in self._loaded and key not in ordered and in_world(key):
                batch.append(self._residency.order_for(key))
            if not area.cursor % 64 and perf_counter() > deadline:
                break
        return batch

    @uninterrupted
    def _receive(self, *, wait: bool) -> bool:
        """Deal with one finished chunk. Return False if there is none."""
        try:
            made = self._source.take(wait=wait)
        except BaseException:
            self._areas.rewind()  # so that its batch is tried again
            raise
        if made is None:
            return False
        if made.key not in self._loaded and self._areas.want(made.key):
            if self._residency.is_current(made):
                self._residency.take_in(made.key, made.record)
            else:
                self._areas.rewind()
        return True


class RepeatablePaging(Paging):
    """What is loaded follows from where the areas have been at each step, and from nothing else.

    The generator's thread works a layer ahead, but its chunks stay out of the world until wanted.
    """

    def __init__(self, residency: Residency, areas: Areas) -> None:
        super().__init__(residency, areas)
        self._ahead: dict[ChunkKey, Made] = {}
        self._filled = False

    @property
    def busy(self) -> bool:
        return not self._filled

    def update(self, focus: Place | None, budget: float) -> None:
        self.finish(focus)
        self._collect(wait=False)

    def finish(self, focus: Place | None) -> None:
        new = self._areas.follow(focus)
        if new is None and self._filled and not self._residency.strayed:
            return
        areas = (new or []) if self._filled else self._areas.all
        self._filled = False  # until the end, in case the generator raises
        self._unload_outside(KEPT)
        self._residency.strayed = False
        for area in areas:
            self._fill(area)
        self._filled = True
        if new is not None:
            self._look_ahead()

    def _fill(self, area: Area) -> None:
        residency, source = self._residency, self._source
        keys = area.keys(area.reach.nearest_first)
        missing = [key for key in keys if key not in self._loaded and in_world(key)]
        self._collect(wait=False)
        if not all(key in self._ahead for key in missing):
            source.cancel()
            self._collect(wait=True)
        for key in missing:
            made = self._ahead.pop(key, None)
            if made is not None and residency.is_current(made):
                residency.take_in(key, made.record)
            else:
                residency.take_in(key, source.make(*residency.order_for(key)))

    def _look_ahead(self) -> None:
        source = self._source
        source.cancel()
        for key in as_keys(self._areas.outside(as_array(self._ahead), KEPT)):
            del self._ahead[key]
        keys = dict.fromkeys(
            key
            for area in self._areas.all
            for key in area.keys(area.reach.beyond)
            if not (key in self._loaded or key in self._ahead or key in source.ordered)
        )
        orders = [self._residency.order_for(key) for key in keys if in_world(key)]
        for start in range(0, len(orders), _BATCH):
            source.order(orders[start : start + _BATCH])

    def _collect(self, *, wait: bool) -> None:
        """A generator's error is dropped here, and raised by the step that wants that chunk."""
        while self._source.ordered:
            try:
                made = self._source.take(wait=wait)
            except Exception:
                continue
            if made is None:
                return
            self._ahead[made.key] = made
