"""A liquid's clock, and the cells where it may move next."""

import math
from typing import TYPE_CHECKING

import numpy as np

from tecs.support import lazy_module

from ..blocks import Block
from ..model import Liquid
from ..world import BrickWorld
from . import _layout as at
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
        self.flowing = Queue(voxels, margin=_MARGIN, once=False)
        self._voxels = voxels
        self._waiting: list[Rows] = []
        self._room = _SLACK
        self._late = 0.0  # by how much the last period overran, as steps do not divide it

    def define(self, block: Block, liquid: Liquid, tables: ValueTables) -> None:
        self._block, self._liquid = block, liquid
        self._toggled, self._sealed = tables.toggled, tables.sealed
        own = np.where(tables.liquid == block, tables.flags, 0)
        codes = self._codes = np.full(len(own), at.WALL, np.int8)
        codes[0] = at.EMPTY
        codes[tables.flags & (at.LIQUID | at.SOURCE) == at.LIQUID] = at.OTHER_FLOW
        codes[own & at.LIQUID != 0] = tables.distance[own & at.LIQUID != 0]
        codes[own & at.SOURCE != 0] = at.SPRING
        codes[own & at.FLOODABLE != 0] = at.DRY
        codes[own & at.FLOODED != 0] = at.SOAKED
        values = self._values = np.zeros(at.EMPTY + 1, np.uint16)
        values[: liquid.reach + 1] = [block(level=level) for level in range(liquid.reach + 1)]
        values[at.FALL], values[at.SPRING] = block(falling=True), block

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

    def advance(self, now: float, budget: int, max_fall: int) -> Rows:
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
        settings = FlowSettings(self._liquid.reach, self._liquid.renews, max_fall)
        out = np.empty((6 * len(active), ROW), np.int64)
        count = _flow_kernel.flow(
            bricks.rows, bricks.heads, self._codes, self._values, self._toggled, self._sealed,
            settings, active, new_index(len(out)), out,
        )  # fmt: skip
        return out[:count]

    def end_step(self) -> None:
        self._late = 0.0

    def saved(self) -> SavedFlow:
        waiting = SavedRows.of(joined(self._waiting))
        return SavedFlow(int(self._block), self.due, self.flowing.saved(), waiting)

    def restore(self, saved: SavedFlow) -> None:
        self.due, self._waiting = saved.due, [saved.waiting.rows()]
        self.flowing.restore(saved.flowing)
