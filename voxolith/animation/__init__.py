"""Plays the clips of rigged voxel instances, through the same kernel and skinning as glTF."""

from ._component import VoxelAnimation
from ._system import plugin

__all__ = ["VoxelAnimation", "plugin"]
