"""Where particles meet voxels: they bounce off them, and a broken block flies apart as chips."""

from ._chips import emit_chips
from ._walls import VoxelWall as VoxelWall
from ._walls import plugin

__all__ = ["emit_chips", "plugin"]
