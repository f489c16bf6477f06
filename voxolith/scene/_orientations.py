"""The eight orientations as a group, and what they do to arrays and boxes of cells."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..world import Box, Cell

MIRROR_X, MIRROR_Z = 4, 6


def combined(first: int, then: int) -> int:
    """Return the orientation that does one and then the other."""
    quarters = -(first & 3) if then & 4 else first & 3
    return (first ^ then) & 4 | (quarters + then) & 3


def inverse(orientation: int) -> int:
    return orientation if orientation & 4 else -orientation & 3


def turned(cells: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Return a view of an [x, y, z] array, mirrored and turned as a stamp is."""
    return np.rot90(cells[::-1] if orientation & 4 else cells, orientation & 3, axes=(0, 2))


def turned_size(size: Cell, orientation: int) -> Cell:
    return (size[2], size[1], size[0]) if orientation & 1 else size


def turned_cell(cell: Iterable[int], size: Cell, orientation: int) -> Cell:
    """Return where a cell goes when the box from 0 to `size` is turned. It may lie outside."""
    x, y, z = cell
    far_x, far_z = size[0] - 1, size[2] - 1
    if orientation & 4:
        x = far_x - x
    x, z = ((x, z), (far_z - z, x), (far_x - x, far_z - z), (z, far_x - x))[orientation & 3]
    return x, y, z


def carried(box: Box, source: Box, corner: Iterable[int], orientation: int) -> Box:
    """Return where a box goes when `source` is turned, and set down from `corner`."""
    first, last = np.subtract(box.lo, source.lo), np.subtract(box.hi, source.lo) - 1
    ends = np.array([turned_cell(end, source.size, orientation) for end in (first, last)])
    ends += tuple(corner)
    return Box(ends.min(axis=0), ends.max(axis=0) + 1)
