"""Remembers where cells changed, as exactly as is cheap, until the world's light next looks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _layout as at
from ._box import ChunkKey
from ._keys import Keys
from ._store import Store, Tables
from ._watch import Change

_MOST_ENTRIES = 2**14  # boxes and cells, beyond which only their chunks are remembered

# Scattered cells, the values that they held, and those that were written to them.
Writes = tuple[NDArray[np.int64], NDArray[np.uint16], NDArray[np.uint16]]


class Logged(NamedTuple):
    """Every changed cell is in `boxes`, `writes`, `replaced` or `paged`."""

    boxes: list[Change]
    writes: list[Writes]
    edited: set[ChunkKey]  # the chunks of those two
    replaced: set[ChunkKey]  # loaded, unloaded, or changed who knows where
    paged: list[tuple[Keys, bool]]  # in order: chunks that came, with True, or that went


class ChangeLog:
    """It hears of all changes, edits or not. Use it in a turn."""

    def __init__(self, store: Store) -> None:
        self.is_open, self.has_news = True, False
        self._store = store
        self._logged = Logged([], [], set(), set(), [])
        self._entries = 0

    @property
    def tables(self) -> Tables:
        """The world's tables. Holding them keeps their addresses valid."""
        return self._store.tables

    @property
    def recycled_address(self) -> int:
        """That of a counter which grows before a brick or a row of the tables is used again."""
        return self._store.tables.counters.ctypes.data + 8 * at.RECYCLED

    def take(self) -> Logged:
        """Return all since the last call, and forget it."""
        logged, self._logged = self._logged, Logged([], [], set(), set(), [])
        self.has_news, self._entries = False, 0
        return logged

    def note(self, changes: list[Change], logged: bool) -> None:
        self.has_news = True
        boxes, writes, edited, replaced, _ = self._logged
        for change in changes:
            edited.add(change[0])
        if not logged:
            boxes += changes
            self._entries += len(changes)
        if self._entries > _MOST_ENTRIES:
            replaced |= edited
            for part in (boxes, writes, edited):
                part.clear()
            self._entries = 0

    def note_writes(self, cells: NDArray[np.int64], values: NDArray[np.uint16]) -> bool:
        """Call it before the cells are written. It returns False if they are too many to keep."""
        if self._entries + len(cells) > _MOST_ENTRIES:
            return False
        self._logged.writes.append((cells.copy(), self._store.get_cells(cells), values.copy()))
        self._entries += len(cells)
        return True

    def note_paging(self, keys: Keys, *, is_loaded: bool) -> None:
        self.has_news = True
        self._logged.paged.append((keys, is_loaded))

    def note_replaced(self, key: ChunkKey) -> None:
        self.has_news = True
        self._logged.replaced.add(key)
