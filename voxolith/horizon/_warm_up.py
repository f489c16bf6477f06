"""Uses every kernel of this folder."""

import numpy as np
from numpy.typing import NDArray

from ..world import NO_KEYS, BrickWorld
from ._far_terrain import FarTerrain
from ._layout import Sight
from ._sources import StoredSource


class _Nowhere:
    def add(self, quads: NDArray[np.uint32]) -> int:
        return 0

    def remove(self, address: int) -> None:
        pass


def warm_up() -> None:
    voxels = BrickWorld()
    voxels.set(0, 0, 0, voxels.palette.add("#fff"))
    terrain, origin = FarTerrain(StoredSource(voxels), 32, _Nowhere()), np.zeros(3)
    try:
        terrain.update([(0.0, 0.0, 0.0)], 0.0, 16.0, NO_KEYS, wait=True)
        terrain.update([(0.0, 0.0, 0.0)], 0.0, 16.0, NO_KEYS.copy(), wait=False)
        terrain.list_runs(Sight(origin, origin, 32.0, np.zeros((6, 4)), origin))
    finally:
        terrain.close()
