"""Plays the clips of voxel instances, rigs and flipbooks, through the same kernel as glTF."""

from ._component import VoxelAnimation
from ._flipbooks import ShownFrame as ShownFrame
from ._system import plugin

__all__ = ["VoxelAnimation", "plugin"]
