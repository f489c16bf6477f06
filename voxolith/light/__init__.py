"""Sky light and colored block light for a brick world. See docs/voxel-light.md."""

from ._layout import OPEN_SKY as OPEN_SKY
from ._light import VoxelLight
from ._optics import Optics as Optics
from ._optics import optics_of as optics_of
from ._warm_up import warm_up as warm_up
from ._watch import LightWatcher

__all__ = ["LightWatcher", "VoxelLight"]
