"""The world's solid cells, as a wall for particles."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs import World, world_of
from tecs.ecs import HasWorld
from tecs.gfx import particles_of
from tecs.support import lazy_module

from .. import components
from ..world import BrickWorld

if TYPE_CHECKING:
    from . import _block_kernels, _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")
    _block_kernels = lazy_module(f"{__package__}._block_kernels")


class VoxelWall:
    """Says which of (n, 3) points lie in solid boxes. It loads nothing: unloaded space is air."""

    def __init__(self, world: World) -> None:
        self._world = world

    def __call__(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        voxels, solid = self._world.resources[BrickWorld], np.empty(len(points), bool)
        bricks = voxels.bricks()
        _kernels.mark_solid(bricks, points, solid)
        if (tables := voxels.palette.block_tables) is not None:
            _block_kernels.keep_in_boxes(bricks, tables.shapes, points, solid)
        return solid

    def warm_up(self) -> None:
        """Compile the kernels that this world needs: the one for blocks only if it has any."""
        self(np.zeros((1, 3)))


def plugin(app: World | HasWorld) -> None:
    """Add particles, and let them bounce off the voxels. A voxolith `App` does this."""
    components.plugin(app)
    world_of(app).add_plugin(_install)


def _install(world: World) -> None:
    wall = VoxelWall(world)
    particles_of(world).walls.append(wall)
    world.add_warm_up(wall.warm_up)
