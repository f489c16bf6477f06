"""The room in which kernels open bricks and queue cells. Each thread has one, for all worlds."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _layout as at

_FIRST_SLOTS, _KEPT_SLOTS = 256, 2048
_QUEUED_PER_SLOT = 128


def empty_table(size: int) -> NDArray[np.int64]:
    """Return a hash table. Its size is a power of two."""
    table = np.zeros((size, at.ENTRY), np.int64)
    table[:, 0] = at.EMPTY
    return table


class Workspace:
    def __init__(self) -> None:
        self.words = np.zeros(at.WORKSPACE, np.int64)
        self.address = self.words.ctypes.data
        self.target = self.words[at.TARGET :]
        self.target_address = self.target.ctypes.data
        self._spare = np.zeros(at.SPARE_BYTES, np.uint8)
        self.words[at.SPARE] = self._spare.ctypes.data
        self.spare_row = self._spare.ctypes.data + at.SPARE_ROW
        self._allocate(_FIRST_SLOTS)

    def grow(self) -> None:
        self._allocate(2 * self._slots)

    def trim(self) -> None:
        """Give back what a rare, large flood took."""
        if self._slots > _KEPT_SLOTS:
            self._allocate(_KEPT_SLOTS)

    def _allocate(self, slots: int) -> None:
        queued, places = slots * _QUEUED_PER_SLOT, 4 * slots
        arrays: dict[int, NDArray[Any]] = {
            at.LIGHT: np.empty((slots, 512), np.uint32),
            at.CELLS: np.empty((slots, 512), np.uint16),
            at.SLOTS: np.zeros((slots, at.SLOT), np.int64),
            at.OPENED: empty_table(places),
            at.PLACES: np.empty(places, np.int64),
            at.INCREASES: np.empty(queued, np.int64),
            at.DECREASES: np.empty(queued, np.int64),
        }
        arrays[at.LIGHT][0] = 0
        words = self.words.copy()
        for word, array in arrays.items():
            words[word] = array.ctypes.data
        words[at.MOST_SLOTS], words[at.QUEUE_SIZE] = slots, queued
        words[at.OPENED_MASK], words[at.PLACE_COUNT] = places - 1, 0
        self.words[:], self._arrays, self._slots = words, arrays, slots


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.workspaces: dict[bool, Workspace] = {}


_THREAD = _PerThread()


def workspace(*, aside: bool = False) -> Workspace:
    """The one `aside` holds a flood while the other follows the edits that came meanwhile."""
    workspaces = _THREAD.workspaces
    return workspaces.get(aside) or workspaces.setdefault(aside, Workspace())
