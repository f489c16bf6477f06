"""Tells each consumer which bricks' light has changed since it last looked."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import NDArray

from tecs.support import uninterrupted

News = tuple[NDArray[np.int64], NDArray[np.uint64]]

_NO_NEWS: News = np.empty((0, 3), np.int64), np.empty(0, np.uint64)
_MOST_PARTS = 16


class LightWatcher:
    """Made by `VoxelLight.watch`. The light holds it weakly, so drop it to stop watching."""

    def __init__(
        self, turn: Callable[[], AbstractContextManager[object]], catch_up: Callable[[], None]
    ) -> None:
        self._turn, self._catch_up = turn, catch_up
        self._parts: list[News] = []

    @uninterrupted
    def take(self) -> News:
        """Return the bricks whose light may differ from what was read, and forget them.

        They are (n, 3) chunk keys and a mask for each, with bit `x + 4 * y + 16 * z` for a brick
        of 8x8x8 cells. A brick is only sure to be reported again once it has been read again.
        """
        with self._turn():
            self._catch_up()
            parts, self._parts = self._parts, []
        return _merged(parts) if parts else _NO_NEWS

    def _note(self, news: News) -> None:
        self._parts.append(news)
        if len(self._parts) > _MOST_PARTS:
            self._parts = [_merged(self._parts)]


def _merged(parts: list[News]) -> News:
    keys, masks = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    if len(parts) == 1:
        return keys, masks
    distinct, places = np.unique(keys, axis=0, return_inverse=True)
    merged = np.zeros(len(distinct), np.uint64)
    np.bitwise_or.at(merged, places.reshape(-1), masks)
    return distinct, merged
