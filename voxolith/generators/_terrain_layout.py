"""What the terrain's kernels and their callers agree on."""

import numpy as np

from ..model import Role, RoleMaterial
from ._canvas import shades

# Nothing flows back into a hole, so blasts leave the sea alone.
_SEA = RoleMaterial(opacity=0.74, roughness=0.08, liquid=True, hardness=np.inf)

ROLES = (
    *shades("grass", "#5a9442 #69a348 #7cb050"),
    Role("dirt", "#7d5a3c"),
    *shades("sand", "#e3d29b #a9b083"),
    *shades("stone", "#74777f #888b91"),
    Role("snow", "#f1f5f9"),
    Role("water", "#1689c2", material=_SEA),
)
GRASS, DIRT, SAND, STONE, SNOW, WATER = 0, 3, 4, 6, 8, 9  # the first of each in ROLES

BEACH = 1  # ground up to this far above the sea is sand
DEEPEST = 0.5  # the sea's greatest depth, as a share of the relief
CAVE_DEPTH = 32  # below the sea's surface
FOOTING = 3  # how far a scattered entity's lowest layer is carried down

LAYER = np.dtype(
    [(name, "i8") for name in ("salt", "spacing", "foot", "reach", "first_pose", "poses")]
    + [("biome", "i8")]
    + [(name, "f8") for name in ("chance", "clumping", "grove", "lowest", "highest")]
)
# One entity in one orientation, as a strided view of the atlas.
# From above it hides `area` columns, most of them with the value `crown`.
POSE = np.dtype(
    [("start", "i8"), ("footing", "i8"), ("step", "i8", 3), ("size", "i8", 3), ("corner", "i8", 3)]
    + [("area", "i8"), ("crown", "i8")]
)
# A column as it is seen from afar: the values of its top, of the `depth` cells below that, and of
# the rest. `height` is above the sea, and `biome` picks its scatter.
COARSE = np.dtype([(name, "i4") for name in ["height", "top", "soil", "depth", "rock", "biome"]])
