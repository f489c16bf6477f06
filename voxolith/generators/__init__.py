"""Seeded generators of entities and terrain."""

from ._animal import animal
from ._house import house
from ._nature import broadleaf_tree, bush, conifer_tree, rock
from ._noise import Noise
from ._scatter import Scatter
from ._scatter import woodland as woodland
from ._terrain import Terrain
from ._tree import Tree
from ._warm_up import warm_up as warm_up
from .landscape import Biome, Caves, Landscape, Ore, default_biomes, default_ores

__all__ = [
    "Biome",
    "Caves",
    "Landscape",
    "Noise",
    "Ore",
    "Scatter",
    "Terrain",
    "Tree",
    "animal",
    "broadleaf_tree",
    "bush",
    "conifer_tree",
    "default_biomes",
    "default_ores",
    "house",
    "rock",
]
