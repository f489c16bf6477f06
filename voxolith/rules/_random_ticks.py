"""Random ticks that cost by the cells they pick, and nothing in between.

A census counts a block's cells in each brick. All of their ticks together are one Poisson process,
so only its next moment is kept, and each moment picks one of the counted cells.
"""

import math
import zlib
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ..world import VALUES, BrickWorld, ChunkKey, as_array
from ._behaviors import BoundRule
from ._cells import CellTable, count_cells
from ._layout import EPSILON, ROW, Rows, as_rows, no_rows
from ._saved import SavedTicks

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")


class Census(NamedTuple):
    wanted: NDArray[np.uint8]  # by value
    keys: NDArray[np.int64]  # the chunks that have any, sorted, so that a saved game picks alike
    counts: NDArray[np.uint16]  # (chunks, 64)
    ends: NDArray[np.int64]  # the running total over the chunks


def seed_of(seed: int, name: str) -> tuple[int, ...]:
    return seed % 2**64, zlib.crc32(name.encode(errors="replace"))


class RandomTicks:
    """The ticks of one rule."""

    def __init__(self, voxels: BrickWorld, bound: BoundRule, clock: SavedTicks) -> None:
        self.bound, self.clock = bound, clock
        self._voxels = voxels
        self._seed: int | None = None
        self._stream = 0  # of the numbers that the seed gives this rule
        self._places = CellTable(0)  # of the census's keys
        wanted = np.zeros(VALUES, np.uint8)
        wanted[list(bound.block.values)] = 1
        self._census = Census(
            wanted, np.empty((0, 3), np.int64), np.empty((0, 64), np.uint16), np.empty(0, np.int64)
        )
        self._totals = np.empty(0, np.int64)
        self.count(list(voxels.stored_chunks()))

    def count(self, keys: Collection[ChunkKey]) -> None:
        """Count anew in these chunks."""
        census, changed = self._census, as_array(list(keys))
        counts = count_cells(self._voxels, changed, census.wanted)
        totals = counts.sum(axis=1, dtype=np.int64)
        places = self._places.find(as_rows(changed, 0, 0))
        known = places >= 0
        census.counts[places[known]] = counts[known]
        self._totals[places[known]] = totals[known]
        if totals[~known].any():
            totals = np.concatenate([self._totals, totals[~known]])
            changed = np.concatenate([census.keys, changed[~known]])
            order = np.lexsort(changed.T)
            order = order[totals[order] > 0]
            counts = np.concatenate([census.counts, counts[~known]])[order]
            census = census._replace(keys=changed[order], counts=counts)
            self._totals = totals[order]
            self._places = CellTable(len(order))
            self._places.add(as_rows(census.keys, 0, 0))
        self._census = census._replace(ends=np.cumsum(self._totals))

    def take(self, seed: int, now: float, dt: float, budget: int) -> Rows:
        """Return the cells picked in this step, perhaps some twice. Those over the budget lapse."""
        clock, ends = self.clock, self._census.ends
        total = int(ends[-1]) if len(ends) else 0
        chance = dt / self.bound.rule.every
        if total and chance >= 1 - EPSILON:
            rows = self._pick(seed, np.array([now, now, 0.0]), min(total, budget))
            clock.due, clock.draws, clock.rate = now, clock.draws + len(rows), math.inf
            return rows
        # A cell that is picked twice in a step ticks once, so the picks come a little quicker.
        rate = -math.log1p(-chance) / dt * total if total else 0.0
        if rate != clock.rate:
            self._restart(seed, now - dt, rate)
        if clock.due > now:
            return no_rows()
        times = np.array([clock.due, now, 1 / rate])
        rows = self._pick(seed, times, min(int(2 * rate * dt) + 64, budget))
        clock.due, clock.draws = max(float(times[0]), now), clock.draws + 2 * len(rows)
        return rows

    def _pick(self, seed: int, times: NDArray[np.float64], most: int) -> Rows:
        bricks, out = self._voxels.bricks(), np.empty((most, ROW), np.int64)
        stream, draw = self._numbers(seed), self.clock.draws
        count = _kernels.pick_cells(
            bricks.rows, bricks.heads, self._census, stream, draw, times, out
        )
        return out[:count]

    def _restart(self, seed: int, now: float, rate: float) -> None:
        """The process has no memory, so it may start again whenever its rate changes."""
        clock = self.clock
        clock.rate, clock.due = rate, math.inf
        if rate:
            clock.due = now + _kernels.random_gap(self._numbers(seed), clock.draws) / rate
            clock.draws += 1

    def _numbers(self, seed: int) -> int:
        if seed != self._seed:
            sequence = np.random.SeedSequence(seed_of(seed, self.bound.name))
            self._stream = int(sequence.generate_state(1, np.uint64)[0]) >> 1
            self._seed = seed
        return self._stream
