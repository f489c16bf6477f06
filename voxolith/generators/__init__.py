"""Seeded generators of entities and terrain."""

from ._house import house
from ._nature import broadleaf_tree, bush, conifer_tree, rock

__all__ = ["broadleaf_tree", "bush", "conifer_tree", "house", "rock"]
