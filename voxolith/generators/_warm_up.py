"""Uses the kernels of this folder."""

import numpy as np

from ..model import Entity, EntityModel, Role
from ..world import Box, Palette
from ._in_use import IN_USE
from ._noise import Noise
from ._scatter import Scatter
from ._terrain import Terrain
from .landscape import Biome, Landscape


def warm_up(everything: bool = False) -> None:
    """Those of `Landscape` and `Noise` are left out until one has been made."""
    model = EntityModel((1, 1, 1), np.ones(1, np.uint8), (0, 0, 0), [Role("post", (1, 1, 1))])
    posts = Scatter([Entity("post", "post", model)], spacing=4)
    palette = Palette()
    terrain = Terrain(palette, scatter=[posts])
    terrain(Box((32, -8, 32), (96, terrain.height(32, 32) + 8, 96)))
    terrain.sample(Box((0, 0, 0), (8, 8, 8)), 8)
    if everything or Landscape in IN_USE:
        plain = Biome("plain", 1, scatter=posts)
        Landscape(palette, biomes=[plain], ores=())(Box((32, -8, 32), (40, 8, 40)))
    if everything or Noise in IN_USE:
        Noise()(0, 0)
