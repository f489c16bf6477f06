"""The eight orientations as a group, and what they do to arrays and boxes of cells."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import orient_voxel
from ..world import Box

MIRROR_X, MIRROR_Z = 4, 6
QUARTERS = 3  # the bits that count quarter turns, which follow the mirror in x


def combined(first: int, then: int) -> int:
    """Return the orientation that does one and then the other."""
    quarters = -(first & QUARTERS) if then & MIRROR_X else first & QUARTERS
    return ((first ^ then) & MIRROR_X) | ((quarters + then) & QUARTERS)


def inverse(orientation: int) -> int:
    return orientation if orientation & MIRROR_X else -orientation & QUARTERS


def turned(cells: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Return a view of an [x, y, z] array, mirrored and turned as a stamp is."""
    return np.rot90(
        cells[::-1] if orientation & MIRROR_X else cells, orientation & QUARTERS, axes=(0, 2)
    )


def carried(box: Box, source: Box, corner: Iterable[int], orientation: int) -> Box:
    """Return where a box goes when `source` is turned, and set down from `corner`."""
    first, last = np.subtract(box.lo, source.lo), np.subtract(box.hi, source.lo) - 1
    ends = np.array([orient_voxel(source.size, end, orientation) for end in (first, last)])
    ends += tuple(corner)
    return Box(ends.min(axis=0), ends.max(axis=0) + 1)
