"""Light and obstacles on a sparse grid, which a plugin fills and every surface samples."""

from . import _layout as volume_layout
from ._volume import LightVolume

__all__ = ["LightVolume", "volume_layout"]
