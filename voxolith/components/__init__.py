"""Where voxels meet the ECS."""

from . import _codecs  # noqa: F401 (it registers the snapshot codecs)
from ._instances import (
    VoxelInstance,
    find_instances,
    hide_instances,
    instance_transform,
    show_instances,
)
from ._instances import VoxelWorld as VoxelWorld

__all__ = [
    "VoxelInstance",
    "find_instances",
    "hide_instances",
    "instance_transform",
    "show_instances",
]
