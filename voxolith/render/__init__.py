"""Draws the brick world and voxel instances through tecs's sync system. It loads Panda3D."""

from ._chunks import Chunks
from ._plugin import install, plugin

__all__ = ["Chunks", "install", "plugin"]
