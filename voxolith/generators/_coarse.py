"""What every generator's `sample` shares: its arguments, and the columns that it stacks."""

import numpy as np
from numpy.typing import NDArray

from ..world import Box, check_box
from ._checks import whole

LARGEST_STRIDE = 1 << 16
MODELED_STRIDE = 4  # up to here scattered entities keep their shapes, and then they are a canopy


def cubes_of(box: Box, stride: int) -> NDArray[np.uint16]:
    """Return air for each cube of `stride` cells in the box, as [z, y, x]."""
    check_box(box)
    stride = whole("stride", stride, 1, LARGEST_STRIDE)
    if any(side % stride for side in box.size):
        raise ValueError(
            f"a box of {box.size} cells is not made of whole cubes of {stride}: "
            "each side must be a multiple of the stride"
        )
    wide, tall, deep = (side // stride for side in box.size)
    return np.zeros((deep, tall, wide), np.uint16)


def grid_points(x: int, z: int, wide: int, deep: int, stride: int) -> NDArray[np.int64]:
    """Return the middles of columns of cubes, and of a margin of one, as [(x, z), z, x]."""
    points = np.empty((2, deep + 2, wide + 2), np.int64)
    points[0] = x + stride // 2 + stride * np.arange(-1, wide + 1)
    points[1] = z + stride // 2 + stride * np.arange(-1, deep + 1)[:, None]
    return points


def drops(heights: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return how far each column inside the margin stands above the lowest one beside it."""
    across = np.minimum(heights[1:-1, :-2], heights[1:-1, 2:])
    along = np.minimum(heights[:-2, 1:-1], heights[2:, 1:-1])
    return np.asarray(heights[1:-1, 1:-1] - np.minimum(across, along))
