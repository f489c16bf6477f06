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
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")


class VoxelWall:
    """Says which of (n, 3) points lie in solid cells. It loads nothing: unloaded space is air."""

    def __init__(self, world: World) -> None:
        self._world = world

    def __call__(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        solid = np.empty(len(points), bool)
        _kernels.mark_solid(self._world.resources[BrickWorld].bricks(), points, solid)
        return solid


def plugin(app: World | HasWorld) -> None:
    """Add particles, and let them bounce off the voxels. A voxolith `App` does this."""
    components.plugin(app)
    world_of(app).add_plugin(_install)


def _install(world: World) -> None:
    particles_of(world).walls.append(VoxelWall(world))
    world.add_warm_up(_warm_up)


def _warm_up() -> None:
    _kernels.mark_solid(BrickWorld().bricks(), np.zeros((1, 3)), np.empty(1, bool))
