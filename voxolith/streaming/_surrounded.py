"""Finds the chunks that are loaded with all 26 neighbors, whose faces and light are final."""

from typing import TYPE_CHECKING

import numpy as np

from tecs.support import lazy_module

from ..world import AROUND, NO_KEYS, Keys

if TYPE_CHECKING:
    from . import _surrounded_kernel as _kernel
else:
    _kernel = lazy_module(f"{__package__}._surrounded_kernel")

_SMALLEST = 1024  # entries
_SLICE = 2048  # chunks to a call, which bounds the scratch space


class Surrounded:
    """Told of chunks as they come and go. Telling it twice does no harm."""

    def __init__(self) -> None:
        self._table = np.zeros((_SMALLEST, 4), np.int32)
        self._used = np.zeros(1, np.int64)

    def keys(self) -> Keys:
        return self._table[self._table[:, 3] == _kernel.SURROUNDED, :3].astype(np.int64)

    def add(self, keys: Keys) -> Keys:
        """Note chunks as loaded, and return those that they complete."""
        return self._count(keys, 1)

    def remove(self, keys: Keys) -> Keys:
        """Undo `add`, and return the chunks that were complete."""
        return self._count(keys, -1)

    def _count(self, keys: Keys, change: int) -> Keys:
        keys, parts = np.array(keys, np.int64, order="C"), [NO_KEYS]
        while len(keys):
            some = keys[:_SLICE]
            flipped = np.empty((len(AROUND) * len(some), 3), np.int64)
            done, count = _kernel.count_around(self._table, self._used, some, change, flipped)
            parts.append(flipped[:count])
            keys = keys[done:]
            if done < len(some):
                self._resize(2 * len(self._table))
        if len(self._table) > max(16 * self._used.item(), _SMALLEST):
            self._resize(len(self._table) // 2)
        return np.concatenate(parts)

    def _resize(self, size: int) -> None:
        table = np.zeros((size, 4), np.int32)
        _kernel.move_counts(self._table, table)
        self._table = table


def warm_up() -> None:
    surrounded = Surrounded()
    surrounded.add(3 * np.indices((4, 4, 4)).reshape(3, -1).T)  # enough to make its table grow
