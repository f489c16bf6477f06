"""Keeps the tiles round the camera made, on workers, and out of the way of the near chunks."""

import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from tecs.support import QUICK_SWITCHING, uninterrupted

from ..world import NO_KEYS, Keys, Point
from . import _layout as at
from ._caps import Caps
from ._children import Children, Order, make_children
from ._edits import Edits
from ._sources import Source
from ._tiles import QuadStore, Tiles
from ._traits import Traits, traits_of

_BATCH, _TASKS = 8, 6  # tiles to a task, and tasks ordered at a time
_SLACK = 1.12  # so that pacing over a border makes nothing twice
_STEP = 8.0  # cells that the camera moves between plans
_PLAN_PERIOD = 4  # updates, while tiles arrive
_REBUILD_PERIOD = 40  # updates, so that flowing water does not keep a worker busy
_MOST_CHANGES = 1024  # chunks, beyond which every tile is made again
_NO_CHUNKS = np.empty((0, 3), np.int64)  # writable, so that kernels see one type


class FarTerrain:
    """Call its methods from one thread. Quads go to `store`."""

    def __init__(self, source: Source, horizon: float, store: QuadStore) -> None:
        self.horizon = float(horizon)
        self._source, self._edits = source, Edits(source)
        self._tiles = Tiles(horizon, store)
        self._caps = Caps(source.voxels, store)
        self._traits = traits_of(source.voxels.palette)
        threads = 2 if (os.cpu_count() or 1) > 4 else 1
        self._pool = ThreadPoolExecutor(threads, "voxolith-horizon")
        self._tasks: deque[tuple[Future[list[Children]], list[Order]]] = deque()
        self._planned: tuple[object, ...] = ()
        self._near_given, self._near = NO_KEYS, _NO_CHUNKS
        self._unordered = True  # whether the last plan wished for more than was ordered
        self._unplanned = False  # whether tiles have come since it
        self._since_plan, self._since_rebuild = 0, _REBUILD_PERIOD
        QUICK_SWITCHING.acquire()

    @property
    def busy(self) -> bool:
        """Whether tiles were still to be made after the last update."""
        return bool(self._tasks) or self._unordered or self._unplanned or self._tiles.has_stale

    @uninterrupted
    def update(
        self, places: Sequence[Point], radius: float, detail: float, near: Keys, *, wait: bool
    ) -> bool:
        """Take in what workers have made and order more. Return whether what is drawn has changed.

        `places` is the eye, and any other point within `radius` of which chunks are drawn. `near`
        is those chunks, as the same array while they stay the same. With `wait`, the tiles become
        what the places alone call for. A worker's error is raised here, and its tiles retried.
        """
        changed = self._take_changes()
        is_moved = near is not self._near_given
        if is_moved:
            self._near_given, self._near = near, np.array(near, np.int64)
        self._since_plan += 1
        self._since_rebuild += 1
        asked = [(x // _STEP, y // _STEP, z // _STEP) for x, y, z in places], radius, detail
        is_due = has_moved_on = wait or asked != self._planned
        rebuilds = at.ALL_STALE if wait else at.NO_STALE

        def reach(rebuilds: int) -> at.Reach:
            points, slack = np.array(places, np.float64), 1.0 if wait else _SLACK
            return at.Reach(points, float(radius), self.horizon, float(detail), slack, rebuilds)

        shows_changes = False
        if len(changed):  # first, or a tile made from the old cells would pass for new
            shows_tiles = self._tiles.mark_changed(reach(rebuilds), np.array(changed))
            shows_changes = shows_tiles or self._caps.any
        if self._since_rebuild >= _REBUILD_PERIOD and not wait:
            rebuilds = at.SHOWN_STALE
            if self._tiles.has_stale:
                self._since_rebuild, is_due = 0, True
        has_results = self._collect(wait=False)
        if self._unplanned and not is_due:
            is_due = self._since_plan >= _PLAN_PERIOD or (self._unordered and has_results)
        if (is_moved or has_results) and not is_due:
            self._tiles.mark_near(self._near)
        if is_due or self._tiles.is_overlapping:
            self._planned = ()  # in case it raises
            shows_changes |= self._advance(reach(rebuilds), wait) or has_moved_on
            self._planned, self._since_plan, self._unplanned = asked, 0, False
        return is_moved or has_results or shows_changes

    def list_runs(self, sight: at.Sight) -> NDArray[np.int32]:
        """Return the runs of quads that may be seen, nearest first. The columns are in _layout."""
        runs, seams = self._tiles.list_runs(sight)
        caps = self._caps.runs(seams, self._traits, sight.origin)
        return np.concatenate([caps, runs]) if len(caps) else runs

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._tasks.clear()
        QUICK_SWITCHING.release()

    def _take_changes(self) -> Keys:
        palette = self._source.voxels.palette
        changed = self._edits.take_changes()
        is_wholesale = len(changed) > _MOST_CHANGES
        if palette.revision != self._traits.revision:
            before, self._traits = self._traits, traits_of(palette, self._traits)
            if self._traits.changes_meshes(before):
                self._edits.forget()
                is_wholesale = True
        if is_wholesale:
            self._tiles.make_stale()
            self._planned = ()
        if len(changed):
            self._caps.forget()
        return NO_KEYS if is_wholesale else changed

    def _advance(self, reach: at.Reach, wait: bool) -> bool:
        """Plan and order tiles. Return whether any has come or gone.

        A near chunk is already on screen, so the tiles that make way for it cannot wait.
        """
        revision = self._tiles.revision
        while True:
            wishes = self._tiles.plan(reach, self._near)
            if self._tiles.is_overlapping and not wait and self._withdraw():
                wishes = self._tiles.plan(reach, self._near)
            if wait:
                room = len(wishes)
            elif self._tiles.is_overlapping:
                room = _BATCH
            else:
                room = max(_TASKS - len(self._tasks), 0) * _BATCH
            self._order(wishes[:room])
            self._unordered = len(wishes) > room
            if not (self._tasks and (wait or self._tiles.is_overlapping)):
                return self._tiles.revision != revision
            self._source.voxels.turns.frame.release()
            self._collect(wait=True)

    def _order(self, wishes: NDArray[np.int32]) -> None:
        orders = self._tiles.order(wishes) if len(wishes) else []
        for start in range(0, len(orders), _BATCH):
            batch = orders[start : start + _BATCH]
            self._tasks.append((self._pool.submit(self._make, batch, self._traits), batch))

    def _withdraw(self, *, even_started: bool = False) -> bool:
        """Take back the orders that have not been started, and return whether there were any."""
        count = len(self._tasks)
        while self._tasks and (self._tasks[-1][0].cancel() or even_started):
            for order in self._tasks.pop()[1]:
                self._tiles.withdraw(order)
        return len(self._tasks) < count

    def _make(self, batch: list[Order], traits: Traits) -> list[Children]:
        made = []
        for order in batch:
            self._source.voxels.turns.frame.give_way()
            made.append(make_children(order, self._source, self._edits, traits))
        return made

    def _collect(self, *, wait: bool) -> bool:
        """Attach what is finished, and return whether there was any."""
        count = len(self._tasks)
        while self._tasks and (wait or self._tasks[0][0].done()):
            if (error := self._tasks[0][0].exception()) is not None:
                self._withdraw(even_started=True)  # or they would raise it again
                self._planned = ()
                raise error
            task, batch = self._tasks.popleft()
            for order, children in zip(batch, task.result(), strict=True):
                self._tiles.attach(order, children)
            self._unplanned = True
        return len(self._tasks) < count
