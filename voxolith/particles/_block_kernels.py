"""Which points lie in the boxes of shaped blocks."""

import math
from typing import Any

from tecs.support.jit import kernel

from ..blocks import ShapeTables
from ..world import Bricks
from ..world.block_kernels import form_at, value_at


@kernel
def keep_in_boxes(bricks: Bricks, shapes: ShapeTables, points: Any, solid: Any) -> None:
    """Of the points in solid cells, unmark those that are in none of the cell's boxes."""
    for i in range(len(solid)):
        if not solid[i]:
            continue
        x, y, z = math.floor(points[i, 0]), math.floor(points[i, 1]), math.floor(points[i, 2])
        value = value_at(bricks.rows, bricks.heads, x, y, z)
        form = form_at(bricks.rows, bricks.heads, shapes, value, x, y, z)
        boxes, inside = shapes.boxes, False
        for box in range(shapes.box_start[form], shapes.box_start[form + 1]):
            inside |= (
                boxes[box, 0] <= points[i, 0] - x <= boxes[box, 3]
                and boxes[box, 1] <= points[i, 1] - y <= boxes[box, 4]
                and boxes[box, 2] <= points[i, 2] - z <= boxes[box, 5]
            )
        solid[i] = inside
