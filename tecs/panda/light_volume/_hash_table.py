"""The hash table that leads the shader from a chunk to its bricks. A texel is (key, entry)."""

import numpy as np
from numpy.typing import NDArray

from ._layout import HASH_FACTORS, HASH_SHIFT

Words = NDArray[np.int32]
_MOST_EVICTIONS = 48  # in a row, before a table is made larger
_FACTORS = np.array(HASH_FACTORS, np.uint32).T


def _seat(places: NDArray[np.intp], length: int) -> NDArray[np.intp] | None:
    """Return the key in each slot, or -1, with every key in one of its two places. It may fail."""
    owners, choices = np.full(length, -1), np.zeros(len(places), np.intp)
    waiting = np.arange(len(places))
    for _ in range(_MOST_EVICTIONS):
        if not len(waiting):
            return owners
        wanted = places[waiting, choices[waiting]] & (length - 1)
        before = owners[wanted]
        owners[wanted] = waiting
        has_won = owners[wanted] == waiting
        waiting = np.concatenate([waiting[~has_won], before[has_won & (before >= 0)]])
        choices[waiting] ^= 1
    return None


def seat_all(keys: Words, room: float) -> NDArray[np.intp]:
    """Return the key in each slot, or -1, of a cuckoo table, which a shader reads with no loop.

    It has over `room` slots a key. With more, it is made in fewer steps.
    """
    sums = keys.view(np.uint32) @ _FACTORS
    places = ((sums ^ sums >> HASH_SHIFT) * _FACTORS[0, 0] >> HASH_SHIFT).astype(np.intp)
    length = 1 << int(room * len(keys)).bit_length()
    while (owners := _seat(places, length)) is None:
        length *= 2
    return owners


def write_hash_table(texels: Words, owners: NDArray[np.intp], keys: Words, heads: Words) -> None:
    used = np.flatnonzero(owners >= 0)
    texels[:] = 0
    texels[used, :3], texels[used, 3] = keys[owners[used]], heads[owners[used]]
