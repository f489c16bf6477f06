"""Where rivers run.

Each square of a grid has a node, which drains to the neighbor that is most steeply below it. A link
is kept only if its chain reaches the sea within a few steps, so no river ends on dry land, and a
tile of links needs only a bounded margin to be the same as in any other tile.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ._layout import LINK, NARROWEST, SQUARE, TILE, TILE_MARGIN

Cells = TypeVar("Cells", int, NDArray[np.int64])

_LONGEST = 14  # links
_HALF_WIDTHS = np.array([-60, NARROWEST, 6.5, 8, 10, 13])  # by the longest chain that flows in
_SEA = -2  # a node lower than this is in open water
_HOME = 70  # no river comes this near to x = z = 0, in the bent plane
_NEIGHBORS = [(k, i) for k in (-1, 0, 1) for i in (-1, 0, 1) if k or i]

NODE_MARGIN = TILE_MARGIN + _LONGEST + len(_HALF_WIDTHS) + 1
NODES = TILE + 2 * NODE_MARGIN
NO_LINKS = np.zeros((0, 0), LINK)


def tile_of(cells: Cells) -> Cells:
    return (cells + TILE * SQUARE // 2) // (TILE * SQUARE)


def first_square(tile: int) -> int:
    return tile * TILE - TILE // 2


def link_nodes(
    nodes: NDArray[np.float64], home: tuple[float, float], highest_spring: float
) -> NDArray[np.void]:
    """Return a tile's links as [z, x], from its nodes: (x, z, bent x, bent z, height) each.

    `home` is where x = z = 0 is bent to.
    """
    x, z, bent_x, bent_z, height = nodes.reshape(5, -1)
    own = np.arange(len(x))
    inner = own.reshape(NODES, NODES)[1:-1, 1:-1].ravel()
    around = inner + np.array([k * NODES + i for k, i in _NEIGHBORS])[:, None]
    dx, dz = x[around] - x[inner], z[around] - z[inner]
    slopes = (height[inner] - height[around]) / np.sqrt(dx * dx + dz * dz)
    dx, dz = bent_x[around] - bent_x[inner], bent_z[around] - bent_z[inner]
    slopes[_passes_home(bent_x[inner] - home[0], bent_z[inner] - home[1], dx, dz)] = 0
    drains = (slopes.max(axis=0) > 0) & (height[inner] >= _SEA)
    below = own.copy()
    below[inner[drains]] = around[slopes.argmax(axis=0), np.arange(len(inner))][drains]

    end = own
    for _ in range(_LONGEST):
        end = below[end]
    flows = (below != own) & (height[end] < _SEA)

    chain = np.zeros(len(x), np.int64)
    fed = flows
    for _ in _HALF_WIDTHS[1:]:
        fed = np.bincount(below[fed & flows], minlength=len(x)) > 0
        chain += fed
    # Both terms only grow downstream, so what is wet stays wet to the sea.
    half_width = _HALF_WIDTHS[chain] - np.maximum(height - highest_spring, 0) * 0.8
    half_width[half_width < NARROWEST] -= 30

    links = np.zeros(len(x), LINK)
    links["x"], links["z"] = bent_x, bent_z
    links["dx"], links["dz"] = dx, dz = bent_x[below] - bent_x, bent_z[below] - bent_z
    links["inverse_length2"] = flows / np.maximum(dx * dx + dz * dz, 1)
    links["half_width"] = half_width
    links["widening"] = half_width[below] - half_width
    kept = slice(NODE_MARGIN - TILE_MARGIN, TILE_MARGIN - NODE_MARGIN)
    return links.reshape(NODES, NODES)[kept, kept].copy()


def _passes_home(
    x: NDArray[np.float64],
    z: NDArray[np.float64],
    dx: NDArray[np.float64],
    dz: NDArray[np.float64],
) -> NDArray[np.bool_]:
    t = np.clip(-(x * dx + z * dz) / np.maximum(dx * dx + dz * dz, 1), 0, 1)
    nearest_x, nearest_z = x + dx * t, z + dz * t
    return np.asarray(nearest_x * nearest_x + nearest_z * nearest_z < _HOME * _HOME)
