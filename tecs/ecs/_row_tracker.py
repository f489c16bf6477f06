"""Finds the rows that have changed since a mark, so that a system's Python can skip the rest."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._archetype import Archetype
from ._entities import Ids

_NO_ROWS = np.empty(0, np.intp)
_NO_IDS = np.empty(0, np.int64)


class RowChanges(NamedTuple):
    """`rows` hold another entity or value than at the mark. `left` were in those or lost rows.

    An entity that only changed a value, or moved to another row, is in both.
    """

    rows: NDArray[np.intp]
    left: Ids


def identities(objects: NDArray[Any]) -> NDArray[np.intp]:
    """Return each object's identity without a Python loop. Valid while the objects are held."""
    return np.frombuffer(objects.tobytes(), np.intp)


def differing_rows(old: NDArray[Any], new: NDArray[Any]) -> NDArray[np.intp]:
    """Return the rows that both have and that differ, once for each number. Objects by identity."""
    shared = min(len(old), len(new))
    old, new = old[:shared], new[:shared]
    if new.dtype == object:
        old, new = identities(old), identities(new)
    return (old != new).ravel().nonzero()[0] // max(new[:1].size, 1)


class RowTracker:
    """Watches some columns of one archetype, by comparing them with a copy of its own.

    While none of them is written, `take` costs no NumPy call. At first every row has changed.
    """

    def __init__(self, archetype: Archetype, *components: type) -> None:
        self.archetype = archetype
        self._columns = [archetype._column(component) for component in components]
        self._count = -1
        self._entities: Ids = _NO_IDS
        self._copies = {kind: [a[:0].copy() for a in archetype.arrays(kind)] for kind in components}

    @property
    def is_stale(self) -> bool:
        """Whether a column has been written, or rows have come or gone, since the mark."""
        return self._count != self._write_count()

    def take(self) -> RowChanges:
        """Return what has changed since the last call, and set the mark."""
        count = self._write_count()
        if count == self._count:
            return RowChanges(_NO_ROWS, _NO_IDS)
        self._count = count
        before, self._entities = self._entities, self.archetype.entities.copy()
        length = len(self._entities)
        changed = np.zeros(max(length, len(before)), bool)
        changed[min(length, len(before)) :] = True
        changed[differing_rows(before, self._entities)] = True
        for kind, copies in self._copies.items():
            for i, array in enumerate(self.archetype.arrays(kind)):
                changed[differing_rows(copies[i], array[:length])] = True
                copies[i] = array[:length].copy()
        return RowChanges(changed[:length].nonzero()[0], before[changed[: len(before)]])

    def replace(self, row: int, component: type, value: object) -> None:
        """Put another object in a row, just after `take`, without its counting as a change."""
        self.archetype.arrays(component)[0][row] = value
        self._copies[component][0][row] = value

    def _write_count(self) -> int:
        count = self.archetype._moves
        for column in self._columns:
            count += column.writes
        return count
