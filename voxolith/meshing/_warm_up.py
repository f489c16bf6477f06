"""Uses every kernel that meshing a world does."""

import numpy as np

from ..world import BrickWorld, Palette
from ._media import ALL_OPAQUE
from ._volumes import mesh_voxels
from ._workspace import workspace


def warm_up() -> None:
    mesh_voxels(np.ones((1, 1, 1), np.uint16))
    workspace().mesh_chunks(BrickWorld(), [(0, 0, 0)], ALL_OPAQUE, grouped=True)


def warm_up_blocks(palette: Palette) -> None:
    """Use the kernel for shapes, cut-outs and liquids, if the palette has any."""
    if palette.has_blocks:
        mesh_voxels(np.ones((1, 1, 1), np.uint16), palette=palette)
