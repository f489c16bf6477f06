"""Uses every kernel that meshing a world does."""

import numpy as np

from ..world import CHUNK, BrickWorld, Palette
from ._volumes import mesh_voxels


def warm_up() -> None:
    mesh_voxels(np.ones((1, 1, 1), np.uint16))
    BrickWorld().gather_chunks([(0, 0, 0)], np.empty((1, *[CHUNK + 2] * 3), np.uint16))


def warm_up_blocks(palette: Palette) -> None:
    """Use the kernel for shapes, cut-outs and liquids, if the palette has any."""
    if palette.has_blocks:
        mesh_voxels(np.ones((1, 1, 1), np.uint16), palette=palette)
