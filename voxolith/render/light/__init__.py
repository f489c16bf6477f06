"""Keeps the renderer's light volume filled from the voxels. Importing it loads numba."""

from ._feed import VolumeFeed, warm_up

__all__ = ["VolumeFeed", "warm_up"]
