"""Keeps the two halves of each door alike."""

import numpy as np
from numpy.typing import NDArray

from tecs.support import log

from ..world import Journal
from . import _layout as at
from ._cells import CellTable, distinct
from ._layout import PREVIOUS, VALUE, Rows, ValueTables, as_rows


def _other_cells(tables: ValueTables, rows: Rows, values: NDArray[np.integer]) -> Rows:
    cells = rows.copy()
    cells[:, 1] += np.where(tables.flags[values] & at.UPPER, -1, 1)
    return cells


def _is_same_half(
    tables: ValueTables, one: NDArray[np.integer], other: NDArray[np.integer]
) -> NDArray[np.bool_]:
    halves = (tables.flags[one] ^ tables.flags[other]) & (at.DOOR | at.UPPER)
    return np.asarray((tables.block[one] == tables.block[other]) & (halves == 0))


def stacked_halves(tables: ValueTables, journal: Journal, changes: Rows) -> Rows:
    """Return the top half for each bottom half that was put on another, as `fill` does."""
    changes = distinct(as_rows(changes, journal.read(changes[:, :3]), 0))
    changes = changes[tables.flags[changes[:, VALUE]] & (at.DOOR | at.UPPER) == at.DOOR]
    beneath = journal.read(changes[:, :3] - (0, 1, 0))
    stacked = changes[_is_same_half(tables, changes[:, VALUE], beneath)]
    # In a taller column, every second one starts a door of its own.
    stacked = stacked[np.lexsort(stacked[:, [1, 0, 2]].T)]
    numbers = np.arange(len(stacked))
    starts = np.ones(len(stacked), np.bool_)
    starts[1:] = (np.diff(stacked[:, :3], axis=0) != (0, 1, 0)).any(axis=1)
    heights = numbers - np.maximum.accumulate(np.where(starts, numbers, 0))
    tops = stacked[heights % 2 == 0]
    return as_rows(tops, tables.partner[tops[:, VALUE]], tops[:, VALUE])


def orphaned_halves(tables: ValueTables, journal: Journal, changes: Rows) -> Rows:
    """Return the removal of each half whose other half has gone."""
    changes = changes[tables.flags[changes[:, PREVIOUS]] & at.DOOR != 0]
    gone = changes[~_is_same_half(tables, journal.read(changes[:, :3]), changes[:, PREVIOUS])]
    others = _other_cells(tables, gone, gone[:, PREVIOUS])
    there = journal.read(others[:, :3])
    orphaned = _is_same_half(tables, there, tables.partner[gone[:, PREVIOUS]])
    return distinct(as_rows(others[orphaned], 0, there[orphaned]))


def matching_halves(tables: ValueTables, journal: Journal, changes: Rows) -> Rows:
    """Return what completes new doors, and makes halves follow. Of two changes the lower wins."""
    changes = as_rows(changes, journal.read(changes[:, :3]), changes[:, PREVIOUS])
    changes = changes[tables.flags[changes[:, VALUE]] & at.DOOR != 0]
    values = changes[:, VALUE]
    others = _other_cells(tables, changes, values)
    there, wanted = journal.read(others[:, :3]), tables.partner[values]
    paired = _is_same_half(tables, there, wanted)
    # Each half is flooded by itself.
    flooded = paired & (tables.flags[there] & at.FLOODED != 0)
    as_it_is = flooded == (tables.flags[wanted] & at.FLOODED != 0)
    wanted = np.where(as_it_is, wanted, tables.toggled[wanted])
    changed = CellTable(len(changes))
    changed.add(changes)
    overruled = (tables.flags[values] & at.UPPER != 0) & (changed.find(others) >= 0)
    new = ~_is_same_half(tables, values, changes[:, PREVIOUS])
    free = tables.vacant[there] != 0
    if (cramped := new & ~paired & ~free).any():
        cell = tuple(changes[cramped][0, :3].tolist())
        log.warning("The door at %s has no room for its other half.", cell)
    chosen = np.where(paired, ~overruled & (there != wanted), new & free)
    return distinct(as_rows(others[chosen], wanted[chosen], there[chosen]))
