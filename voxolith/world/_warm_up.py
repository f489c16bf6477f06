"""Uses every kernel of this folder."""

import numpy as np

from ._box import Box
from ._layout import CHUNK
from ._paging import record_data, uniform_values
from ._palette import Palette
from ._world import BrickWorld


def warm_up() -> None:
    voxels, box = BrickWorld(), Box((0, 0, 0), (2, 2, 2))
    voxels.fill(box, 1)
    voxels.set_many([(0, 0, 0)], voxels.get_many([(3, 3, 3)]))
    voxels.read(box)
    voxels.bounds()
    record_data(np.zeros((CHUNK,) * 3, np.uint16))
    uniform_values(voxels, np.zeros((1, 3), np.int64))
    voxels.gather_chunks([(0, 0, 0)], np.empty((1, CHUNK + 2, CHUNK + 2, CHUNK + 2), np.uint16))
    voxels.raycast((1, 5, 1), (0, -1, 0))
    voxels.sweep_box((0, 3, 0), (1, 4, 1), (0, -2, 0))


def warm_up_blocks(palette: Palette) -> None:
    """A game whose palette has no blocks does not wait for their kernels."""
    if not palette.has_blocks:
        return
    voxels = BrickWorld()
    voxels.blocks.add("cube")
    voxels.raycast((1, 5, 1), (0, -1, 0))
    voxels.sweep_box((0, 3, 0), (1, 4, 1), (0, -2, 0))
