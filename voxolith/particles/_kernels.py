"""Which points lie in solid cells."""

import math
from typing import Any

from tecs.support.jit import kernel

from ..world import Bricks
from ..world import kernels as m


@kernel
def mark_solid(bricks: Bricks, points: Any, solid: Any) -> None:
    for i in range(len(solid)):
        x, y, z = math.floor(points[i, 0]), math.floor(points[i, 1]), math.floor(points[i, 2])
        row = m.find_row(bricks.rows, bricks.heads, x >> 5, y >> 5, z >> 5)
        solid[i] = bricks.solid[m.cell_of(bricks.rows[row, m.brick_of(x, y, z)], x, y, z)]
