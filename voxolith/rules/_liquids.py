"""A liquid's clock, and the cells where it may move next."""

import math
from typing import TYPE_CHECKING

import numpy as np

from tecs.support import lazy_module

from ..blocks import Block
from ..model import Liquid
from ..world import BrickWorld
from ._cells import distinct, new_index
from ._layout import EPSILON, ROW, FlowSettings, Rows, ValueTables, no_rows
from ._queues import Queue, joined
from ._saved import SavedFlow, SavedRows

if TYPE_CHECKING:
    from . import _flow_kernel
else:
    _flow_kernel = lazy_module(f"{__package__}._flow_kernel")

_MARGIN = 2  # a cell moves its neighbors, whose values follow from theirs
_SLACK = 4096  # repeated cells that may wait before they are weeded out


class Flow:
    """Cells that are woken wait for the next period, and then flow as fast as the budget allows."""

    def __init__(self, voxels: BrickWorld) -> None:
        self.due = math.inf
        self.flowing = Queue(voxels, margin=_MARGIN, once=True)
        self._voxels = voxels
        self._waiting: list[Rows] = []
        self._room = _SLACK
        self._late = 0.0  # by how much the last period overran, as steps do not divide it

    def define(self, block: Block, liquid: Liquid) -> None:
        self._block, self._liquid = block, liquid
        self._falling = block(falling=True)
        self._levels = np.array([block(level=n) for n in range(liquid.reach + 1)], np.uint16)

    def wake(self, rows: Rows, now: float) -> None:
        if not len(rows):
            return
        if self.due == math.inf:
            self.due = now + self._liquid.period - self._late
        self._waiting.append(rows)
        self._room -= len(rows)
        if self._room < 0 and len(self._waiting) > 2:
            self._waiting = [distinct(joined(self._waiting))]
            self._room = len(self._waiting[0]) + _SLACK

    def advance(self, tables: ValueTables, now: float, budget: int, max_fall: int) -> Rows:
        """Return how the cells whose turn it is should change."""
        if not self.flowing.count:
            if now + EPSILON < self.due:
                return no_rows()
            late = now - self.due
            self._late = late if EPSILON < late < self._liquid.period else 0.0
            self.flowing.add(distinct(joined(self._waiting)))
            self._waiting, self._room, self.due = [], _SLACK, math.inf
        active = self.flowing.take(budget)
        bricks = self._voxels.bricks()
        settings = FlowSettings(
            int(self._block), self._falling, self._liquid.renews, max_fall, self._levels
        )
        out = np.empty((6 * len(active), ROW), np.int64)
        count = _flow_kernel.flow(
            bricks.rows, bricks.heads, tables, settings, active, new_index(len(out)), out
        )
        return out[:count]

    def end_step(self) -> None:
        self._late = 0.0

    def saved(self) -> SavedFlow:
        waiting = SavedRows.of(joined(self._waiting))
        return SavedFlow(int(self._block), self.due, self.flowing.saved(), waiting)

    def restore(self, saved: SavedFlow) -> None:
        self.due, self._waiting = saved.due, [saved.waiting.rows()]
        self.flowing.restore(saved.flowing)
