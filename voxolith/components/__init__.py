"""Where voxels meet the ECS."""

from . import _codecs  # noqa: F401 (it registers the snapshot codecs)
from ._block_codec import blocks_from as blocks_from
from ._cell_values import CELL_VALUE as CELL_VALUE
from ._cell_values import CellValue
from ._instances import (
    VoxelInstance,
    find_instances,
    hide_instances,
    instance_transform,
    show_instances,
)
from ._mirror import Mirror as Mirror
from ._outline import BlockOutline as BlockOutline
from ._outline import outline_block
from ._voxels import VoxelsEntity as VoxelsEntity
from ._voxels import VoxelWorld as VoxelWorld
from ._voxels import plugin

__all__ = [
    "CellValue",
    "VoxelInstance",
    "find_instances",
    "hide_instances",
    "instance_transform",
    "outline_block",
    "plugin",
    "show_instances",
]
