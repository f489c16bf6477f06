"""One timer for each cell that has been given one."""

import math

import numpy as np
from numpy.typing import NDArray

from ._cells import CellTable
from ._layout import EPSILON, VALUE, Rows
from ._saved import SavedRows, SavedTimers

_LEAST_CAPACITY = 64


class Timers:
    """A row's value is the block that the timer is for, or 0 for whichever is there by then."""

    def __init__(self) -> None:
        self.next_due = math.inf  # none is due before this
        self._table = CellTable(_LEAST_CAPACITY)
        self._due = np.full(_LEAST_CAPACITY, math.inf)  # infinite once it has fired

    def start(self, rows: Rows, due: NDArray[np.float64]) -> None:
        """Replace the timers of these cells."""
        if self._table.count + len(rows) > self._table.capacity:
            self._rebuild(len(rows))
        places = self._table.add(rows)
        self._table.rows[places] = rows
        self._due[places] = due
        self.next_due = min(self.next_due, due.min(initial=math.inf))

    def cancel(self, rows: Rows, blocks: NDArray[np.uint16]) -> None:
        """End the timers that these cells have for those blocks."""
        if self.next_due < math.inf:
            places = self._table.find(rows)
            blocks, places = blocks[places >= 0], places[places >= 0]
            self._due[places[self._table.rows[places, VALUE] == blocks]] = math.inf

    def running(self) -> Rows:
        return self._table.rows[self._due[: self._table.count] < math.inf]

    def take(self, now: float) -> Rows:
        """Return the timers that have run out, earliest first, and forget them."""
        due = self._due[: self._table.count]
        places = np.flatnonzero(due <= now + EPSILON)
        rows = self._table.rows[places]
        order = np.lexsort((*rows[:, :3].T, due[places]))
        due[places] = math.inf
        self.next_due = due.min(initial=math.inf)
        if self.next_due == math.inf and self._table.capacity > _LEAST_CAPACITY:
            self._rebuild(0)
        return rows[order]

    def saved(self) -> SavedTimers:
        return SavedTimers(SavedRows.of(self.running()), self._due[self._due < math.inf])

    def _rebuild(self, room: int) -> None:
        rows, due = self.running(), self._due[self._due < math.inf]
        self._table = CellTable(max(2 * (len(rows) + room), _LEAST_CAPACITY))
        self._table.add(rows)
        self._due = np.full(self._table.capacity, math.inf)
        self._due[: len(due)] = due
