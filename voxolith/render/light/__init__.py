"""Keeps the renderer's light volume filled from the voxels. Importing it loads numba."""

from ._feed import VolumeFeed as VolumeFeed
from ._feed import warm_up as warm_up
