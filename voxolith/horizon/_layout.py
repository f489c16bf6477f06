"""What far terrain's kernels, their callers and its shader agree on.

Far terrain is an octree of tiles. A tile of level `n` is `CHUNK << n` cells a side, and has 32
cubes to a side. Level 0 is level 1 cut into chunks, so that each can give way to a near chunk.

A quad is two uint32 words. Word 0 has its lowest cube in the tile and its size less one (5 bits
each), its face (3 bits), and for a see-through cube the cubes down to its bed (4 bits). Word 1 has
the value, and then either the occlusion at its corners or the value of the bed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..world import CHUNK

X_BIT, Y_BIT, Z_BIT, WIDTH_BIT, HEIGHT_BIT, FACE_BIT, DEPTH_BIT = 0, 5, 10, 15, 20, 25, 28
VALUE_BIT, EXTRA_BIT = 0, 16
FIELD_BITS = {name: value for name, value in globals().items() if name.endswith("_BIT")}
MOST_DEPTH = 15

COARSEST = 5  # the highest level that is drawn, whose cubes are chunks
BELOW = 12  # cubes that are sampled beneath a tile, to find the bed of its water

# How a value's cubes are meshed. DIMMING ones are see-through, and darken their bed.
EMPTY, OPAQUE, CLEAR, DIMMING = range(4)

# What a tile holds, with its rim of one cube. ROCK may also be all water.
AIR, ROCK, SURFACE = range(3)

# What is known of an eighth of a tile. Otherwise it is 0 for air, or the value that fills it.
MIXED, UNKNOWN = -1, -2

# A tile's quads lie in runs: one for each way that a face can point, and then one wall for each
# side. A wall closes the tile where the next cube is solid too, and is drawn if that cube is not.
SIDES = 6
RUNS = 2 * SIDES

CONTENT = np.dtype(
    [
        ("kind", "u1"),
        ("sampled", "?"),  # or else its parent said that it is uniform
        ("ends", "i4", RUNS),  # one past each run's last quad, from `first`
        ("eighths", "i4", 8),
        ("first", "i4"),  # where its quads start
    ],
    align=True,
)
TILE = np.dtype(
    [
        ("corner", "i8", 3),
        ("level", "i4"),
        ("children", "i4"),  # the first of eight, with x in bit 0 and z in bit 2; or 0
        ("serial", "i8"),  # 0 while the row is unused
        ("near", "i8"),  # the last marking at which a near chunk lay in it
        ("stale", "u1"),  # a bit for each child whose cells have changed since it was ordered
        ("ordered", "?"),
    ],
    align=True,
)

ALL_CHILDREN = 0xFF

# The columns of a list of runs to draw. The corner is from the render origin.
RUN_FIRST, RUN_COUNT, RUN_CORNER, RUN_STRIDE, RUN_COLUMNS = 0, 1, 2, 5, 6
BESIDE_NEAR = 1 << 8  # added to the stride of a wall that a near chunk lies against

# The entries of the counts that kernels give back.
WISHES, FREED, URGENT, WAITING = range(4)

# Which stale tiles a plan wishes for. One is hidden while finer ones stand in for what has changed.
NO_STALE, SHOWN_STALE, ALL_STALE = range(3)
NEAR_MARGIN = 3.0 * CHUNK  # near chunks are drawn this far past the radius

# The levels of a shrunken chunk, one after another. Level `n` starts at `SHRUNK_STARTS[n - 1]`.
SHRUNK_STARTS = tuple(
    sum((CHUNK >> level) ** 3 for level in range(1, end)) for end in range(1, COARSEST + 2)
)
UNCHANGED = -1
CELL_WEIGHT = 4  # how much a cube counts towards showing from afar


class Tree(NamedTuple):
    """The first `across ** 3` rows are the roots, which are never drawn, and wrap round."""

    tiles: NDArray[np.void]
    contents: NDArray[np.void]
    across: int
    root_level: int
    stack: NDArray[np.int32]  # scratch, with room for every tile


class Reach(NamedTuple):
    """What decides how far tiles are split. Distances are in cells."""

    places: NDArray[np.float64]  # the eye, and then any other place round which chunks are drawn
    radius: float  # from those, within which all chunks are near
    horizon: float
    detail: float  # how many of its own widths away a cube must be
    slack: float  # a factor on distances before tiles merge again
    rebuilds: int  # which stale tiles are wished for


class Sight(NamedTuple):
    """What decides which faces are drawn."""

    eye: NDArray[np.float64]
    center: NDArray[np.float64]  # of the horizon: the eye, unless the view is orthographic
    horizon: float
    planes: NDArray[np.float64]  # rows of (normal, offset) about `origin`, positive inside
    origin: NDArray[np.float64]
    leeway: float = 0.0  # how far the eye may move, and still see only what is listed
    swing: float = 0.0  # and how far it may turn, in radians


def stride_of(level: int) -> int:
    return 1 << max(level, 1)
