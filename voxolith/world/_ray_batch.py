"""`BrickWorld.raycast` for arrays of rays that the caller has checked."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ._world import BrickWorld

if TYPE_CHECKING:
    from . import _ray_batch_kernels, _shape_batch_kernels
else:
    _ray_batch_kernels = lazy_module(f"{__package__}._ray_batch_kernels")
    _shape_batch_kernels = lazy_module(f"{__package__}._shape_batch_kernels")

Floats = NDArray[np.float64]


def cast_rays(
    voxels: BrickWorld, origins: Floats, headings: Floats, limits: Floats, *, solid_only: bool
) -> tuple[Floats, Floats, NDArray[np.int64]]:
    """Return each ray's distance (inf for a miss), normal and cell.

    The origins lie within the world, and the headings have unit length.
    """
    count, palette, soft = len(limits), voxels.palette, not solid_only
    rays = origins, headings, limits
    hits = np.empty(count), np.zeros((count, 3)), np.empty((count, 3), np.int64)
    tables = voxels._store.tables[:3]
    if (blocks := palette.block_tables) is None:
        _ray_batch_kernels.raycast_many(tables, palette.solid, soft, rays, hits)
    else:
        _shape_batch_kernels.raycast_many(
            tables, blocks.shapes, blocks.liquids, blocks.block, soft, rays, hits
        )
    return hits
