"""Chunk keys as arrays and as tuples. Going between the two runs no Python for each key."""

from collections.abc import Collection
from itertools import chain, product

import numpy as np
from numpy.typing import NDArray

from ._box import ChunkKey

Keys = NDArray[np.int64]  # (n, 3)

NO_KEYS: Keys = np.empty((0, 3), np.int64)
AROUND: Keys = np.array(list(product((-1, 0, 1), repeat=3)), np.int64)  # a chunk and the 26 by it


def as_keys(array: Keys) -> list[ChunkKey]:
    return list(zip(*array.T.tolist(), strict=True))


def as_array(keys: Collection[ChunkKey]) -> Keys:
    return np.fromiter(chain.from_iterable(keys), np.int64, 3 * len(keys)).reshape(-1, 3)
