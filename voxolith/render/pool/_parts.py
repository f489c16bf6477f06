"""What is put in a pool. All of it may be made on any thread."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...meshing import group_layout as at

ANY_FACE = 6
ANY_ROOM = at.MAX_ROOMS
MAX_GROUPS = at.MAX_GROUPS + 1


class Style(NamedTuple):
    """Parts of one style are drawn together."""

    blended: bool
    margin: float  # how far the shader may move a vertex out of its group's box, in a tile's units
    look: Hashable  # whatever else the pool's owner needs to dress a node
    may_sway: bool = False  # whether its shadow moves while the pool is `swaying`


class Part(NamedTuple):
    style: Style
    records: NDArray[np.int32]  # two or four words for each quad
    groups: at.Groups  # runs of the records, in their order


def groups_of(counts: ArrayLike, faces: ArrayLike, lows: ArrayLike, highs: ArrayLike) -> at.Groups:
    """Return runs of quads that each face one way, or ANY_FACE, with boxes round them."""
    groups = np.empty((np.size(counts), at.GROUP_WORDS), np.int32)
    groups[:, at.GROUP_COUNT] = counts
    groups[:, at.GROUP_FACE] = faces
    groups[:, at.GROUP_ROOM] = ANY_ROOM
    groups[:, at.GROUP_LOW : at.GROUP_LOW + 3] = lows
    groups[:, at.GROUP_HIGH : at.GROUP_HIGH + 3] = highs
    if (groups[:, at.GROUP_FACE].astype(np.uint32) > ANY_FACE).any():
        raise ValueError(f"A face is from 0 to 5, or ANY_FACE, not {faces}")
    return groups


def one_group(count: int, size: int) -> at.Groups:
    """Return a run of quads that may lie anywhere in a tile, and face any way."""
    return np.array([(count, ANY_FACE, ANY_ROOM, 0, 0, 0, size, size, size)], np.int32)
