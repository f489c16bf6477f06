"""Owns the table of known bricks and the pool that holds their light, and makes room in them."""

import weakref

import numpy as np
from numpy.typing import NDArray

from . import _layout as at
from ._kernels import cache_kernels
from ._watch import LightWatcher
from ._workspace import empty_table

_SMALLEST_TABLE = 256
_PAGE = 128  # blocks, at least
_IDLE_BLOCKS = 2048  # that a pool may keep however little of it is used


def table_size(entries: int) -> int:
    """Return the size of a hash table that so many entries fill at most half."""
    return max(1 << (2 * entries).bit_length(), _SMALLEST_TABLE)


class Cache:
    """Use it in a turn of the world."""

    def __init__(self, state: NDArray[np.int64]) -> None:
        self.watchers: weakref.WeakSet[LightWatcher] = weakref.WeakSet()
        self._state, self._address = state, state.ctypes.data
        self._empty()

    @property
    def nbytes(self) -> int:
        return self._table.nbytes + self._blocks * at.BLOCK_BYTES

    def clear(self) -> None:
        """Forget every brick, and report those that were known."""
        self._table[:, at.CHANGED] |= self._table[:, at.KNOWN]
        self._state[at.HAS_NEWS] = 1
        self.report()
        self._empty()

    def report(self) -> None:
        """Tell the watchers of the bricks that have changed."""
        if not self._state.item(at.HAS_NEWS):
            return
        changed = self._table[:, at.CHANGED]
        entries = changed.nonzero()[0]
        if len(entries):
            news = self._table[entries, :3], changed[entries].view(np.uint64)
            for watcher in self.watchers:
                watcher._note(news)
        changed[entries] = self._state[at.HAS_NEWS] = 0

    def make_room(self, chunks: int) -> None:
        """Make room in the table. A new one leaves out the chunks that have no known brick."""
        if 4 * (self._state.item(at.CHUNK_COUNT) + chunks) > 3 * len(self._table):
            self.report()
            known = self._table[self._table[:, at.KNOWN] != 0, 1]
            table = empty_table(table_size(len(known) + chunks))
            self._use_table(table, cache_kernels.rehash(self._table, table))
            self._state[at.LOWEST] = known.min(initial=-at.BOTTOMLESS)
            self._state[at.HIGHEST] = known.max(initial=at.BOTTOMLESS)

    def add_blocks(self, count: int = 0) -> None:
        count = max(count, self._blocks // 8, _PAGE)
        page = np.empty((count, at.BLOCK_BYTES // 8), np.int64)
        page[:, 0] = page.ctypes.data + at.BLOCK_BYTES * np.arange(1, count + 1)
        page[-1, 0] = self._state[at.FREE_BLOCK]
        self._pages.append(page)
        self._state[at.FREE_BLOCK] = page.ctypes.data
        self._state[at.FREE_COUNT] += count
        self._blocks += count

    def shrink_if_sparse(self) -> None:
        free = self._state.item(at.FREE_COUNT)
        used = self._blocks - free
        if free > 3 * used + _IDLE_BLOCKS:
            old_pages = self._pages
            self._empty_pool()
            self.add_blocks(used)
            cache_kernels.move_blocks(self._address)
            del old_pages

    def _empty(self) -> None:
        self._use_table(empty_table(_SMALLEST_TABLE), 0)
        self._state[at.LOWEST], self._state[at.HIGHEST] = -at.BOTTOMLESS, at.BOTTOMLESS
        self._empty_pool()

    def _empty_pool(self) -> None:
        self._state[at.FREE_BLOCK] = self._state[at.FREE_COUNT] = self._blocks = 0
        self._pages: list[NDArray[np.int64]] = []

    def _use_table(self, table: NDArray[np.int64], count: int) -> None:
        self._state[at.CHUNKS] = table.ctypes.data
        self._state[at.CHUNK_MASK] = len(table) - 1
        self._state[at.CHUNK_COUNT] = count
        self._table = table
