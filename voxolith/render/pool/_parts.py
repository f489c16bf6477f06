"""What is put in a pool. All of it may be made on any thread."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...meshing import group_layout as at
from ...world import CHUNK

ANY_FACE = 6
ANY_ROOM = at.MAX_ROOMS
MAX_GROUPS = at.MAX_GROUPS + 1


class Style(NamedTuple):
    """Parts of one style are drawn together."""

    blended: bool
    margin: float  # how far the shader may move a vertex out of its group's box, in cells
    look: Hashable  # whatever else the pool's owner needs to set up a node
    may_sway: bool = False  # whether its shadow moves while the pool is `swaying`


class Part(NamedTuple):
    style: Style
    records: NDArray[np.int32]  # two or four words for each quad
    groups: at.Groups  # runs of the records, in their order


def one_group(count: int) -> at.Groups:
    """Return a run of quads that may lie anywhere in a chunk, and face any way."""
    return np.array([(count, ANY_FACE, ANY_ROOM, 0, 0, 0, CHUNK, CHUNK, CHUNK)], np.int32)
