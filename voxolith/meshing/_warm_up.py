"""Uses every kernel that meshing a world does."""

import numpy as np

from ..world import CHUNK, BrickWorld
from ._volumes import mesh_voxels


def warm_up() -> None:
    mesh_voxels(np.ones((1, 1, 1), np.uint16))
    BrickWorld().gather_chunks([(0, 0, 0)], np.empty((1, *[CHUNK + 2] * 3), np.uint16))
