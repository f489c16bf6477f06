"""Tables of colliders, as the kernels take them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FIXED, KINEMATIC, DYNAMIC = range(3)
BOX, SPHERE, CAPSULE, PARTS, CHARACTER = range(5)  # kinds of shape; the last is a character's box
# A row of `frames` is a position, three axes, and a radius by which the shape is rounded out.
POSITION, X, Y, Z, RADIUS, FRAME = 0, 3, 6, 9, 12, 13
# A row of a tree's `links` is the number of nodes from that one down, and what a leaf holds.
SIZE, ITEM = 0, 1
FIRST, COUNT = 1, 2  # a part's range of points, which is empty if the part fills its leaf's box
INSIDE, LEFT, PASSED = range(3)  # how a sensor was met: at a step's end, at its start, or between


class Colliders(NamedTuple):
    """A row for each collider, a tree over the rows, and the trees of their shapes' parts."""

    ids: NDArray[np.int64]
    layers: NDArray[np.int64]  # 0 for a row whose transform is not finite
    masks: NDArray[np.int64]
    motion: NDArray[np.int8]
    frames: NDArray[np.float64]
    bounds: NDArray[np.float64]  # lo and hi in the world
    roots: NDArray[np.int64]  # in `part_nodes`; or -1, and the frame's axes are a box's half sides
    nodes: NDArray[np.float64]
    links: NDArray[np.int64]
    part_nodes: NDArray[np.float64]  # in the collider's own space
    part_links: NDArray[np.int64]
    points: NDArray[np.float64]


class Placings(NamedTuple):
    """What the ECS says of each row."""

    position: NDArray[np.float64]
    rotation: NDArray[np.float32]
    scale: NDArray[np.float32]
    shape: NDArray[np.int64]  # a row of `shapes` and `sizes`
    layers: NDArray[np.uint32]
    character: NDArray[np.float64]  # width and height, or zeros
    hull: NDArray[np.bool_]  # whether a mesh counts as its hull
