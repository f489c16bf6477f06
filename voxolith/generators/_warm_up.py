"""Uses every kernel of this folder."""

import numpy as np

from ..model import Entity, EntityModel, Role
from ..world import Box, Palette
from ._scatter import Scatter
from ._terrain import Terrain


def warm_up() -> None:
    model = EntityModel((1, 1, 1), np.ones(1, np.uint8), (0, 0, 0), [Role("post", (1, 1, 1))])
    posts = Scatter([Entity("post", "post", model)], spacing=4)
    terrain = Terrain(Palette(), scatter=[posts])
    terrain(Box((32, -8, 32), (96, terrain.height(32, 32) + 8, 96)))
    terrain.sample(Box((0, 0, 0), (8, 8, 8)), 8)
