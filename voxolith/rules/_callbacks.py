"""Calls the game's rules, each with the cells of its own block."""

import numpy as np
from numpy.typing import NDArray

from tecs import Time, World
from tecs.support import log

from ..world import BrickWorld, Journal
from . import _layout as at
from ._behaviors import Behaviors, BoundRule
from ._components import BlockEvent
from ._layout import PREVIOUS, SIDES, VALUE, Rows, as_rows
from ._random_ticks import seed_of


class Callbacks:
    """Those of one step. One that raises does not keep the others from their cells."""

    def __init__(
        self, world: World, voxels: BrickWorld, journal: Journal, behaviors: Behaviors, seed: int
    ) -> None:
        self.errors: list[Exception] = []
        self._voxels, self._journal, self._behaviors = voxels, journal, behaviors
        self._tables = behaviors.tables
        self._seed, self._tick = seed, world.resources[Time].tick

    def report(self, kind: str, rows: Rows) -> None:
        """Call the rules of a kind: `placed` and `removed` with what was, others with what is."""
        if not len(rows):
            return
        if kind == "timer":
            self._warn_of_idle_timers(rows)
        blocks = self._tables.block[rows[:, PREVIOUS if kind == "removed" else VALUE]]
        present = set(np.unique(blocks).tolist())
        for bound in self._behaviors.rules[kind]:
            if bound.block not in present and 0 not in present:
                continue
            own = rows[(blocks == bound.block) | (blocks == 0)]
            if kind in ("placed", "removed"):
                self._call(bound, own)
            else:
                self.report_present(bound, own)

    def report_present(self, bound: BoundRule, rows: Rows) -> None:
        """Call a rule for those cells that still hold its block, which earlier rules may change."""
        values = self._journal.read(rows[:, :3])
        chosen = self._tables.block[values] == bound.block
        if bound.rule.other:
            chosen &= self._touch(rows, self._voxels.blocks.get(bound.rule.other) or -1)
        self._call(bound, as_rows(rows[chosen], values[chosen], values[chosen]))

    def _warn_of_idle_timers(self, rows: Rows) -> None:
        """Say, once for each block, that a timer has run out with no rule to hear it."""
        values = self._journal.read(rows[:, :3])
        blocks = self._tables.block[values]
        still_there = (blocks == rows[:, VALUE]) | (rows[:, VALUE] == 0)
        idle = np.flatnonzero(still_there & (self._tables.flags[values] & at.TIMER == 0))
        for first in idle[np.unique(blocks[idle], return_index=True)[1]].tolist():
            if (value := int(blocks[first])) not in self._behaviors.idle_timers:
                self._behaviors.idle_timers.add(value)
                block = self._voxels.blocks.get(value)
                cause = f"{block.name!r} has no on_timer rule" if block else "no block is there"
                log.warning(
                    "A timer ran out at %s, but %s.", tuple(rows[first, :3].tolist()), cause
                )

    def _touch(self, rows: Rows, liquid: int) -> NDArray[np.bool_]:
        around = self._journal.read((rows[:, None, :3] + SIDES).reshape(-1, 3)).reshape(-1, 6)
        wet = self._tables.flags[around] & at.WET != 0
        return np.asarray((wet & (self._tables.liquid[around] == liquid)).any(axis=1))

    def _call(self, bound: BoundRule, rows: Rows) -> None:
        if not (len(rows) and self._journal.is_open):
            return
        rows = rows[np.lexsort(rows[:, 2::-1].T)]
        event = BlockEvent(
            rows[:, :3].copy(),
            rows[:, VALUE].astype(np.uint16),
            rows[:, PREVIOUS].astype(np.uint16),
            (*seed_of(self._seed, bound.name), self._tick),
        )
        try:
            bound.rule.callback(event)
        except Exception as error:
            error.add_note(f"in the on_{bound.rule.kind} rule of the block {bound.block.name!r}")
            self.errors.append(error)
