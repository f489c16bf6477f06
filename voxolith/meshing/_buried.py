"""Finds the chunks that can have no faces, many at a time, so that no worker is given them."""

import numpy as np

from voxolith.world import MIXED, BrickWorld, ChunkKey, as_array, as_keys, uniform_values

from ._media import media_of
from ._windows import IS_CUTOUT, IS_SHAPED

SIDES = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))
_WITH_SIDES = np.array([(0, 0, 0), *SIDES])


def find_buried(voxels: BrickWorld, keys: set[ChunkKey]) -> set[ChunkKey]:
    """Return those that hold one plain value, not air, as the six beside them do."""
    if not keys:
        return set()
    array = as_array(keys)
    values = uniform_values(voxels, array[:, None] + _WITH_SIDES).reshape(len(array), -1)
    own = values[:, 0]
    buried = (own != MIXED) & (own != 0) & (values == values[:, :1]).all(axis=1)
    if (looks := media_of(voxels.palette).looks) is not None:  # leaves have faces inside
        buried &= looks.traits[own] & (IS_CUTOUT | IS_SHAPED) == 0
    return set(as_keys(array[buried]))
