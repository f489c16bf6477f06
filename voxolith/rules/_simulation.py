"""One fixed step of the rules, and all the work that waits between steps."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tecs import World
from tecs.support import log, uninterrupted

from ..world import CHUNK, BrickWorld, Cell, ChunkKey, Journal, Watcher, as_array
from . import _doors
from . import _layout as at
from ._behaviors import Behaviors
from ._callbacks import Callbacks
from ._cells import by_chunk, count_cells, distinct
from ._changes import Changes
from ._entities import BlockEntities
from ._falling import Falling
from ._layout import EPSILON, PREVIOUS, VALUE, Rows, as_rows
from ._liquids import Flow
from ._queues import Queue, are_loaded, beside, is_loaded, joined
from ._random_ticks import RandomTicks
from ._saved import SavedChunk, SavedEdit, SavedRules, SavedTicks
from ._timers import Timers

# Each queue's margin, and whether a cell counts once. `unseen` holds changes that lie next to a
# chunk which was not loaded, so that its cells hear of them later.
_QUEUES = {
    "removed": (0, False),
    "placed": (0, False),
    "neighbor_changed": (1, True),
    "liquids_meet": (1, True),
    "timer": (1, True),
    "falls": (1, True),
    "doors": (1, False),
    "unseen": (1, False),
}
_SCAN_COST = 16  # what looking for block entities in a chunk counts for in the budget
_MOST_ERRORS = 10  # that are reported from one step
_WOKEN = (("neighbor_changed", at.NEIGHBOR), ("liquids_meet", at.MEETS), ("falls", at.FALLS))


class Settings(Protocol):
    budget: int
    seed: int
    max_fall: int
    gravity: float


class Simulation:
    """The rules of one `BrickWorld`. Nothing happens before `wake_at` unless a cell changes."""

    def __init__(self, world: World, voxels: BrickWorld, settings: Settings) -> None:
        self.now, self.wake_at = 0.0, -math.inf
        self.journal = Journal(voxels)
        self.entities = BlockEntities(world, voxels, self.journal)
        self._world, self._voxels, self._settings = world, voxels, settings
        self._changes = Changes(voxels, self.journal)
        self._falling = Falling(world, voxels, self.journal)
        self._timers = Timers()
        self._queues = {
            name: Queue(voxels, margin=margin, once=once)
            for name, (margin, once) in _QUEUES.items()
        }
        self._flows: dict[int, Flow] = {}
        self._ticks: list[RandomTicks] = []
        self._tick_clocks: dict[str, SavedTicks] = {}
        self._recount: Watcher | None = None
        self._paged: set[ChunkKey] = set()  # loaded or unloaded since the last step
        self._unscanned: dict[ChunkKey, None] = {}  # may hold blocks that lack their entities
        self._known: Behaviors | None = None

    @property
    def busy(self) -> bool:
        """Whether anything is on its way, apart from timers and random ticks."""
        flows = any(flow.due < math.inf for flow in self._flows.values())
        return flows or self._has_backlog()

    def forget_definitions(self) -> None:
        self._known, self.wake_at = None, -math.inf

    def note_paging(self, keys: Iterable[ChunkKey], *, forgotten: bool) -> None:
        """Chunks have come or gone. Those that are `forgotten` have lost their edits."""
        keys = set(keys)
        self._paged |= keys
        self.wake_at = -math.inf
        if forgotten:
            self._forget(keys)

    @uninterrupted
    def schedule(self, cells: NDArray[np.int64], seconds: NDArray[np.float64]) -> None:
        blocks = self._behaviors().tables.block[self.journal.read(cells)]
        self._timers.start(as_rows(cells, blocks, 0), self.now + seconds)
        self.wake_at = min(self.wake_at, self._timers.next_due - EPSILON)

    @uninterrupted
    def entity_at(self, cell: Cell) -> int | None:
        entity = self.entities.entity_at(cell)
        if self.entities.unchecked:
            self.wake_at = -math.inf
        return entity

    def rescan(self) -> None:
        """Look for blocks and entities that do not agree, everywhere."""
        self.wake_at = -math.inf
        keys = set(self.entities.chunks())
        if self._known is not None and self._known.in_use & at.ENTITY:
            keys.update(self._voxels.stored_chunks())
        self._unscanned = dict.fromkeys(sorted(keys))

    def step(self, dt: float) -> None:
        """`now` has already moved on by `dt`. Raises the first error of a rule, after the rest."""
        voxels = self._voxels
        seed = self._settings.seed + (voxels.generated.generator.seed if voxels.generated else 0)
        behaviors = self._behaviors()
        callbacks = Callbacks(self._world, voxels, self.journal, behaviors, seed)
        self.wake_at = -math.inf
        self._take_in(behaviors, callbacks.errors)
        with self.journal.in_background():
            self._move(behaviors, dt, callbacks.errors)
            self._call_rules(callbacks, seed, dt)
        if self.journal.is_open:  # or else a rule has loaded another game
            self._dismiss_entities()
        if self._known is behaviors and not self._has_backlog():
            moments = [flow.due for flow in self._flows.values()]
            moments += [ticks.clock.due for ticks in self._ticks]
            self.wake_at = min([self._timers.next_due, *moments]) - EPSILON
        for error in callbacks.errors[1:_MOST_ERRORS]:
            log.error("A block's rule raised", exc_info=error)
        if callbacks.errors:
            raise callbacks.errors[0]

    def _has_backlog(self) -> bool:
        waiting = self.journal.edited or self._paged or self._unscanned or self.entities.unchecked
        queued = any(queue.count for queue in self._all_queues())
        return bool(waiting or queued or self._falling.is_moving)

    def _all_queues(self) -> list[Queue]:
        return [*self._queues.values(), *(flow.flowing for flow in self._flows.values())]

    def _behaviors(self) -> Behaviors:
        voxels, known = self._voxels, self._known
        if known is not None and known.block_revision == voxels.palette.block_revision:
            return known
        known = self._known = Behaviors(voxels.palette)
        self._flows = {int(it): self._flows.get(it) or Flow(voxels) for it in known.liquids}
        for block, liquid in known.liquids.items():
            self._flows[block].define(block, liquid, known.tables)
        ticked = known.rules["random_tick"]
        self._recount = voxels.watch() if ticked else None
        for bound in ticked:
            self._tick_clocks.setdefault(bound.name, SavedTicks(math.inf, 0, 0.0))
        with voxels.turns.take():
            self._ticks = [RandomTicks(voxels, it, self._tick_clocks[it.name]) for it in ticked]
            self.rescan()
        return known

    @uninterrupted
    def _take_in(self, behaviors: Behaviors, errors: list[Exception]) -> None:
        """Learn what was loaded and edited. While the rules are behind, edits wait."""
        journal, tables, budget = self.journal, behaviors.tables, self._settings.budget
        if paged := self._paged | journal.take_imported():
            self._paged = set()
            self._resume(behaviors, paged)
        if self._unscanned:
            self._scan(behaviors, errors)
        if self.entities.unchecked:
            cells, self.entities.unchecked = self.entities.unchecked, set()
            self._match(as_rows(np.array(list(cells)), 0, 0), errors)
        if journal.edited and not self._is_behind():
            changes = self._changes.collect(behaviors, budget)
            if behaviors.in_use & at.DOOR:
                either = tables.flags[changes[:, VALUE]] | tables.flags[changes[:, PREVIOUS]]
                self._queues["doors"].add(changes[either & at.DOOR != 0])
            self._follow_up(behaviors, changes, errors)
        if self._queues["unseen"].count:
            self._wake(behaviors, self._queues["unseen"].take(budget))
        if self._queues["doors"].count:  # not in the background, so both halves are drawn at once
            doors = self._queues["doors"].take(budget)
            for halves in (_doors.stacked_halves, _doors.orphaned_halves, _doors.matching_halves):
                self._follow_up(behaviors, journal.write(halves(tables, journal, doors)), errors)

    @uninterrupted
    def _move(self, behaviors: Behaviors, dt: float, errors: list[Exception]) -> None:
        settings, tables = self._settings, behaviors.tables
        for flow in self._flows.values():
            if (flow.flowing.count or flow.due <= self.now + EPSILON) and not self._is_behind():
                with self._voxels.turns.take():
                    changes = flow.advance(self.now, settings.budget, settings.max_fall)
                    changes = self.journal.write(changes)
                self._follow_up(behaviors, changes, errors)
                flow.end_step()
        self._falling.move(tables, dt, settings.gravity, settings.max_fall)
        if self._queues["falls"].count:
            self._falling.release(tables, self._queues["falls"].take(settings.budget))

    def _call_rules(self, callbacks: Callbacks, seed: int, dt: float) -> None:
        queues, budget = self._queues, self._settings.budget
        if self._timers.next_due <= self.now + EPSILON:
            queues["timer"].add(self._timers.take(self.now))
        picked = []
        if self._recount is not None:
            with self._voxels.turns.take():
                changed = self._recount.take()
                for ticks in self._ticks:
                    if changed:
                        ticks.count(changed)
                    picked.append((ticks.bound, ticks.take(seed, self.now, dt, budget)))
        for kind in ("removed", "placed", "neighbor_changed", "liquids_meet", "timer"):
            if queues[kind].count:
                self.entities.prefer_leaving = kind == "removed"
                try:
                    callbacks.report(kind, queues[kind].take(budget))
                finally:
                    self.entities.prefer_leaving = False
        for bound, rows in picked:
            if len(rows):
                rows = distinct(rows)
                callbacks.report_present(bound, rows[are_loaded(self._voxels, rows, 1)])

    def _is_behind(self) -> bool:
        """Timers are left out: they come by the clock, and holding edits back would not help."""
        budget = self._settings.budget
        return any(it.count > budget for name, it in self._queues.items() if name != "timer")

    def _follow_up(self, behaviors: Behaviors, changes: Rows, errors: list[Exception]) -> None:
        """Queue all that follows from cells having changed."""
        if not len(changes):
            return
        tables, in_use = behaviors.tables, behaviors.in_use
        if in_use & (at.PLACED | at.REMOVED | at.TIMER | at.ENTITY):
            swapped = changes[tables.block[changes[:, VALUE]] != tables.block[changes[:, PREVIOUS]]]
            new, old = tables.flags[swapped[:, VALUE]], tables.flags[swapped[:, PREVIOUS]]
            self._queues["removed"].add(swapped[old & at.REMOVED != 0])
            self._queues["placed"].add(swapped[new & at.PLACED != 0])
            if len(timed := swapped[old & at.TIMER != 0]):
                self._timers.cancel(timed, tables.block[timed[:, PREVIOUS]])
            self._match(swapped[(new | old) & at.ENTITY != 0], errors)
        if in_use & at.SENSITIVE:
            self._wake(behaviors, changes)
            if self._voxels.generated is not None:
                self._queues["unseen"].park(changes[~are_loaded(self._voxels, changes, 1)])

    def _wake(self, behaviors: Behaviors, changes: Rows) -> None:
        rows, reasons = self._changes.concerned(behaviors.tables.flags, changes)
        present = int(np.bitwise_or.reduce(reasons))
        for name, flag in _WOKEN:
            if present & flag:
                self._queues[name].add(distinct(rows[reasons & flag != 0]))
        if present & (at.WET | at.FLOODABLE):
            if present & ~(at.WET | at.FLOODABLE):
                rows = rows[reasons & (at.WET | at.FLOODABLE) != 0]
            liquids = behaviors.tables.liquid[rows[:, VALUE]]
            for source, flow in self._flows.items():
                if len(self._flows) == 1 or (own := liquids == source).all():
                    flow.wake(rows, self.now)
                    return
                flow.wake(rows[own], self.now)

    def _match(self, rows: Rows, errors: list[Exception]) -> None:
        if len(rows):
            cells = rows[are_loaded(self._voxels, rows, 0), :3].tolist()
            self.entities.match([(x, y, z) for x, y, z in cells], errors)

    def _resume(self, behaviors: Behaviors, paged: set[ChunkKey]) -> None:
        """Take up the work that was waiting for these chunks."""
        generated = self._voxels.generated
        loaded = paged if generated is None else paged & generated.loaded
        for key in sorted(self.journal.shelved.keys() & loaded):
            self.journal.reopen(key)
        if behaviors.in_use & at.ENTITY or self.entities.chunks():
            self._unscanned.update(dict.fromkeys(sorted(paged)))
        if loaded and any(queue.parked for queue in self._all_queues()):
            parked = set[ChunkKey]().union(*(queue.parked for queue in self._all_queues()))
            near = beside(parked, loaded)
            for queue in self._queues.values():
                queue.add(queue.unpark(near))
            for flow in self._flows.values():
                flow.wake(flow.flowing.unpark(near), self.now)

    def _scan(self, behaviors: Behaviors, errors: list[Exception]) -> None:
        """Give entities to the blocks that came with chunks, which fire no rule."""
        voxels, entities, budget = self._voxels, self.entities, self._settings.budget
        flags = behaviors.tables.flags & np.uint16(at.ENTITY)
        keys = list(islice(self._unscanned, 1 + budget // _SCAN_COST))
        counts = count_cells(voxels, as_array(keys), (flags != 0).view(np.uint8))
        for key, has_any in zip(keys, counts.max(axis=1).tolist(), strict=True):
            del self._unscanned[key]
            if not has_any and key not in entities.chunks():
                continue
            loaded, cells = is_loaded(voxels, key), set(entities.cells_in(key))
            entities.set_loaded(key, loaded)
            if has_any:
                cells.update(
                    (x, y, z) for x, y, z in self._changes.find(flags, key)[:, :3].tolist()
                )
            if loaded and cells:
                entities.match(cells, errors)
            budget -= len(cells)
            if budget <= 0:
                return

    @uninterrupted
    def _dismiss_entities(self) -> None:
        """Despawn the entities of removed blocks, unless `on_removed` is still to come."""
        if not self.entities.leaving:
            return
        removed, journal = self._queues["removed"], self.journal
        waiting = joined([*removed.pieces, *removed.parked.values()])[:, :3].tolist()
        cells = self.entities.leaving.keys() - {(x, y, z) for x, y, z in waiting}
        unread = journal.edited.keys() | journal.shelved.keys()
        self.entities.despawn(
            [(x, y, z) for x, y, z in cells if (x // CHUNK, y // CHUNK, z // CHUNK) not in unread]
        )

    def _forget(self, keys: set[ChunkKey]) -> None:
        for queue in self._all_queues():
            queue.forget(keys)
        for key, rows in by_chunk(self._timers.running()):
            if key in keys:
                self._timers.cancel(rows, rows[:, VALUE].astype(np.uint16))
        for key in sorted(keys):
            self.journal.shelved.pop(key, None)
            self.entities.forget(key)

    def saved(self) -> SavedRules:
        with self._voxels.turns.take():
            edits = [SavedEdit(key, SavedChunk.of(it)) for key, it in self.journal.edited.items()]
            for key, (before, after) in self.journal.shelved.items():
                later = None if after is None else SavedChunk.of(after)
                edits.append(SavedEdit(key, SavedChunk.of(before), later))
        return SavedRules(
            self.now,
            edits,
            {name: it.saved() for name, it in self._queues.items() if it.count or it.parked},
            [flow.saved() for flow in self._flows.values()],
            self._timers.saved(),
            {name: replace(clock) for name, clock in self._tick_clocks.items()},
        )

    def restore(self, saved: SavedRules) -> None:
        """Take up a saved game's work. Call it first."""
        self.now, journal = saved.now, self.journal
        self._tick_clocks = {name: replace(clock) for name, clock in saved.ticks.items()}
        for edit in saved.edits:
            x, y, z = map(int, edit.key)
            before = edit.before.record()
            if edit.after is None and is_loaded(self._voxels, (x, y, z)):
                journal.edited[x, y, z] = before
            else:
                journal.shelved[x, y, z] = before, edit.after.record() if edit.after else None
        for name in self._queues.keys() & saved.queues.keys():
            self._queues[name].restore(saved.queues[name])
        if saved.timers is not None:
            self._timers.start(saved.timers.rows.rows(), saved.timers.due)
        self._behaviors()
        for flow in saved.flows:
            if flow.liquid in self._flows:
                self._flows[flow.liquid].restore(flow)
        self._paged.update(journal.shelved, *(queue.parked for queue in self._all_queues()))
