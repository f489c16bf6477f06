"""Seeded generators of entities and terrain."""

from ._animal import animal
from ._house import house
from ._nature import broadleaf_tree, bush, conifer_tree, rock
from ._scatter import Scatter
from ._scatter import woodland as woodland
from ._terrain import Terrain
from ._warm_up import warm_up as warm_up

__all__ = [
    "Scatter",
    "Terrain",
    "animal",
    "broadleaf_tree",
    "bush",
    "conifer_tree",
    "house",
    "rock",
]
