"""Ambient occlusion at a face's corners, looked up from the 3 by 3 cells in front of it.

An entry has two bits for each corner, from 0 for open to 3 for shut.
"""

import numpy as np
from numpy.typing import NDArray


def _table(near: NDArray[np.int64]) -> NDArray[np.uint8]:
    """Each row of `near` has a 1 in column `3 * v + u` where that cell is opaque."""
    side_u, side_v = near[:, [3, 5, 3, 5]], near[:, [1, 1, 7, 7]]
    levels = side_u + side_v + (near[:, [0, 2, 6, 8]] | side_u & side_v)
    return (levels << np.arange(0, 8, 2)).sum(axis=1).astype(np.uint8)


_V, _U = np.divmod(np.arange(9), 3)

# Indexed by the opaque cells, as bits `3 * v + u`.
BY_OPAQUE_CELLS = _table(np.arange(1 << 9)[:, None] >> (3 * _V + _U) & 1)
# Indexed by the open cells, as bits `4 * u + v`. The bits with a `v` of 3 are ignored.
BY_OPEN_LANES = _table(~np.arange(1 << 12)[:, None] >> (4 * _U + _V) & 1)
