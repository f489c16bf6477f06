"""What the kernels of this folder share with the Python that calls them."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Work is kept as rows of a cell (x, y, z), its value, and the value that it had before.
Rows: TypeAlias = NDArray[np.int64]
VALUE, PREVIOUS, ROW = 3, 4, 5

# What a palette value does, as bits. The first five say that its block has such a rule.
PLACED, REMOVED, NEIGHBOR, TIMER, MEETS = 1, 2, 4, 8, 16
ENTITY, FALLS, DOOR, UPPER = 32, 64, 128, 256  # UPPER is the top half of a door
LIQUID, SOURCE = 512, 1024
FLOODED, FLOODABLE = 2048, 4096  # a shaped block with its liquid, and without
WET = LIQUID | FLOODED
SENSITIVE = NEIGHBOR | FALLS | WET | FLOODABLE  # to a change next to it

# What a value is to one liquid, in the order that comparisons rely on. From 1 to its reach, the
# code is the liquid's distance from a source or a landing. It floods a DRY block to SOAKED.
FALL = 0
SPRING, EMPTY, OTHER_FLOW, WALL, DRY, SOAKED = range(64, 70)

# -x, +x, -y, +y, -z, +z
SIDES = ((-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1))
# The bits of `sealed`, which are those of `ShapeTables.attaches`.
POSITIVE_X, NEGATIVE_X, TOP, BOTTOM, POSITIVE_Z, NEGATIVE_Z = 1, 2, 4, 8, 16, 32
EPSILON = 1e-7  # seconds that a sum of steps may fall short by


class ValueTables(NamedTuple):
    """Each has an element for every palette value."""

    flags: NDArray[np.uint16]
    block: NDArray[np.uint16]  # the default state of its block, or 0
    liquid: NDArray[np.uint16]  # the source of the liquid that it holds or can hold, or 0
    distance: NDArray[np.uint16]  # of a liquid, from its source or landing
    toggled: NDArray[np.uint16]  # the same state with `flooded` the other way
    partner: NDArray[np.uint16]  # the same state of a door's other half
    sealed: NDArray[np.uint16]  # of a block that floods, the sides that its shape closes
    vacant: NDArray[np.uint16]  # 1 for air and liquids, which anything may take the place of
    fragile: NDArray[np.uint16]  # 1 for plants, which a falling block crushes


class FlowSettings(NamedTuple):
    reach: int
    renews: bool
    max_fall: int


def as_rows(cells: NDArray[np.int64], values: ArrayLike, previous: ArrayLike) -> Rows:
    rows = np.empty((len(cells), ROW), np.int64)
    rows[:, :3] = cells[:, :3]
    rows[:, VALUE] = values
    rows[:, PREVIOUS] = previous
    return rows


def no_rows() -> Rows:
    return np.empty((0, ROW), np.int64)
